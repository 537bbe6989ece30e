"""The ratios, the ranks and the conclusion about which criteria help."""

from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
from recomputation.results import MIN_ERROR, Interval
from recomputation.verifier import format_interval, format_list
from scipy import stats

_ROLES = ("criteria", "networks")  # random truths, and real networks
_BASELINES = ["independent", "complete", "chow_liu", "min", "max"]
_QUOTED_CRITERIA = ("mdl(data_weight=2)", "mdl_tree", "fnml")


def verify_criteria_conclusion(run, verifier, headline):
    finding = verifier.read_finding("comparison")
    conclusion = verifier.read_finding("criteria_conclusion")
    random_helpful, real_helpful = (_verify_ratios(run, verifier, finding, role) for role in _ROLES)
    random_leader_varies, real_leader_varies = (
        _verify_ranks(run, verifier, finding, role) for role in _ROLES
    )
    is_mdl_beaten = all(helpful[max(helpful)] for helpful in (random_helpful, real_helpful))
    conclusion.expect_phrase("Known codes beat the paper's", is_present=is_mdl_beaten)
    conclusion.expect_phrase(
        "which is best depends on how", is_present=random_leader_varies or real_leader_varies
    )
    random_names, real_names = (
        set(_drop_baselines(_tabulate_errors(run, run.roles[role]))) for role in _ROLES
    )
    counts = format_list(
        f"{len(random_helpful[size] & real_helpful[size])} at N = {size:,}"
        for size in sorted(random_helpful.keys() & real_helpful.keys())
    )
    for summary in (headline, conclusion):
        summary.expect_phrase(f"Of {len(random_names & real_names - {'mdl'})} known criteria")
        summary.expect_phrase(f"networks is {counts}.")
    _verify_single_networks(run, finding)
    finding.ignore_pattern(r"data × \d+")  # part of a label
    finding.expect_no_other_number()


def _compute_student_interval(values):
    half_width = np.nan
    if len(values) >= 5:
        half_width = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    mean = values.mean()
    return Interval(mean, mean - half_width, mean + half_width)


def _tabulate_errors(run, *study_names):
    """Tabulate errors by estimator, size and truth, with a column for each hypothesis."""
    rows = pd.concat(run.get_study(name).rows for name in study_names)
    return rows.pivot_table("kl_bits", ["estimator", "sample_size", "truth"], "criterion")


def _drop_baselines(errors):
    return errors.drop(columns=_BASELINES, errors="ignore")


def _verify_ratios(run, verifier, finding, role):
    """Verify the ratios to MDL. Return the set of criteria that help, by sample size."""
    errors = _tabulate_errors(run, run.roles[role]).loc["laplace"].clip(lower=MIN_ERROR)
    sample_sizes = errors.index.unique("sample_size").tolist()
    table = run.read_reported_table(f"comparison/{role}/ratios.csv")
    table = table.set_index(["hypothesis", "sample_size"])
    ratios = {}
    sizes_by_effect = {criterion: defaultdict(list) for criterion in errors}
    for criterion, size in product(errors, sample_sizes):
        log_ratios = np.log(errors[criterion][size] / errors.mdl[size])
        ratio = Interval(*np.exp(_compute_student_interval(log_ratios)))
        verifier.compare_interval(
            f"{role}: {criterion} at {size}", ratio, table.loc[criterion, size]
        )
        ratios[criterion, size] = ratio
        has_lower_mean = errors[criterion][size].mean() < errors.mdl[size].mean()
        sizes_by_effect[criterion][_classify_effect(ratio, has_lower_mean)].append(size)

    quoted_size = run.get_study(run.roles["networks"]).sample_sizes[-1]
    prefix = "on random truths" if role == "criteria" else "On real networks it"
    for criterion in _QUOTED_CRITERIA:
        effects = _describe_effects(sizes_by_effect[criterion], sample_sizes)
        ratio = format_interval(ratios[criterion, quoted_size])
        finding.expect_phrase(f"{prefix} {effects} The ratio at N = {quoted_size:,} is {ratio}")
    return {
        size: {name for name in _drop_baselines(errors) if size in sizes_by_effect[name]["helps"]}
        for size in sample_sizes
    }


