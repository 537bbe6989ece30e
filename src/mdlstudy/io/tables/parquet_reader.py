"""A reader for Parquet files."""

from dataclasses import replace

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from mdlstudy._runtime import limits
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, format_labels
from mdlstudy.preprocessing.frames import convert_frame
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.table import Table

_UNNAMED_INDEX_PREFIX = "__index_level_"  # as pandas stores an index without a name


def parse_parquet(content: bytes, options: TableOptions) -> Table:
    """Parse `content` as the DataFrame that it holds, with any named index as a column."""
    try:
        file = ParquetFile(pa.BufferReader(content))
        fields = list(file.schema_arrow)
        limits.check_data_shape(file.metadata.num_rows, len(fields))
        nested_names = [field.name for field in fields if pa.types.is_nested(field.type)]
        _check_nested_ignored(nested_names, options)
        string_types = (pa.string(), pa.large_string())
        string_names = [field.name for field in fields if field.type in string_types]
        flat_names = [
            field.name
            for field in fields
            if field.name not in nested_names and not field.name.startswith(_UNNAMED_INDEX_PREFIX)
        ]
        # Strings are read as categories, so that no cell becomes a Python string.
        # The default for Spark's INT96 timestamps is nanoseconds, which overflow after 2262.
        file = ParquetFile(
            pa.BufferReader(content), read_dictionary=string_names, coerce_int96_timestamp_unit="us"
        )
        frame = file.read(flat_names, use_threads=False).to_pandas(
            ignore_metadata=True, integer_object_nulls=True, use_threads=False
        )
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot be read as Parquet ({error})") from None
    # An empty placeholder for each nested column lets `ignore` name it.
    table = convert_frame(frame.assign(**dict.fromkeys(nested_names, "")))
    # The file does not declare those strings to be categorical, so their types are still inferred.
    literal_markers = {
        name: markers for name, markers in table.literal_labels.items() if name not in string_names
    }
    return replace(
        table,
        format_description="Parquet",
        literal_labels=literal_markers,
        nominal_columns=table.nominal_columns - set(string_names),
    )


def _check_nested_ignored(nested_names: list[str], options: TableOptions) -> None:
    if unsupported_names := [
        name for name in nested_names if name not in options.get("ignore", ())
    ]:
        raise InputError(
            t"{format_labels(unsupported_names)} holds lists or records: "
            t"pass {Option('ignore')} with each such column"
        )
