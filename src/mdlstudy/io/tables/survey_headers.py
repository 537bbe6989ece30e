"""The headers of two or three rows that survey tools export."""

from collections.abc import Sequence
from typing import NamedTuple

from mdlstudy.preprocessing.labels import split_words

MAX_EXTRA_HEADER_ROWS = 2

_QUALTRICS_IMPORT_PREFIXES = ('{"ImportId"', "{'ImportId'")
_SURVEYMONKEY_PLACEHOLDERS = ("Response", "Open-Ended Response")  # below a question with no choices


class SurveyHeader(NamedTuple):
    """The column names, and the number of rows below the first that belong to the header."""

    names: list[str]
    extra_row_count: int


def parse_survey_header(names: list[str], rows_below: Sequence[list[str]]) -> SurveyHeader:
    """Detect whether `rows_below` continue the header `names`, as in Qualtrics or SurveyMonkey."""
    for row_count, cells in enumerate(rows_below, start=1):
        if any(cell.startswith(_QUALTRICS_IMPORT_PREFIXES) for cell in cells):
            return SurveyHeader(names, extra_row_count=row_count)
    if not rows_below or len(rows_below[0]) != len(names):
        return SurveyHeader(names, extra_row_count=0)
    second_row = rows_below[0]
    if _join_words(names[0]) == "respondentid" and not second_row[0]:
        return SurveyHeader(_join_questions_and_choices(names, second_row), extra_row_count=1)
    # Qualtrics' workbooks, and its older files, have one extra row, which holds the questions.
    has_question_row = any(
        _join_words(cell) == "responseid" and _join_words(name) in ("responseid", "v1")
        for name, cell in zip(names, second_row, strict=True)
    )
    return SurveyHeader(names, extra_row_count=1 if has_question_row else 0)


def _join_words(name: str) -> str:
    return "".join(split_words(name))


def _join_questions_and_choices(questions: list[str], choices: list[str]) -> list[str]:
    """Name the columns of SurveyMonkey, which has each question above the first of its choices."""
    names = []
    current_question = ""
    for question, choice in zip(questions, choices, strict=True):
        current_question = question or current_question
        if choice and choice not in _SURVEYMONKEY_PLACEHOLDERS:
            names.append(f"{current_question}: {choice}")
        else:
            names.append(question)
    return names
