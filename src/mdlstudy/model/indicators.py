"""Missingness indicators: binary variables that are true where a column's cell is blank.

An indicator's parents are data variables or other indicators, and it is never a parent of a data
variable. So the indicators leave the distribution of the data variables unchanged.
"""

from dataclasses import dataclass

import numpy as np

from mdlstudy._runtime.arrays import MISSING
from mdlstudy.data.rows import Rows
from mdlstudy.data.variables import CategoricalVariable
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.preprocessing.schema import Schema

INDICATOR_STATES = ("present", "blank")


@dataclass(frozen=True, eq=False)
class MissingIndicators:
    """The indicators of a model with n data variables. The k-th has the variable index n + k."""

    variables: tuple[int, ...]  # the data variable that each one belongs to
    distributions: tuple[ConditionalDistribution, ...]

    def extend_schema(self, schema: Schema) -> Schema:
        """Return `schema`, followed by a uniquely named variable for each indicator."""
        used_names = set(schema.names)
        variables = list(schema.variables)
        for variable in self.variables:
            name = f"{schema.names[variable]}_missing"
            while name in used_names:
                name += "_"
            used_names.add(name)
            variables.append(CategoricalVariable(name, INDICATOR_STATES))
        return schema.replace_variables(variables)

    def mask_blank_cells(self, joint_rows: Rows) -> Rows:
        """Return the data variables of `joint_rows`, with `MISSING` where an indicator is set."""
        joint_codes = np.asarray(joint_rows.codes)
        data_count = len(joint_codes) - len(self.variables)
        codes = joint_codes[:data_count].copy()
        for variable, is_blank in zip(self.variables, joint_codes[data_count:], strict=True):
            codes[variable, is_blank == 1] = MISSING
        numbers = {
            variable: np.where(codes[variable] == MISSING, np.nan, values)
            for variable, values in joint_rows.numbers.items()
        }
        return Rows(codes, numbers)
