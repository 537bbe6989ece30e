"""The design of one regression: its rows, its candidate features, and the columns of its terms."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray
from mdlstudy.regression.features import (
    Basis,
    BasisKind,
    Feature,
    NominalFeature,
    RowSelection,
    TermKey,
)
from mdlstudy.regression.stepwise import NO_VARIABLE

MAX_DEGREE = 3

# A column's scale is at least this fraction of its largest value. Otherwise the prior would expect
# a huge coefficient of a rare state.
_MIN_RELATIVE_SCALE = 0.15
_DEGREE_BITS = 1 + math.log2(MAX_DEGREE)  # says that a term follows, and gives its degree
_MAIN_TERM_BITS = 0.5


class Column(NamedTuple):
    """The standardized values of a term: (term − `mean`) / `scale`."""

    values: FloatArray
    mean: float
    scale: float


class Sample:
    """Some weighted rows of a table. Regressions share the columns of its main terms."""

    def __init__(
        self, features: Sequence[Feature], rows: RowSelection, weights: FloatArray
    ) -> None:
        self.features = features
        self.rows = rows
        self.weights = weights
        self.size = float(weights.sum())
        self.main_columns: dict[TermKey, Column] = {}

    def select(self, mask: BoolArray) -> Sample:
        """Return the sample of the rows in `mask`."""
        if mask.all():
            return self
        rows = np.flatnonzero(mask) if isinstance(self.rows, slice) else self.rows[mask]
        return Sample(self.features, rows, self.weights[mask])

    def evaluate(self, term: TermKey) -> FloatArray:
        """Return the product of the bases of `term` in each row."""
        first, *others = term
        values = self.features[first.feature].evaluate(first, self.rows)
        for basis in others:
            values *= self.features[basis.feature].evaluate(basis, self.rows)
        return values

    def compute_column(self, term: TermKey) -> Column:
        """Evaluate and standardize `term`."""
        values = self.evaluate(term)
        mean = float(self.weights @ values) / self.size
        values -= mean
        squares = values * values
        variance = float(self.weights @ squares) / self.size
        variance = max(variance, _MIN_RELATIVE_SCALE**2 * float(squares.max()))
        is_constant = variance <= (1e-9 * mean) ** 2
        scale = math.inf if is_constant else math.sqrt(variance)
        values *= 1 / scale
        return Column(values, mean, scale)


class Design:
    """The terms that a regression on `sample` may take from the features `feature_indices`."""

    def __init__(
        self, sample: Sample, feature_indices: Sequence[int], required_variables: Collection[int]
    ) -> None:
        self.sample = sample
        self.features = sample.features
        self.feature_indices = feature_indices
        self.required_variables = required_variables
        self._columns: dict[TermKey, Column] = {}

    @cached_property
    def main_terms(self) -> dict[TermKey, int]:
        """The variable of each term that has a short name."""
        return {
            (Basis(index, kind, position),): self.features[index].variable
            for index in self.feature_indices
            for kind, position in self.features[index].main_bases
        }

    @cached_property
    def required_terms(self) -> list[TermKey]:
        """The terms that keep the effect of each required parent: those of its first feature."""
        terms: list[TermKey] = []
        pending_variables = set(self.required_variables)
        for index in self.feature_indices:
            feature = self.features[index]
            if feature.variable not in pending_variables:
                continue
            pending_variables.remove(feature.variable)
            if isinstance(feature, NominalFeature):
                terms += [(Basis(index, BasisKind.INDICATOR, state),) for state in feature.states]
            else:
                terms.append((Basis(index, BasisKind.LINEAR),))
        return terms

    @cached_property
    def variable_count(self) -> int:
        """The number of candidate parents."""
        return len({self.features[index].variable for index in self.feature_indices})

    def get_column(self, term: TermKey) -> Column:
        """Return the column of `term`, which is computed once."""
        columns = self.sample.main_columns if term in self.main_terms else self._columns
        if term not in columns:
            columns[term] = self.sample.compute_column(term)
        return columns[term]

    def get_variables(self, terms: Collection[TermKey]) -> set[int]:
        """Return the variables that `terms` read."""
        return {self.features[basis.feature].variable for term in terms for basis in term}

    def get_padded_variables(self, term: TermKey) -> list[int]:
        """Return the variable of each factor of `term`, in the form that selection takes."""
        variables = [self.features[basis.feature].variable for basis in term]
        return variables + [NO_VARIABLE] * (MAX_DEGREE - len(term))

    def compute_name_bits(self, terms: Collection[TermKey], parents: Collection[int]) -> float:
        """Compute the bits that name `terms`, given the `parents` that they may read.

        The message gives the main terms as a subset, a dictionary of other bases, and then the
        other terms as products of bases of either kind.
        """
        main_count = sum(variable in parents for variable in self.main_terms.values())
        other_terms = [term for term in terms if term not in self.main_terms]
        subset_count = math.comb(main_count, len(terms) - len(other_terms))
        bits = math.log2((main_count + 1) * subset_count)
        if not other_terms:
            return bits
        bases = {basis for term in other_terms for basis in term if (basis,) not in self.main_terms}
        bits += sum(self._compute_basis_bits(basis, len(parents)) for basis in bases)
        bits += sum(_compute_product_bits(term, main_count + len(bases)) for term in other_terms)
        return bits - _compute_log_factorial(len(bases)) - _compute_log_factorial(len(other_terms))

    def estimate_term_bits(
        self, terms: Sequence[TermKey], current_terms: Collection[TermKey], parent_count: int
    ) -> list[float]:
        """Estimate what each of `terms` adds to `compute_name_bits` of `current_terms`."""
        other_terms = [term for term in current_terms if term not in self.main_terms]
        use_counts = Counter(
            basis for term in other_terms for basis in term if (basis,) not in self.main_terms
        )
        dictionary_size = min(len(self.main_terms), 2 * parent_count) + len(use_counts) + 1
        term_bits = []
        for term in terms:
            if term in self.main_terms:
                term_bits.append(_MAIN_TERM_BITS)
                continue
            is_current = term in other_terms
            bits = _compute_product_bits(term, dictionary_size)
            bits -= math.log2(len(other_terms) + (not is_current))
            for basis in term:
                if (basis,) not in self.main_terms and use_counts[basis] <= is_current:
                    bits += self._compute_basis_bits(basis, parent_count)
                    bits -= math.log2(max(len(use_counts) + (not is_current), 1))
            term_bits.append(max(bits, _MAIN_TERM_BITS))
        return term_bits

    def _compute_basis_bits(self, basis: Basis, parent_count: int) -> float:
        return 1 + math.log2(parent_count) + self.features[basis.feature].basis_bits


def _compute_product_bits(term: TermKey, dictionary_size: int) -> float:
    degree = len(term)
    return _DEGREE_BITS + math.log2(math.comb(dictionary_size + degree - 1, degree))


def _compute_log_factorial(count: int) -> float:
    return math.lgamma(count + 1) / math.log(2)
