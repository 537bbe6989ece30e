"""The columns that a table's `target` adds to a study, and the peers on the same folds."""

import numpy as np
import pandas as pd
import pytest

from mdlstudy import InputError
from mdlstudy.study.steps import folds, peers


@pytest.fixture
def table_path(tmp_path):
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    frame = pd.DataFrame({"x": x, "y": x + noise / 4, "sign": np.where(x > 0, "plus", "minus")})
    frame.round(3).to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


def run_folds(table_path, target, criterion):
    scores_path = table_path.with_name("scores.csv.gz")
    folds.main(
        scores_path,
        table_path.with_name("times.csv.gz"),
        [{"file": str(table_path), "target": target}],
        fold_count=2,
        seed=0,
        candidates="auto",
        hypothesis={"criteria": [criterion]},
        swept_values={},
    )
    return pd.read_csv(scores_path)


@pytest.mark.parametrize(("criterion", "max_rmse"), [("hybrid", 0.3), ("adaptive", 0.5)])
def test_a_numeric_target_has_an_rmse_and_a_coverage(table_path, criterion, max_rmse):
    scores = run_folds(table_path, "y", criterion)
    assert scores.target_rmse.between(0.2, max_rmse).all()
    assert scores.target_coverage.between(0.88, 0.995).all()


def test_a_label_has_only_bits(table_path):
    scores = run_folds(table_path, "sign", "hybrid")
    assert scores.target_bits.between(0, 0.3).all()
    assert scores.target_rmse.isna().all()


def test_the_peers_have_a_row_for_each_fold_and_need_a_target(table_path):
    losses_path = table_path.with_name("losses.csv")
    peers.main(losses_path, [{"file": str(table_path), "target": "y"}], fold_count=2, seed=0)
    losses = pd.read_csv(losses_path)
    assert losses.hypothesis.tolist() == ["linear", "boosting"] * 2
    assert losses.target_rmse.between(0.2, 0.4).all()
    with pytest.raises(InputError, match="the peers need a `target`"):
        peers.main(losses_path, [{"file": str(table_path)}], fold_count=2, seed=0)
