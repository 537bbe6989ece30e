"""The base class of criteria."""

from dataclasses import dataclass

from mdlstudy.counting.cache import CountCache
from mdlstudy.criteria.definition import CriterionDefinition
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.data.dataset import Dataset


@dataclass(frozen=True)
class Criterion(CriterionDefinition):
    """A rule that scores a DAG on a dataset, in bits. Lower is better.

    A subclass needs only a `formula`. `CriterionDefinition` lists what else it may override.
    """

    def check(self) -> None:
        """Raise an `InputError` if the criterion would fail on every dataset."""

    def bind(self, dataset: Dataset, count_cache: CountCache | None = None) -> Scorer:
        """Create a scorer of `dataset`, which shares `count_cache` or else has a new one."""
        return Scorer(self, dataset, count_cache)
