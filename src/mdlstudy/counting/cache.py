"""Counts that all scorers of one dataset share."""

from mdlstudy.counting.lattice import CountLattice
from mdlstudy.data.dataset import Dataset


class CountCache:
    """The lattice of `dataset`, once a caller has decided that building it is worthwhile.

    A scorer reads counts from the lattice in another order than it counts them, so building the
    lattice can change the last digits of a score.
    """

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._lattice: CountLattice | None = None

    @property
    def lattice(self) -> CountLattice | None:
        """The counts over every subset of the variables, or None before `build_lattice`."""
        return self._lattice

    def build_lattice(self) -> CountLattice:
        """Return the lattice, and build it on the first call. Check `can_build_lattice` first."""
        if self._lattice is None:
            self._lattice = CountLattice(self.dataset)
        return self._lattice
