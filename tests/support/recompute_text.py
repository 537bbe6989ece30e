"""Recompute the conclusion on language models from the scores that each job wrote.

    python tests/support/recompute_text.py [RESULTS]

It follows docs/text.md with the standard library alone, and exits with 1 on any mismatch.
"""

import csv
import sys
from collections import defaultdict, namedtuple
from math import inf, isclose, isnan, nan
from pathlib import Path
from statistics import median_low

# `margin` is the bits by which bigrams beat unigrams, and `cost_ratio` their cost over their gain.
Point = namedtuple("Point", "event_count margin cost_ratio")


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def compute_bigram_gain(rows, code, *columns):
    """Return how much lower the sum of `columns` is at order 2 than at order 1."""
    unigram_bits = sum(float(rows[code, 1][column]) for column in columns)
    bigram_bits = sum(float(rows[code, 2][column]) for column in columns)
    return unigram_bits - bigram_bits


def read_curves(directory, *text_columns):
    """Map each text and chooser to its curves, one for each replicate."""
    rows_by_sample = defaultdict(dict)
    for path in sorted(directory.rglob("*.csv")):
        for row in read_rows(path):
            text_key = tuple(row[column] for column in text_columns)
            sample_key = text_key, row["replicate"], int(row["step"])
            rows_by_sample[sample_key][row["code"], int(row["order"])] = row
    curves = defaultdict(lambda: defaultdict(list))
    for (text_key, replicate, _), rows in sorted(rows_by_sample.items()):
        event_count = int(rows["dense", 1]["events"])
        data_gain = compute_bigram_gain(rows, "dense", "data_bits")
        judge_margin = compute_bigram_gain(rows, "dense", "judge_bits")
        curves[*text_key, "judge"][replicate].append(Point(event_count, judge_margin, nan))
        for code in {code for code, _ in rows}:
            margin = compute_bigram_gain(rows, code, "model_bits", "data_bits")
            cost_ratio = (data_gain - margin) / data_gain if data_gain > max(margin, 0) else nan
            curves[*text_key, code][replicate].append(Point(event_count, margin, cost_ratio))
    return {key: list(replicates.values()) for key, replicates in curves.items()}


def find_switch(curve):
    if curve[-1].margin <= 0:
        return inf
    for before, after in zip(curve[-2::-1], curve[::-1], strict=False):
        if before.margin <= 0:
            fraction = before.margin / (before.margin - after.margin)
            return before.event_count + fraction * (after.event_count - before.event_count)
    return 0


def compute_bound(curve):
    return curve[-1].event_count * curve[-1].cost_ratio


