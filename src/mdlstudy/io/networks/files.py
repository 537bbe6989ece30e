"""Reading and writing network files. The suffix selects the format, and `.gz` may follow it."""

import gzip
import io
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mdlstudy._runtime.diagnostics import Diagnostic, log_diagnostics
from mdlstudy._runtime.errors import InputError, create_unknown_name_error, prefix_errors
from mdlstudy._runtime.messages import format_labels
from mdlstudy._runtime.user_files import write_user_file
from mdlstudy.io.networks.bif_reader import parse_bif
from mdlstudy.io.networks.bif_writer import format_bif
from mdlstudy.io.networks.dot_format import format_dot, parse_dot
from mdlstudy.io.networks.hugin_reader import parse_hugin
from mdlstudy.io.networks.indicator_fields import (
    apply_link_comments,
    format_link_comments,
    strip_link_comments,
)
from mdlstudy.io.networks.json_format import format_json, parse_json
from mdlstudy.io.networks.standard import STANDARD_NETWORKS
from mdlstudy.io.networks.xdsl_reader import parse_xdsl
from mdlstudy.io.networks.xmlbif_reader import parse_xmlbif
from mdlstudy.model.average import Average, require_model, require_network
from mdlstudy.model.network import Network

type _Reader = Callable[[bytes], tuple[Network | Average, Sequence[Diagnostic]]]
type _Writer = Callable[[Any], tuple[str, list[str]]]  # returns the text, and notes on changes

_READER_BY_SUFFIX: dict[str, _Reader] = {
    ".json": lambda content: (parse_json(_decode_text(content)), []),
    ".bif": lambda content: (_parse_commented_text(parse_bif, content), []),
    ".xmlbif": lambda content: (parse_xmlbif(content), []),
    ".bifxml": lambda content: (parse_xmlbif(content), []),
    ".xml": lambda content: (parse_xmlbif(content), []),
    ".net": lambda content: parse_hugin(_decode_text(content)),
    ".xdsl": parse_xdsl,
    ".dot": lambda content: (_parse_commented_text(parse_dot, content), []),
}
_WRITER_BY_SUFFIX: dict[str, _Writer] = {
    ".json": lambda model: (format_json(model), []),
    ".bif": lambda network: _format_commented_bif(network),
    ".dot": lambda network: (format_dot(network.joint_model) + format_link_comments(network), []),
}
WRITTEN_SUFFIXES = (*_WRITER_BY_SUFFIX, *(f"{suffix}.gz" for suffix in _WRITER_BY_SUFFIX))


class _FileFormat(NamedTuple):
    """The format that a file's name specifies."""

    suffix: str  # in lower case, without `.gz`
    is_compressed: bool


def read_network(source: str | Path) -> Network | Average:
    """Read the network in a file, or the standard network of that name.

    Parameters
    ----------
    source : str or Path
        A name such as `"alarm"`, or a file. Its suffix gives the format: `.json`, `.bif`, `.dot`,
        `.net` (Hugin), `.xdsl` (GeNIe), or `.xmlbif`, `.bifxml` or `.xml`. `.gz` may follow.

    Returns
    -------
    Network, or Average if a JSON file holds one

    Raises
    ------
    InputError
        If the file is invalid, or has a node that is not a discrete chance node.

    Examples
    --------
    >>> mdlstudy.read_network("asia")
    <Network of 8 variables and 8 edges>
    """
    path = _resolve_network_path(source)
    suffix, is_compressed = _get_file_format(path)
    content = path.read_bytes()
    with prefix_errors(str(source)):
        if suffix not in _READER_BY_SUFFIX:
            raise InputError(f"a network file must end in one of {', '.join(_READER_BY_SUFFIX)}")
        if is_compressed:
            content = _decompress_gzip(content)
        model, diagnostics = _READER_BY_SUFFIX[suffix](content)
    log_diagnostics(diagnostics)
    return model


def read_single_network(source: str | Path) -> Network:
    """Read the file or standard network `source`, and reject an average of networks."""
    return require_network(read_network(source), str(source))


def write_network(
    network: Network | Average, path: str | Path, *, overwrite: bool = True
) -> list[str]:
    """Write a file, atomically, that `read_network` reads back.

    Parameters
    ----------
    network : Network or Average
        JSON and DOT keep everything, but an average is written only as JSON. In BIF a decision tree
        or a regression becomes a table, and numbers become their bins.
    path : str or Path
        It ends in `.json`, `.bif` or `.dot`, and optionally `.gz`. A symlink is followed.
    overwrite : bool
        Whether to replace an existing file, which keeps its permissions. If not, that is a
        FileExistsError.

    Returns
    -------
    list of str
        A note for each change that other programs will see, such as a name that BIF cannot hold.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     mdlstudy.write_network(mdlstudy.read_network("asia"), f"{directory}/asia.bif")
    ...     mdlstudy.read_network(f"{directory}/asia.bif").names[:3]
    []
    ('asia', 'tub', 'smoke')
    """
    suffix, is_compressed = _get_file_format(Path(path))
    if suffix not in _WRITER_BY_SUFFIX:
        raise InputError(f"{path}: a network is written as one of {', '.join(_WRITER_BY_SUFFIX)}")
    if isinstance(require_model(network), Average) and suffix != ".json":
        raise InputError(f"{path}: an average of networks is written only as .json")
    text, notes = _WRITER_BY_SUFFIX[suffix](network)
    content = text.encode()
    if is_compressed:
        content = gzip.compress(content, mtime=0)
    with write_user_file(Path(path), overwrite=overwrite) as temporary_path:
        temporary_path.write_bytes(content)
    return notes


def _parse_commented_text(parse: Callable[[str], Network], content: bytes) -> Network:
    text = _decode_text(content)
    return apply_link_comments(parse(strip_link_comments(text)), text)


def _format_commented_bif(network: Network) -> tuple[str, list[str]]:
    table_network, diagnostics = network.convert_to_tables()
    text, notes = format_bif(table_network.joint_model)
    notes += map(str, diagnostics)
    if names := [network.names[variable] for variable in sorted(network.number_formats)]:
        notes.append(f"BIF holds only the bins of {format_labels(names)}: .json keeps the numbers")
    return text + format_link_comments(network), notes


def _resolve_network_path(source: str | Path) -> Path:
    path = Path(source)
    if path.is_file() or path.suffix:
        return path
    standard_name = str(source).lower()
    if standard_name not in STANDARD_NETWORKS:
        raise create_unknown_name_error("network", str(source), STANDARD_NETWORKS)
    return STANDARD_NETWORKS[standard_name]


def _get_file_format(path: Path) -> _FileFormat:
    name = path.name.lower()
    return _FileFormat(Path(name.removesuffix(".gz")).suffix, is_compressed=name.endswith(".gz"))


def _decompress_gzip(content: bytes) -> bytes:
    try:
        return gzip.decompress(content)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the gzip file is damaged ({error})") from None


def _decode_text(content: bytes) -> str:
    """Decode `content` as UTF-8, drop a byte order mark, and normalize the line endings."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeError:
        raise InputError("this is not UTF-8 text: save it as UTF-8") from None
