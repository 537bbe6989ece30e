"""Time every feature beside its fastest peer, and print the tables of docs/performance.md.

Usage: ./run python benchmarks/run.py [group ...]
"""

import importlib
import sys

GROUP_TITLES = {
    "searches": "Scoring and search",
    "exact": "Proofs on 27 to 56 variables",
    "scaling": "Threads and wide tables",
    "own_data": "Your own data",
    "adaptive": "The adaptive code",
    "hybrid": "Tables or regressions",
    "missing": "Missing values",
    "many_states": "Many states",
    "inference": "Queries and predictions",
    "network_files": "Network files",
    "text": "Language models",
    "workflows": "The workflow",
    "studies": "Learners and summaries in a study",
    "private": "Private parts of libraries",
}
# These rows leave their groups for the table that leads the page.
LEAD_ROWS = [
    ("learn", "command line", "asia, 1,000 rows of 8"),
    ("learn", "command line", "alarm, 1,000,000 rows of 37"),
    ("learn, as well as the peer", "Python", "alarm, 10,000 rows of 37"),
    ("learn, as well as the peer", "Python", "andes, 2,000 rows of 223"),
    ("exact search", "Python", "alarm, 1,000 rows, seed 1, at most 4 parents"),
    ("learn, with probabilities", "Python", "alarm, 1,000 rows"),
    ("learn, a tenth missing", "Python", "alarm, 3,000 rows"),
    ("predict", "command line", "alarm, 100,000 rows, 10% missing"),
    ("word trigram", "new process", "the State of the Union addresses, 11.9 MB"),
    ("fit, score, KL", "Python", "100 candidates, 10 variables, 512 rows"),
    ("paper", "workflow", "from nothing"),
]
COLUMNS = ("feature", "interface", "input", "time", "peak MB", "peer", "ratio", "note")


def format_duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def format_row(measurement):
    peer_cell = ratio_cell = ""
    if measurement.peer_seconds:
        ratio = measurement.peer_seconds / measurement.seconds
        peer_cell = f"{measurement.peer}, {format_duration(measurement.peer_seconds)}"
        ratio_cell = f"{ratio:,.{1 if ratio < 10 else 0}f}×"
    cells = [
        measurement.feature,
        measurement.interface,
        measurement.input_label,
        format_duration(measurement.seconds),
        f"{measurement.peak_mb:,.0f}" if measurement.peak_mb else "",
        peer_cell,
        ratio_cell,
        measurement.note,
    ]
    return f"| {' | '.join(cells)} |"


def print_header(title):
    print(f"\n### {title}\n\n| {' | '.join(COLUMNS)} |\n|---|---|---|--:|--:|---|--:|---|")


def main(groups):
    if unknown_groups := set(groups) - set(GROUP_TITLES):
        sys.exit(f"unknown group {unknown_groups.pop()}: choose from {', '.join(GROUP_TITLES)}")
    lead_measurements = {}
    for group in groups:
        print_header(GROUP_TITLES[group])
        for measurement in importlib.import_module(group).run_benchmarks():
            key = measurement.feature, measurement.interface, measurement.input_label
            if key in LEAD_ROWS:
                lead_measurements[key] = measurement
            else:
                print(format_row(measurement), flush=True)
    if lead_measurements:
        print_header("At a glance")
        for key in sorted(lead_measurements, key=LEAD_ROWS.index):
            print(format_row(lead_measurements[key]))


if __name__ == "__main__":
    main(sys.argv[1:] or GROUP_TITLES)