def _classify_effect(geometric_ratio, has_lower_mean):
    if geometric_ratio.high < 1:
        return "helps" if has_lower_mean else "turns"
    if geometric_ratio.low > 1:
        return "turns" if has_lower_mean else "harms"
    return "unclear"


def _describe_effects(sizes_by_effect, sample_sizes):
    if sizes_by_effect["helps"] == sample_sizes:
        text = "helps at every size"
    elif sizes_by_effect["helps"]:
        text = f"helps at N = {format_list(sizes_by_effect['helps'])}"
    else:
        text = "does not clearly help at any size"
    if sizes_by_effect["harms"]:
        text += f", and harms at N = {format_list(sizes_by_effect['harms'])}"
    text += "."
    if sizes_by_effect["turns"]:
        sizes = format_list(sizes_by_effect["turns"])
        text += f" At N = {sizes} the geometric and the plain mean disagree."
    return text


def _verify_ranks(run, verifier, finding, role):
    """Verify the ranks. Return whether no criterion is first under every estimator."""
    errors = _tabulate_errors(run, run.roles[role], run.roles["refitted"][role])
    errors = _drop_baselines(errors).dropna(axis=1)
    ranks = errors.round(8).rank(axis=1).groupby(["estimator", "truth"]).mean()
    positions = ranks.groupby("estimator").mean().round(9).rank(axis=1, method="min").astype(int)
    table = run.read_reported_table(f"comparison/{role}/ranks.csv")
    leaders = table.query("place == 1").drop_duplicates("estimator").set_index("estimator")
    for row in table.itertuples():
        subject = f"{role}: {row.criterion}, {row.estimator}"
        criterion_ranks = ranks.loc[row.estimator][row.criterion]
        leader_ranks = ranks.loc[row.estimator][leaders.criterion[row.estimator]]
        bounds = np.clip(_compute_student_interval(criterion_ranks), 1, len(ranks.columns))
        verifier.compare_interval(subject, Interval(*bounds), row)
        position = positions[row.criterion][row.estimator]
        is_behind = _compute_student_interval(criterion_ranks - leader_ranks).low > 0
        verifier.compare("verdicts", subject, [position, is_behind], [row.place, row.behind])

    prefix = "On random truths" if role == "criteria" else "On real networks"
    finding.expect_phrase(
        f"{prefix}, {leaders.label.laplace} has the best mean rank of {ranks.shape[1]} criteria"
    )
    for estimator, position in positions[leaders.criterion.laplace].drop("laplace").items():
        outcome = "still first"
        if position > 1:
            outcome = f"in place {position}, and {leaders.label[estimator]} leads"
        finding.expect_phrase(
            f"Under {leaders.estimator_label[estimator]}'s estimator it is {outcome}"
        )
    return not (positions == 1).all().any()


def _verify_single_networks(run, finding):
    """Verify the paragraph that takes one real network and sample size at a time."""
    errors = _tabulate_errors(run, run.roles["networks"]).loc["laplace"].round(8)
    criterion_errors = _drop_baselines(errors)
    best_errors = criterion_errors.min(axis=1)
    sample_sizes = errors.index.unique("sample_size")
    finding.expect_phrase(f"on {len(best_errors[sample_sizes[0]])} real networks")
    max_win_count = max((criterion_errors[name] == best_errors).sum() for name in criterion_errors)
    finding.expect_phrase(f"more than {max_win_count} of the {len(best_errors)} cases")
    for size in (sample_sizes[0], sample_sizes[-1]):
        chow_liu_wins = errors.chow_liu[size] < best_errors[size]
        networks = format_list(chow_liu_wins.index[chow_liu_wins]) or "no network"
        finding.expect_phrase(f"on {networks} at N = {size:,}")
    fraction = criterion_errors.loc[sample_sizes[0]].sum().sum() / criterion_errors.sum().sum()
    finding.expect_phrase(f"would be {fraction:.0%} of it")
