"""Comparisons of recomputed values with the reported tables and the text of the findings."""

import re
from collections import Counter

import numpy as np


class Verifier:
    """The number of comparisons of each kind, and a message for each that failed."""

    def __init__(self, run_directory):
        self._run_directory = run_directory
        self.comparison_counts = Counter()
        self.disagreements = []

    def compare(self, kind, subject, recomputed, reported):
        """Count a comparison of this `kind`. Floats and arrays need only be close."""
        self.comparison_counts[kind] += 1
        if isinstance(recomputed, np.ndarray | float):
            reported_values = np.array(reported, float)
            agrees = np.allclose(recomputed, reported_values, rtol=1e-5, atol=1e-6, equal_nan=True)
        else:
            agrees = recomputed == reported
        if not agrees:
            self.disagreements.append(f"{subject}: recomputed {recomputed}, reported {reported}")

    def compare_interval(self, subject, recomputed, row):
        """Compare an estimate and its bounds with the `estimate`, `low` and `high` of `row`."""
        self.compare("numbers", subject, np.array(recomputed), [row.estimate, row.low, row.high])

    def read_finding(self, name):
        """Read results/findings/`name`.md."""
        text = (self._run_directory / f"results/findings/{name}.md").read_text("utf-8")
        return Finding(name, text, self)


class Finding:
    """A section of the findings, from which each phrase is removed once it is verified."""

    def __init__(self, name, text, verifier):
        self._name = name
        self._verifier = verifier
        # The digits in link targets and in the name K2 are not results.
        self._unverified_text = " ".join(re.sub(r"\]\(.*?\)|K2", "", text).split())

    def expect_phrase(self, phrase, *, is_present=True):
        """Verify that the text has `phrase` if `is_present`, and lacks it otherwise."""
        phrase = re.sub(r"-(?=\d)", "−", phrase)
        subject = f"{self._name} says '{phrase}'"
        self._verifier.compare("phrases", subject, is_present, phrase in self._unverified_text)
        self._unverified_text = self._unverified_text.replace(phrase, "…", 1)

    def ignore_pattern(self, pattern):
        """Remove the matches of `pattern`, whose numbers are not results."""
        self._unverified_text = re.sub(pattern, "", self._unverified_text)

    def expect_no_other_number(self):
        """Verify that no number is left, other than sample sizes and claim numbers."""
        self.ignore_pattern(r"N = [\d,]+|[Cc]laim \d+")
        numbers = re.findall(r".{0,20}\d[\d.,]*", self._unverified_text)
        self._verifier.compare("phrases", f"{self._name}: numbers left", [], numbers)


def format_interval(interval):
    return "{:z.2f} ({:z.2f} to {:z.2f})".format(*interval)


def format_list(items):
    """Join `items` as "1, 2 and 3". No items give an empty string."""
    words = [f"{item:,}" if isinstance(item, int) else item for item in items]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"
