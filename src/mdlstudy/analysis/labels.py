"""The English text that result tables store in their label columns."""

import re
from collections.abc import Iterable

from mdlstudy.analysis.hypotheses import split_estimator

_WEIGHTED_MDL_PATTERN = re.compile(r"mdl\(data_weight=([\d.]+)\)")
_LABEL_BY_NAME = {
    "mdl": "MDL",
    "mdl_tree": "MDL (trees)",
    "mdl_default": "MDL (default rows)",
    "loglik": "likelihood alone",
    "bic": "BIC",
    "aic": "AIC",
    "k2": "K2",
    "bdeu": "BDeu",
    "fnml": "fNML",
    "qnml": "qNML",
    "loo": "leave-one-out",
    "mixture": "mixture of networks",
    "mixture(of=adaptive)": "average of adaptive networks",
    "true_structure": "true structure",
    "chow_liu": "Chow-Liu",
    "independent": "independent network",
    "complete": "complete network",
    "min": "best candidate (MIN)",
    "max": "worst candidate (MAX)",
    "laplace": "Laplace",
    "kt": "KT",
    "snml": "sNML",
}


def format_label(name: str) -> str:
    """Return the display label of a criterion, baseline or estimator, or else `name` itself."""
    criterion, estimator = split_estimator(name)
    is_user_defined = ":" in name
    if criterion != name and not is_user_defined:
        return f"{format_label(criterion)} with the {format_label(estimator)} estimator"
    if weighted_mdl := _WEIGHTED_MDL_PATTERN.fullmatch(name):
        return f"MDL (data × {weighted_mdl[1]})"
    return _LABEL_BY_NAME.get(name, name)


def format_list(items: Iterable[object]) -> str:
    """Join `items` as in a sentence: "1, 2 and 3", or "none" if there are none."""
    *leading, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(leading)} and {last}" if leading else last
