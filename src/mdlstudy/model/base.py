"""The public interface of every model."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.diagnostics import log_diagnostics
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy._runtime.rng import create_rng
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.rows import Rows
from mdlstudy.model.encoded import EncodedModel

if TYPE_CHECKING:
    from pandas import DataFrame

    from mdlstudy.model.scenarios.conditions import ConditionSource
    from mdlstudy.model.values.formatting import NumberFormat
    from mdlstudy.preprocessing.options import TableOptions

_BLOCK_CELLS = 1 << 21
_MIN_BLOCK_ROWS = 4096


class SampleBlocks(NamedTuple):
    """Rows that are drawn lazily, and the formats of their numbers."""

    blocks: Iterator[Rows]
    number_formats: "Mapping[int, NumberFormat]"


class Model(EncodedModel):
    """A distribution over the variables of a schema: a network, or an average of networks.

    Attributes
    ----------
    names : tuple of str
        The name of each variable.
    states : tuple of tuple of str
        The states of each variable.
    schema : Schema
        The variables, with their bins and with how new rows are parsed.

    Examples
    --------
    >>> isinstance(mdlstudy.read_network("asia"), mdlstudy.Model)
    True
    """

    def log_prob(self, data: "Dataset | DataFrame") -> FloatArray:
        """Compute each row's log-probability in base 2, which is minus its code length in bits.

        Parameters
        ----------
        data : DataFrame or Dataset
            A DataFrame is read as by `predict`, so missing values and unseen labels are summed out.
            Where the model has learned that blanks are evidence, the probability is conditional on
            which cells are blank. A number is coded at the resolution of the training column. A
            Dataset must have the model's schema.

        Returns
        -------
        array of float
            One for each row. It is −inf for a row that the model rules out.

        Examples
        --------
        >>> asia = mdlstudy.read_network("asia")
        >>> healthy = pd.DataFrame({name: ["no"] for name in asia.names})
        >>> asia.log_prob(healthy).round(3).tolist()
        [-1.784]
        """
        is_complete = isinstance(data, Dataset) and not (data.nullable_variables or self.indicators)
        is_small = is_complete and data.codes.size <= _BLOCK_CELLS
        if is_small and self.is_tabular and data.schema == self.schema:
            return self.compute_log_joint(data.codes)[:, 0]
        # Imported here, so that `kl` and `sample` start without the parsers.
        from mdlstudy.model.queries import compute_log_probs
        from mdlstudy.preprocessing.evidence import Evidence
        from mdlstudy.preprocessing.frames import convert_frame

        if isinstance(data, Dataset):
            return compute_log_probs(self, Evidence.from_dataset(data, self.schema))
        evidence = self.schema.encoder.encode_evidence(convert_frame(data), {})
        log_diagnostics(evidence.diagnostics)
        return compute_log_probs(self, evidence)

    def query(
        self,
        targets: str | Sequence[str],
        evidence: "ConditionSource" = None,
        seed: int = 0,
    ) -> dict[str, float] | dict[tuple[str, ...], float]:
        """Compute the distribution of some variables, given the values of others.

        Parameters
        ----------
        targets : str or list of str
            A variable, or several for their joint distribution.
        evidence : mapping or list of str, optional
            Values, ranges and likelihoods, as `given` of `mdlstudy.query`.
        seed : int
            Fixes the draws where inference is not exact. `mdlstudy.query` gives their error.

        Returns
        -------
        dict
            The probability of each state, or of each tuple of states if `targets` is a list.

        Examples
        --------
        >>> asia = mdlstudy.read_network("asia")
        >>> round(asia.query("lung", {"smoke": "yes", "xray": "yes"})["yes"], 3)
        0.646
        """
        from mdlstudy.model.scenarios.answering import run_query

        target_names = [targets] if isinstance(targets, str) else targets
        _, question, answer = run_query(self, target_names, evidence, None, {}, seed)
        probabilities = answer.estimate.probabilities[0].tolist()
        target_states = [self.states[index] for index in question.targets]
        if isinstance(targets, str):
            return dict(zip(target_states[0], probabilities, strict=True))
        return dict(zip(product(*target_states), probabilities, strict=True))

    def intervene(self, assignments: "ConditionSource") -> Self:
        """Create the model in which some variables are set from outside, whatever their parents.

        Parameters
        ----------
        assignments : mapping or list of str
            The raw value of each variable that is set, or strings such as "dose=20".

        Returns
        -------
        Model
            Of the same kind, without the edges into those variables. This one is not changed.

        Examples
        --------
        >>> treated = mdlstudy.read_network("asia").intervene({"lung": "yes"})
        >>> round(treated.query("smoke")["yes"], 3)
        0.5
        """
        from mdlstudy.model.scenarios.scenario import create_scenario

        return create_scenario(self, None, assignments, {}).model

    def sample(self, rows: int, seed: int = 0) -> "DataFrame":
        """Draw independent rows.

        Parameters
        ----------
        rows : int
            The number of rows.
        seed : int
            Fixes the draws.

        Returns
        -------
        DataFrame
            A column for each variable: numbers, dates, durations, or else a categorical of its
            states. Numbers with a unit are text, such as "72.5 kg". Where the model has learned
            that blanks are evidence, it draws them too.

        Examples
        --------
        >>> mdlstudy.read_network("asia").sample(100, seed=1).shape
        (100, 8)
        """
        return self.create_sample_frame(self.sample_in_blocks(rows, seed))

    def create_sample_frame(self, sample: SampleBlocks) -> "DataFrame":
        """Draw all the blocks of `sample`, and convert them as `Model.sample` describes."""
        rows = Rows.concatenate(list(sample.blocks))
        frame = self.schema.decode_to_frame(np.asarray(rows.codes))
        for variable, number_format in sample.number_formats.items():
            column = number_format.create_column(rows.codes[variable], rows.numbers[variable])
            frame[self.names[variable]] = column
        return frame

    def sample_in_blocks(
        self,
        row_count: int,
        seed: int,
        given: "ConditionSource" = None,
        do: "ConditionSource" = None,
        options: "TableOptions | None" = None,
    ) -> SampleBlocks:
        """Draw `row_count` rows lazily, in blocks of bounded size."""
        if not isinstance(row_count, int | np.integer) or row_count < 1:
            raise InputError(t"{Option('rows')} must be a positive integer; got {row_count}")
        limits.check_data_shape(row_count, len(self.names))
        rng = create_rng(seed)
        model: EncodedModel = self
        sample_block = self.joint_model.sample_values
        if given or do:
            from mdlstudy.model.scenarios.sampling import sample_scenario
            from mdlstudy.model.scenarios.scenario import create_scenario

            scenario = create_scenario(model, given, do, options or {})
            model = scenario.model
            sample_block = model.joint_model.sample_values
            if given:
                sample_block = partial(sample_scenario, scenario)
        block_rows = max(_MIN_BLOCK_ROWS, _BLOCK_CELLS // len(self.names))
        blocks: Iterator[Rows] = (
            sample_block(min(block_rows, row_count - start), rng)
            for start in range(0, row_count, block_rows)
        )
        if model.indicators:
            blocks = map(model.indicators.mask_blank_cells, blocks)
        return SampleBlocks(blocks, model.number_formats)
