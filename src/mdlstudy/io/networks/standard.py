"""The standard networks of the bnlearn repository, whose files are in the pgmpy package."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from mdlstudy._runtime.package_data import find_package_data

_NETWORK_NAMES = """
alarm andes asia barley cancer child diabetes earthquake hailfinder hepar2 insurance link mildew
munin munin1 munin2 munin3 munin4 pathfinder pigs sachs survey water win95pts
""".split()  # noqa: SIM905


class _StandardNetworkPaths(Mapping[str, Path]):
    """The path of each network, by name. Only a path needs pgmpy, so a config loads without it."""

    def __iter__(self) -> Iterator[str]:
        return iter(_NETWORK_NAMES)

    def __len__(self) -> int:
        return len(_NETWORK_NAMES)

    def __contains__(self, name: object) -> bool:
        return name in _NETWORK_NAMES

    def __getitem__(self, name: str) -> Path:
        if name not in self:
            raise KeyError(name)
        return find_example_model(name, ".bif.gz")


def find_example_model(name: str, suffix: str) -> Path:
    """Find the file of the standard network `name`."""
    relative_path = f"utils/example_models/{name}{suffix}"
    return find_package_data("pgmpy", relative_path, needed_by=f"the standard network {name}")


STANDARD_NETWORKS: Mapping[str, Path] = _StandardNetworkPaths()
