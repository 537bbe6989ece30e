"""The marginal distribution of every variable of a model, and the graph that shows them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.errors import LimitError
from mdlstudy._runtime.rng import create_rng
from mdlstudy.data.rows import Rows
from mdlstudy.drawing.distributions import DistributionChart, Histogram
from mdlstudy.drawing.graph import Arrow, Node, draw_graph
from mdlstudy.inference.marginals import MarginalCalculator
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.model.encoded import EncodedModel
from mdlstudy.model.overview.numbers import NumberSample
from mdlstudy.model.values.factorization import Family

_MAX_NOTEBOOK_VARIABLES = 500
_MAX_SAMPLE_SIZE = 1 << 16
_MIN_SAMPLE_SIZE = 1 << 12
_SAMPLE_CELLS = 1 << 21
_MAX_EXACT_VARIABLES = 100  # the elimination orders take cubic time
_MAX_EXACT_CELLS = 1 << 18  # of a table or an intermediate factor
_MAX_NODE_BARS = 6


class Marginals:
    """The distributions of the variables of `model.joint_model`.

    They are exact if its `families` are given and are small tables. Otherwise they come from a
    sample of the model, with a fixed seed.
    """

    def __init__(self, model: EncodedModel, families: Sequence[Family] | None = None) -> None:
        self.data_variable_count = len(model.names)
        self.model = model.joint_model
        self._families = families

    @cached_property
    def sample(self) -> Rows:
        """Rows that are simulated from the model."""
        row_count = max(_SAMPLE_CELLS // len(self.model.names), _MIN_SAMPLE_SIZE)
        return self.model.sample_values(min(row_count, _MAX_SAMPLE_SIZE), create_rng(0))

    @cached_property
    def numbers(self) -> dict[int, NumberSample]:
        """The simulated numbers of each variable that has any."""
        number_samples = {}
        for variable, number_format in self.model.number_formats.items():
            numbers = self.sample.numbers[variable]
            if np.isfinite(numbers).any():
                number_samples[variable] = NumberSample(numbers, number_format)
        return number_samples

    @cached_property
    def _exact_probabilities(self) -> list[FloatArray] | None:
        families = self._families
        if families is None or len(families) > _MAX_EXACT_VARIABLES:
            return None
        tables = []
        for family in families:
            if not isinstance(family, ConditionalDistribution):
                return None
            if family.count_expanded_cells() > _MAX_EXACT_CELLS:
                return None
            tables.append(family.to_table())
        parents = [family.parents for family in families]
        calculator = MarginalCalculator(self.model.arities, parents, tables)
        with suppress(LimitError):
            return [
                calculator.compute_marginal([variable], _MAX_EXACT_CELLS)
                for variable in range(len(families))
            ]
        return None

    @property
    def is_exact(self) -> bool:
        """Whether no chart depends on the sample."""
        return self._exact_probabilities is not None and not self.numbers

    @cached_property
    def probabilities(self) -> list[FloatArray]:
        """The probability of each state of each variable."""
        if self._exact_probabilities is not None:
            return self._exact_probabilities
        return [
            # Clipped, since a sample cannot show that a state is impossible or certain.
            np.bincount(codes, minlength=arity).clip(1e-9, len(codes) - 1e-9) / len(codes)
            for codes, arity in zip(np.asarray(self.sample.codes), self.model.arities, strict=True)
        ]

    def select_states(self, variable: int, max_count: int) -> IntArray:
        """Select the most probable states, in their own order. Bins of numbers are left out."""
        states = np.arange(self.model.arities[variable])
        if variable in self.numbers:
            states = np.array(self.numbers[variable].format.variable.label_states, int)
        ranks = np.argsort(-self.probabilities[variable][states], kind="stable")
        return np.sort(states[ranks[:max_count]])

    def create_chart(self, variable: int, max_bar_count: int) -> DistributionChart:
        """Chart `variable`. The last bar pools the rarest states, if there are too many."""
        all_states = self.select_states(variable, self.model.arities[variable])
        states = all_states
        if len(all_states) > max_bar_count:
            states = self.select_states(variable, max_bar_count - 1)
        labels = [self.model.states[variable][state] for state in states]
        probabilities = self.probabilities[variable][states].tolist()
        if len(states) < len(all_states):
            labels.append(f"{len(all_states) - len(states):,} others")
            probabilities.append(
                self.probabilities[variable][all_states].sum() - sum(probabilities)
            )
        histogram: Histogram | None = None
        if variable in self.numbers:
            histogram = self.numbers[variable].create_histogram()
        return DistributionChart(histogram, labels, probabilities)

    def draw_graph(self, arrows: Sequence[Arrow], caption: Sequence[str] = ()) -> str:
        """Draw a node for each variable, and `arrows` among them, as SVG."""
        nodes = [
            Node(name, self.create_chart(index, _MAX_NODE_BARS), index >= self.data_variable_count)
            for index, name in enumerate(self.model.names)
        ]
        return draw_graph(nodes, arrows, caption)

    def draw_notebook_graph(
        self, arrows: Sequence[Arrow], caption: Sequence[str] = ()
    ) -> str | None:
        """Call `draw_graph`, unless the model is so large that a notebook should show its repr."""
        if len(self.model.names) > _MAX_NOTEBOOK_VARIABLES:
            return None
        return self.draw_graph(arrows, caption)


def list_arrows(families: Sequence[Family]) -> list[Arrow]:
    """List a plain arrow for each edge of `families`."""
    return [Arrow(parent, family.child) for family in families for parent in family.parents]
