"""Synthetic sources whose true model is a bigram table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlstudy._runtime.arrays import CountArray, FloatArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.progress import poll_interrupt
from mdlstudy.text.kneser_ney import count_with_test, predict_events
from mdlstudy.text.stream import END, FIRST_TOKEN, UNKNOWN, TokenStream


@dataclass(frozen=True)
class MarkovSource:
    """`transitions[h, x]` is P(x | h). The end marker's row starts each sentence."""

    transitions: FloatArray

    @classmethod
    def create_random(
        cls, token_count: int, dependence: float, rng: np.random.Generator
    ) -> MarkovSource:
        """Mix a shared row with each symbol's own, which has weight `dependence`: 0 is i.i.d.

        Rows are uniform on the simplex over the tokens and the end marker.
        """
        rows = rng.dirichlet(np.ones(token_count + 1), size=FIRST_TOKEN + token_count + 1)
        transitions = (1 - dependence) * rows[0] + dependence * rows[1:]
        return cls(np.insert(transitions, UNKNOWN, 0.0, axis=1))

    @property
    def symbol_count(self) -> int:
        """The number of symbols, with the end and unknown markers."""
        return len(self.transitions)

    @cached_property
    def stationary_distribution(self) -> FloatArray:
        """The π with π·transitions = π that sums to one."""
        coefficients = np.eye(self.symbol_count) - self.transitions.T + 1
        is_reachable = self.transitions.any(axis=0)
        return np.linalg.solve(coefficients, np.ones(self.symbol_count)) * is_reachable

    @property
    def entropy_rate(self) -> float:
        """The bits per event under the true bigram model."""
        return float(self.stationary_distribution @ _compute_entropy(self.transitions))

    @property
    def bigram_gain(self) -> float:
        """The bits per event that the true bigram model saves over the best unigram model."""
        return float(_compute_entropy(self.stationary_distribution)) - self.entropy_rate

    def sample(self, event_count: int, rng: np.random.Generator) -> TokenStream:
        """Draw `event_count` events, from the start of a sentence. Sentences may be empty."""
        cumulative = self.transitions.cumsum(axis=1)
        events = np.empty(event_count, np.uint32)
        _simulate_chain(cumulative / cumulative[:, -1:], rng.random(event_count), events)
        return TokenStream(events, self.symbol_count)

    def compute_kl_rates(self, training: TokenStream, max_order: int) -> list[float]:
        """Return the exact KL rate from this source to the Kneser-Ney fit of each order, in bits.

        Every window of consecutive events is enumerated, and weighted by its probability.
        """
        width = max(max_order, 2)
        windows = np.indices((self.symbol_count,) * width, np.uint32).reshape(width, -1).T
        transitions = self.transitions[windows[:, :-1], windows[:, 1:]]
        weights = self.stationary_distribution[windows[:, 0]] * transitions.prod(axis=1)
        test = TokenStream(windows.ravel(), self.symbol_count)
        kl_rates = []
        for probabilities in predict_events(count_with_test(training, test, max_order), test):
            last_event_probabilities = probabilities[width - 1 :: width]
            cross_entropy = float(-(weights * np.log2(last_event_probabilities)).sum())
            kl_rates.append(cross_entropy - self.entropy_rate)
        return kl_rates


def _compute_entropy(probabilities: FloatArray) -> FloatArray:
    log_probabilities = np.log2(np.where(probabilities > 0, probabilities, 1))
    return -(probabilities * log_probabilities).sum(axis=-1)


@kernel
def _simulate_chain(cumulative: FloatArray, uniforms: FloatArray, events: CountArray) -> None:
    previous_symbol = END
    for index, uniform in enumerate(uniforms):
        poll_interrupt(index)
        symbol = 0
        while cumulative[previous_symbol, symbol] <= uniform:
            symbol += 1
        events[index] = symbol
        previous_symbol = symbol
