"""One new module is a new criterion, estimator or learner, in all three interfaces."""

import json
import sys

import pandas as pd

from support.run_directory import RunDirectory, create_study_config

NEW_MODULES = {
    "criteria/builtin/flat.py": """
from dataclasses import dataclass
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.jit.pointer import dereference
from mdlstudy.criteria.base import Criterion

@kernel
def compute_flat_bits(counts, context):
    return dereference(context.state) + counts.parent_count

@dataclass(frozen=True)
class Flat(Criterion):
    bits: float = 1.0
    formula = compute_flat_bits

    def create_state(self, dataset):
        return self.bits
""",
    "estimators/builtin/uniform.py": """
import numpy as np
from mdlstudy.estimators.base import Estimator

class Uniform(Estimator):
    def smooth_counts(self, counts):
        return np.ones(counts.shape)
""",
    "learners/builtin/chain.py": """
from itertools import pairwise
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.base import StructureLearner

class Chain(StructureLearner):
    def choose_dag(self, dataset, constraints, rng, count_cache):
        return Dag.from_edges(dataset.variable_count, pairwise(range(dataset.variable_count)))
""",
}
NEW_CRITERION = "flat(bits=3)"
NEW_LEARNER = "chain(fit=uniform)"
TABLE_PATH = "results/tables/s.csv"


def test_new_modules_work_in_a_study_at_the_command_line_and_in_python(tmp_path):
    directory = RunDirectory.from_checkout(tmp_path, {"s": create_study_config()})
    directory.environment["PYTHONPATH"] = str(tmp_path / "src")
    directory.build_targets(TABLE_PATH)
    for path, source in NEW_MODULES.items():
        (tmp_path / "src/mdlstudy" / path).write_text(source)
    assert directory.plan_rules(TABLE_PATH) == set()

    directory.write_studies(s=create_study_config(criteria=[NEW_CRITERION, NEW_LEARNER]))
    directory.build_targets(TABLE_PATH)
    table = pd.read_csv(tmp_path / TABLE_PATH, index_col="hypothesis")
    assert set(table.score_bits[NEW_CRITERION]) == {12}
    assert set(table.structure[NEW_LEARNER]) == {"[A][B|A][C|B][D|C]"}

    help_text = directory.run_command("mdlstudy", "learn", "--help")
    assert all(name in help_text for name in ("flat", "chain", "uniform"))
    directory.run_command("mdlstudy", "sample", "asia", "--out", "rows.csv")
    output = directory.run_command(
        "mdlstudy", "compare", "rows.csv", "-c", NEW_CRITERION, "-c", NEW_LEARNER, "--json"
    )
    worst = json.loads(output[output.index("{") :])["criteria"][-1]
    assert worst["criterion"] == NEW_LEARNER
    assert worst["held_out_bits"] == 8
    assert worst["edges"] == 7

    script = f"import mdlstudy; print(mdlstudy.learn('rows.csv', criterion={NEW_CRITERION!r}).bits)"
    assert directory.run_command(sys.executable, "-c", script).split()[-1] == "24.0"
