# Every study gets a target of its own name: its tables and its standard figures.


def choose_standard_figures(study):
    """Map each kind of figure that suits `study` to its plot function and its tables' names."""
    figures = {
        "error": ("study:plot_error_by_size", ["summary"]),
        "complexity": ("study:plot_error_by_complexity", ["bands"]),
        "excess": ("study:plot_excess", ["summary", "standings"]),
        "ranks": ("study:plot_ranks", ["standings"]),
    }
    if study.sweep or not study.inputs.random_truths:
        figures["excess"] = ("study:plot_ratios", ["summary", "ratios"])
    if study.sweep:
        figures["sweep"] = ("study:plot_sweep", ["summary"])
    if study.inputs.tables:
        figures["error"] = ("study:plot_held_out", ["summary"])
        del figures["complexity"]
    if study.metric:
        figures = choose_metric_figures(study, figures)
    return figures


def choose_metric_figures(study, standard_figures):
    """Adapt `standard_figures` to a study that names its metric."""
    figures = dict(standard_figures)
    if study.metric not in ("kl_bits", "held_out_bits"):
        figures = {kind: figures[kind] for kind in ("ranks", "sweep") if kind in figures}
        figures["metric"] = ("structure:plot_metric", ["summary"])
    if study.ties == "average":  # as Nemenyi's test assumes
        figures["critical_difference"] = ("structure:plot_critical_difference", ["standings"])
    if not study.inputs.tables:
        figures["precision_recall"] = ("structure:plot_precision_recall", ["summary"])
    return figures


def declare_study_target(study):
    """Declare the standard figures of `study`, and a target that has those and all its tables."""
    paths = [f"results/tables/{study.name}.csv"]
    for table_name in ("summary", "times", "truths", "bands", "standings", "ratios", "differences"):
        paths.append(get_table_path(study.name, table_name))
    for table_name in ("summary", "standings", "times"):
        paths += get_markup_paths(study.name, table_name)
    for kind, (plot_function, table_names) in choose_standard_figures(study).items():
        declare_figure(
            f"{study.name}/{kind}",
            plot_function,
            target=None,
            caption=f"study_{kind}",
            options=dict(title=format_study_title(study), swept_keys=study.swept_keys),
            **{table_name: get_table_path(study.name, table_name) for table_name in table_names},
        )
        paths += get_image_paths(f"{study.name}/{kind}")
    STUDY_PATHS[study.name] = paths


for study in STUDIES.values():
    if not study.is_sweep_point:  # a point has only tables
        declare_study_target(study)
