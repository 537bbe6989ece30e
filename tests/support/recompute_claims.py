"""Recompute the verdicts and the numbers of three conclusions from the raw tables.

    python tests/support/recompute_claims.py [RUN_DIRECTORY]

It follows docs/method.md with separate code, in recomputation/, and imports nothing from mdlstudy.
It exits with 1 if a table or a conclusion disagrees, or if a conclusion has a number that it did
not recompute.
"""

import sys
from pathlib import Path

import numpy as np
from recomputation.claims import verify_claims_conclusion
from recomputation.criteria import verify_criteria_conclusion
from recomputation.results import StudyRun
from recomputation.search import verify_search_conclusion
from recomputation.verifier import Verifier


def main(run_directory):
    run = StudyRun(run_directory)
    verifier = Verifier(run_directory)
    headline = verifier.read_finding("headline")
    with np.errstate(invalid="ignore", divide="ignore"):  # a resample may miss a narrow band
        verify_search_conclusion(run, verifier, headline)
        verify_claims_conclusion(run, verifier, headline)
        verify_criteria_conclusion(run, verifier, headline)
    headline.expect_no_other_number()
    print(*verifier.disagreements, sep="\n")
    counts = ", ".join(f"{count:,} {kind}" for kind, count in verifier.comparison_counts.items())
    print(f"{len(verifier.disagreements)} disagreements in {counts}")
    return 1 if verifier.disagreements else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else ".")))
