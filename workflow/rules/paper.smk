# The paper's eight figures.

declare_figure("fig1", "paper:plot_example_network", target="paper")
TARGET_PATHS["paper"] += expand(
    "results/tables/{study}.csv", study=filter(has_studies, ["exhaustive", "stochastic"])
)

for figure_name, study_name, sample_size in [
    ("fig2", "exhaustive", 128),
    ("fig3", "stochastic", 32),
    ("fig4", "stochastic", 128),
    ("fig5", "stochastic", 512),
]:
    study = STUDIES.get(study_name)
    if study and not study.sweep and sample_size in study.sample_sizes:
        declare_figure(
            figure_name,
            "paper:plot_error_by_complexity",
            target="paper",
            caption="error_by_complexity",
            options=dict(sample_size=sample_size, title=format_study_title(study)),
            bands=get_table_path(study_name, "bands"),
            truths=get_table_path(study_name, "truths"),
        )

for figure_name, sample_size, parameter_count in [
    ("fig6", 32, 11),
    ("fig7", 128, 90),
    ("fig8", 512, 273),
]:
    if "stochastic" in SAMPLED_STUDY_NAMES and sample_size in STUDIES["stochastic"].sample_sizes:
        declare_figure(
            figure_name,
            "paper:plot_error_by_score",
            target="paper",
            caption="error_by_score",
            options=dict(sample_size=sample_size, parameter_count=parameter_count),
            candidates=get_table_path("stochastic", "candidates"),
        )
