"""The columns of a study's table by which hypotheses can be ranked."""

LABEL_BY_METRIC = {
    "kl_bits": "True error (bits)",
    "held_out_bits": "Held-out bits",
    "target_bits": "Bits of the target",
    "target_rmse": "RMSE of the target",
    "structure_kl_bits": "Structure's error (bits)",
    "mdl_bits": "MDL score (bits)",
    "edges": "Edges",
    "parameters": "Parameters",
    "shd": "SHD",
    "skeleton_precision": "Precision",
    "skeleton_recall": "Recall",
    "skeleton_f1": "F1",
    "arrow_precision": "Arrow precision",
    "arrow_recall": "Arrow recall",
}
# Fractions, of which more is better. Of every other metric, less is better.
ACCURACY_COLUMNS = [
    "skeleton_precision",
    "skeleton_recall",
    "arrow_precision",
    "skeleton_f1",
    "arrow_recall",
]
HELD_OUT_METRICS = ("held_out_bits", "target_bits", "target_rmse")  # only real tables have these
SIZE_METRICS = ("edges", "parameters")  # every study has these


def get_unit_suffix(metric: str) -> str:
    """Return the suffix of the columns that hold differences of `metric`, such as `gap_bits`."""
    return "_bits" if metric.endswith("_bits") else ""
