"""The public schema: variables, with the notations that new rows are parsed by."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Self, Unpack

from mdlstudy.data.bins import Bins
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.schema import BaseSchema
from mdlstudy.data.variables import Variable, create_variable
from mdlstudy.preprocessing.notation import Notation
from mdlstudy.preprocessing.options import TableOptions, validate_options

if TYPE_CHECKING:
    from pandas import DataFrame

    from mdlstudy.preprocessing.encoder import Encoder


class Schema(BaseSchema):
    """The variables of a dataset or a model: their names, their states and their bins.

    Parameters
    ----------
    names : tuple of str
        One for each variable.
    states : tuple of tuple of str
        Each variable's states. A dataset holds indices into them.
    bins : tuple of Bins or None
        For each variable, how numbers are cut into its states, or None if it is categorical.
    notations : mapping, optional
        By name, the missing-value markers, unit, decimal mark and date order of new rows.

    Examples
    --------
    >>> schema = mdlstudy.Schema.of(["smoker"], [["no", "yes"]])
    >>> schema.arities
    (2,)
    """

    def __init__(
        self,
        names: Sequence[str],
        states: Sequence[Sequence[str]],
        bins: Sequence[Bins | None],
        notations: Mapping[str, Notation] | None = None,
    ) -> None:
        self.variables = tuple(map(create_variable, names, states, bins, strict=True))
        self.notations = notations or {}

    @classmethod
    def of(cls, names: Sequence[str], states: Sequence[Sequence[str]]) -> Self:
        """Create the schema with these `states`. Those that are named like `(2, 3.5]` are bins."""
        return cls(names, states, [*map(Bins.from_states, states)])

    @classmethod
    def from_variables(
        cls, variables: Iterable[Variable], notations: Mapping[str, Notation] | None = None
    ) -> Self:
        """Create the schema of typed `variables`."""
        schema = cls((), (), (), notations)
        schema.variables = tuple(variables)
        return schema

    def replace_variables(self, variables: Iterable[Variable]) -> Self:
        return self.from_variables(variables, self.notations)

    def __repr__(self) -> str:
        return f"Schema(names={self.names!r}, states={self.states!r}, bins={self.bins!r})"

    @property
    def encoder(self) -> "Encoder":
        """The encoder that parses new rows as the training table was parsed."""
        # Imported here, so that commands which read no table start without the parsers.
        from mdlstudy.preprocessing.encoder import Encoder

        return Encoder(self, self.notations)

    def encode(self, rows: "DataFrame", **options: Unpack[TableOptions]) -> Dataset:
        """Encode new rows as the rows that this schema came from were encoded.

        Parameters
        ----------
        rows : DataFrame
            Its columns are matched to the variables by name, and others are left out. Numbers are
            put in the schema's bins. The rows keep their order.
        **options
            How to read the cells, as for `learn`.

        Returns
        -------
        Dataset

        Examples
        --------
        >>> heights = pd.DataFrame({"height": range(150, 200, 2)})
        >>> schema = mdlstudy.learn(heights, bins=2).network.schema
        >>> schema.states
        (('(-inf, 174]', '(174, inf)'),)
        >>> schema.encode(pd.DataFrame({"height": [210.5, 120]})).codes.tolist()
        [[1, 0]]
        """
        from mdlstudy.preprocessing.frames import convert_frame

        options = validate_options(options)
        dataset, _ = self.encoder.encode(convert_frame(rows), options)
        return dataset
