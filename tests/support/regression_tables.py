"""DataFrames as the input of regressions."""

import numpy as np
import pandas as pd

from mdlstudy.criteria.builtin.adaptive import get_parent_set_bits
from mdlstudy.io.tables.datasets import read_dataset
from mdlstudy.learners.hybrid.completion import complete_rows
from mdlstudy.regression.families import fit_regression
from mdlstudy.regression.selection import SelectionSettings
from mdlstudy.regression.table import RegressionTable


def create_table(columns, **options):
    """Prepare `columns`, a mapping. The variables are in order of name."""
    dataset, _ = read_dataset(pd.DataFrame(columns), options)
    rows = complete_rows(dataset, np.random.default_rng(0))
    return RegressionTable(rows.dataset, rows.numbers)


def regress_last_variable(table, **options):
    """Regress the last variable of `table` on those of the others that pay."""
    child = table.dataset.variable_count - 1
    parent_bits = get_parent_set_bits(child + 1)
    return fit_regression(table, child, range(child), parent_bits, SelectionSettings(), **options)