def compute_median(values):
    """Return the lower median, with NaN sorted last."""
    ordered = sorted(values, key=lambda value: (isnan(value), value))
    return ordered[(len(ordered) - 1) // 2]


def summarize_range(values, median_column, min_column, max_column):
    defined = [value for value in values if not isnan(value)] or [nan]
    return {
        median_column: compute_median(values),
        min_column: min(defined),
        max_column: max(defined),
    }


def compute_verdict(code_curves, judge_curves):
    votes = []
    for code, judge in zip(code_curves, judge_curves, strict=True):
        if code[0].margin <= 0:
            votes.append("holds" if code[-1].margin > 0 else "not within this corpus")
        elif judge[0].margin <= 0 or code[-1].margin <= 0 < judge[-1].margin:
            votes.append("fails")
        else:
            votes.append("unclear")
    return {
        "verdict": votes[0] if len(set(votes)) == 1 else "unclear",
        "supporting": votes.count("holds"),
        "unswitched": votes.count("not within this corpus"),
        "contradicting": votes.count("fails"),
        "replicates": len(votes),
    }


def extrapolate_switch(curves):
    return {
        "cost_ratio": compute_median(curve[-1].cost_ratio for curve in curves),
        "bound": compute_median(map(compute_bound, curves)),
    }


def backtest_extrapolation(curves_by_group):
    backtests = defaultdict(list)
    for group, curves in curves_by_group.items():
        for curve in (curve for key in curves if key[-1] != "judge" for curve in curves[key]):
            switch = find_switch(curve)
            for lead in (10, 100):
                prefix = [point for point in curve if point.event_count * lead <= switch < inf]
                if prefix and prefix[-1].event_count >= 10 * prefix[0].event_count:
                    bound_held = compute_bound(prefix) <= switch
                    backtests[str(lead), group].append(bound_held)
                    backtests[str(lead), "all"].append(bound_held)
    return {
        key: {"curves": len(outcomes), "bound_held": sum(outcomes)}
        for key, outcomes in backtests.items()
    }


def summarize_switches(curves):
    summary = summarize_range([*map(find_switch, curves)], "switch", "earliest", "latest")
    return summary | {"largest": median_low(curve[-1].event_count for curve in curves)}


def summarize_cost_ratios(points):
    ratios = [point.cost_ratio for point in points]
    summary = summarize_range(ratios, "cost_ratio", "lowest", "highest")
    return summary | {"events": median_low(point.event_count for point in points)}


def recompute_tables(text_directory):
    """Map each derived table's name and key columns to the rows that it should have."""
    corpus_curves = read_curves(text_directory / "scores", "unit")
    code_curves = {key: curves for key, curves in corpus_curves.items() if key[1] != "judge"}
    return {
        ("switches", "unit", "chooser"): {
            key: summarize_switches(curves) for key, curves in corpus_curves.items()
        },
        ("verdicts", "unit", "code"): {
            (unit, code): compute_verdict(curves, corpus_curves[unit, "judge"])
            for (unit, code), curves in code_curves.items()
        },
        ("cost_ratios", "unit", "code", "step"): {
            (*key, str(step)): summarize_cost_ratios(points)
            for key, curves in code_curves.items()
            for step, points in enumerate(zip(*curves, strict=True))
        },
        ("extrapolations", "unit", "code"): {
            key: extrapolate_switch(curves)
            for key, curves in code_curves.items()
            if all(find_switch(curve) == inf for curve in curves)
        },
        ("extrapolation_check", "lead", "texts"): backtest_extrapolation(
            {
                "corpus": corpus_curves,
                "capped": read_curves(text_directory / "capped_scores", "cap"),
                "markov": read_curves(text_directory / "markov_scores", "tokens", "dependence"),
            }
        ),
    }


def matches_cell(cell, expected):
    if isinstance(expected, str):
        return cell == expected
    if cell == "":
        return isnan(expected)
    return isclose(float(cell), expected, rel_tol=1e-6, abs_tol=1e-9)


def compare_tables(results_directory):
    """Return the number of values compared, and a line for each mismatch."""
    value_count = 0
    mismatches = []
    text_directory = results_directory / "text"
    for (name, *key_columns), expected_rows in recompute_tables(text_directory).items():
        table = read_rows(text_directory / f"{name}.csv")
        rows = {tuple(row[column] for column in key_columns): row for row in table}
        for key in rows.keys() ^ expected_rows.keys():
            mismatches.append(f"{name}.csv: only one side has {key}")
        for key in rows.keys() & expected_rows.keys():
            for column, expected in expected_rows[key].items():
                value_count += 1
                cell = rows[key][column]
                if not matches_cell(cell, expected):
                    mismatches.append(f"{name}.csv: {column} of {key} is {cell}, not {expected}")
    return value_count, sorted(mismatches)


def main():
    results_directory = Path(sys.argv[1] if len(sys.argv) > 1 else "results")
    if not (results_directory / "text/verdicts.csv").exists():
        sys.exit(f"{results_directory} has no text study: run `snakemake text` first")
    value_count, mismatches = compare_tables(results_directory)
    print(*mismatches, f"{value_count:,} values compared, {len(mismatches):,} mismatches", sep="\n")
    sys.exit(bool(mismatches))


if __name__ == "__main__":
    main()
