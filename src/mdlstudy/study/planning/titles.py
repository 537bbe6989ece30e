"""The titles of a study's figures."""

from mdlstudy.study.config.study import Study

_SEARCH_DESCRIPTIONS: dict[int | str, str] = {
    "all": "all DAGs",
    "local": "local search",
    "auto": "",
}


def format_study_title(study: Study) -> str:
    """Describe in a few words the settings that every point of `study` shares."""
    first_phrases, *other_phrases = map(_describe_settings, study.points)
    shared_phrases = set(first_phrases).intersection(*other_phrases)
    return ", ".join(phrase for phrase in first_phrases if phrase and phrase in shared_phrases)


def _describe_settings(point: Study) -> list[str]:
    phrases = []
    if point.variable_count:
        phrases.append(f"{point.variable_count} variables")
    if point.criteria:
        phrases.append(_SEARCH_DESCRIPTIONS.get(point.candidates, f"{point.candidates} DAGs"))
    if point.max_parents:
        phrases.append(f"parent limit {point.max_parents}")
    if point.fold_count:
        phrases.append(f"{point.fold_count} folds")
    if point.metric:
        phrases.append(f"by {point.metric}")
    return phrases
