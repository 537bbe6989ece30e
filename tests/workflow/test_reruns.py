"""A run repeats exactly the jobs that a change affects."""

import re
import shutil

import pandas as pd
import pytest

from support.run_directory import RunDirectory, create_study_config

STUDIES = {
    "exhaustive": create_study_config(),
    "other": create_study_config(candidates=12, sample_sizes=[16]),
}
TABLE_PATH = "results/tables/exhaustive.csv"
SUMMARY_PATH = "results/tables/exhaustive/summary.csv"
OTHER_TABLE_PATH = "results/tables/other.csv"
OTHER_TRUTHS_PATH = "results/truths/other/0.jsonl.gz"
OTHER_SAMPLES_PATH = "results/samples/other/16/0.bits"
FIGURE_PATH = "figures/fig2.pdf"
IMAGE_PATHS = {f"figures/fig2.{suffix}" for suffix in ("pdf", "png", "svg")}


@pytest.fixture(scope="module")
def built_directory(tmp_path_factory):
    directory = RunDirectory.from_checkout(tmp_path_factory.mktemp("built"), STUDIES)
    written_paths = directory.build_targets(FIGURE_PATH)
    assert not [path for path in written_paths if "other" in path]
    assert {path for path in written_paths if path.startswith("figures")} == IMAGE_PATHS
    directory.build_targets(OTHER_TABLE_PATH)
    return directory


@pytest.fixture
def directory(built_directory, tmp_path):
    """A copy of the built project, so every test also checks that a move is not a change."""
    return built_directory.copy_to(tmp_path / "a directory")


def simulate_upgrade(directory, library_name):
    (directory.path / f"site-packages/{library_name}-99.dist-info").mkdir(parents=True)
    directory.environment["PYTHONPATH"] = str(directory.path / "site-packages")


def override_exhaustive_study(directory, **overrides):
    directory.write_studies(**STUDIES | {"exhaustive": create_study_config(**overrides)})


def select_samples_and_scores(paths):
    return {path for path in paths if path.startswith(("results/samples", "results/scores"))}


def read_hypothesis_rows(directory, table_path, hypothesis):
    table = pd.read_csv(directory.path / table_path)
    return table[table.hypothesis == hypothesis]


def flip_bit(directory, path):
    """Corrupt a file without changing its size, and return its new content."""
    content = bytearray(directory.read_bytes(path))
    content[100] ^= 1
    (directory.path / path).write_bytes(content)
    return content


def test_modification_times_comments_and_unused_code_rerun_nothing(directory):
    for path in (directory.path / "src").rglob("*.py*"):
        if path.suffix != ".pyc":
            path.write_text("# A comment.\n" + re.sub(r'^"""', '"""Reworded. ', path.read_text()))
    directory.edit_file("src/mdlstudy/criteria/builtin/aic.py", "parameter=0.0", "parameter=1.0")
    directory.edit_file("src/mdlstudy/cli/learn.py", '"Learning"', '"Thinking"')
    directory.edit_file("envs/requirements.txt", "ruff==", "ruff==0.")
    simulate_upgrade(directory, "ruff")
    # Outputs are touched before their inputs, so that each looks out of date.
    patterns = ("results/tables/**/*", "results/s*/**/*", "results/truths/**/*", "[Sscw]*/**/*")
    for pattern in (*patterns, "config.yaml"):
        for path in directory.path.glob(pattern):
            path.touch()
    assert directory.build_targets(FIGURE_PATH, OTHER_TABLE_PATH) == set()

    directory.edit_file("src/mdlstudy/criteria/builtin/mdl.py", "pseudocount=1", "pseudocount=2")
    assert directory.plan_rules(TABLE_PATH) == {"scores", "table"}


def test_the_export_list_is_tracked_as_code(directory):
    directory.edit_file("src/mdlstudy/__init__.pyi", "learn as learn", "learn_model as learn_model")
    assert "scores" in directory.plan_rules(TABLE_PATH)


def test_editing_plot_code_only_redraws(directory):
    original_image = directory.read_bytes("figures/fig2.png")
    directory.edit_file("src/mdlstudy/reporting/plots/style.py", "#D55E00", "#005ED5")
    assert directory.build_targets(FIGURE_PATH, OTHER_TABLE_PATH) == IMAGE_PATHS
    assert directory.read_bytes("figures/fig2.png") != original_image


def test_adding_a_sample_size_computes_only_that_size_of_that_study(directory):
    override_exhaustive_study(directory, sample_sizes=[8, 128])
    assert directory.build_targets(TABLE_PATH, OTHER_TABLE_PATH) == {
        "results/samples/exhaustive/8/0.bits",
        "results/scores/exhaustive/8/baselines/0.csv.gz",
        "results/scores/exhaustive/8/mdl/0.csv.gz",
        "results/times/exhaustive/8/baselines/0.csv.gz",
        "results/times/exhaustive/8/mdl/0.csv.gz",
        TABLE_PATH,
    }
    directory.write_studies(**STUDIES)
    assert directory.build_targets(TABLE_PATH) == {TABLE_PATH}
    assert set(pd.read_csv(directory.path / TABLE_PATH).sample_size) == {128}


def test_editing_a_kernel_takes_effect_in_its_callers_in_other_files(directory):
    assert list(directory.path.glob("src/mdlstudy/counting/__pycache__/logarithms.*.pyc"))
    rows_before = read_hypothesis_rows(directory, OTHER_TABLE_PATH, "independent")
    # The edit keeps the file's size and modification time.
    directory.edit_file(
        "src/mdlstudy/counting/logarithms.py", "log_table[pseudocount:]", "log_table[0 * 0 + 0*0:]"
    )
    written_paths = directory.build_targets(OTHER_TABLE_PATH)
    rows_after = read_hypothesis_rows(directory, OTHER_TABLE_PATH, "independent")
    assert all("/scores/" in path for path in select_samples_and_scores(written_paths))
    assert (rows_after.mdl_bits < rows_before.mdl_bits).all()


def test_a_change_to_a_users_criterion_reruns_only_its_job(directory):
    (directory.path / "penalty.py").write_text("BITS = 1\n")
    # No static analysis could find the function's name in this script.
    (directory.path / "mine.py").write_text(
        "import functools\nfrom penalty import BITS\n"
        "def count_cells(family, factor):\n    return factor * BITS * family.counts.size\n"
        "globals()['si' 'ze'] = functools.partial(count_cells, factor=1)\n"
    )
    override_exhaustive_study(directory, criteria=["mdl", "mine.py:size"])

    def check_only_rerun(expected_score_bits):
        (written_path,) = select_samples_and_scores(directory.build_targets(TABLE_PATH))
        assert "mine" in written_path
        rows = read_hypothesis_rows(directory, TABLE_PATH, "mine.py:size")
        assert set(rows.score_bits) == {expected_score_bits}

    check_only_rerun(expected_score_bits=8)
    directory.edit_file("penalty.py", "1", "2")
    check_only_rerun(expected_score_bits=16)
    directory.edit_file("penalty.py", "2", "1 / 0")
    output = directory.run_command("snakemake", TABLE_PATH, expect_failure=True)
    assert "mine.py:size" in output
    assert "ZeroDivisionError" in output


def test_a_users_network_is_tracked_by_content(directory):
    directory.run_command(
        "mdlstudy", "export", "other", "--truth=0", "--sample-size=16", "--out=net"
    )
    directory.write_studies(mine=create_study_config(truths={"networks": ["net/truth.json"]}))
    directory.build_targets("results/tables/mine.csv")
    directory.edit_file("net/truth.json", '"A"', '"Z"')
    directory.build_targets("results/tables/mine.csv")
    assert "[Z]" in directory.read_text("results/tables/mine.csv")


@pytest.mark.parametrize(
    ("library_name", "expected_rules"),
    [("pillow", {"figure_fig2"}), ("pandas", {"summaries", "figure_fig2"})],
)
def test_an_upgrade_reruns_only_the_steps_that_load_it(directory, library_name, expected_rules):
    simulate_upgrade(directory, library_name)
    assert directory.plan_rules(FIGURE_PATH) == expected_rules


def test_swapping_the_values_of_two_settings_is_a_change(directory):
    override_exhaustive_study(directory, replicates=7, seed=2)
    assert "samples" in directory.plan_rules(TABLE_PATH)


def test_lost_metadata_rebuilds_everything(directory):
    shutil.rmtree(directory.path / ".snakemake")
    assert "truths" in directory.plan_rules(TABLE_PATH)


def test_results_do_not_depend_on_cores_batches_or_the_run(built_directory, tmp_path):
    batched_studies = {name: entry | {"batch_size": 4} for name, entry in STUDIES.items()}
    directory = RunDirectory.from_checkout(tmp_path, batched_studies)
    directory.build_targets(FIGURE_PATH, OTHER_TABLE_PATH, "--cores", "1")
    for path in (TABLE_PATH, OTHER_TABLE_PATH, *IMAGE_PATHS):
        assert directory.read_bytes(path) == built_directory.read_bytes(path)


def test_a_truncated_file_is_rebuilt(built_directory, directory):
    truncated_paths = {TABLE_PATH, OTHER_SAMPLES_PATH, OTHER_TRUTHS_PATH}
    for path in truncated_paths:
        (directory.path / path).write_bytes(directory.read_bytes(path)[:50])
    assert directory.build_targets(*sorted(truncated_paths)) == truncated_paths
    for path in truncated_paths:
        assert f"{path} was truncated" in directory.output
        assert directory.read_bytes(path) == built_directory.read_bytes(path)


def test_no_command_modifies_a_file_that_it_was_not_asked_to_build(directory):
    edited_table = directory.read_bytes(TABLE_PATH) + b"my note\n"
    (directory.path / TABLE_PATH).write_bytes(edited_table)
    with (directory.path / "config.yaml").open("a") as config_file:
        config_file.write("user: {begun: 2024-01-01}\n")  # a date cannot be serialized as JSON
    for flag in ("--list-rules", "--summary", "--dag=dot", "--report=report.html", "--dry-run"):
        assert directory.build_targets(FIGURE_PATH, flag) == set()
    assert directory.build_targets(OTHER_TRUTHS_PATH, "--forceall") == {OTHER_TRUTHS_PATH}
    assert directory.read_bytes(TABLE_PATH) == edited_table


def test_an_edit_that_keeps_the_size_stops_the_run_and_is_named(built_directory, directory):
    contents = {path: flip_bit(directory, path) for path in (TABLE_PATH, OTHER_SAMPLES_PATH)}
    output = directory.run_command(
        "snakemake", FIGURE_PATH, OTHER_TABLE_PATH, "--keep-going", expect_failure=True
    )
    for path, content in contents.items():
        assert f"{path} is damaged or edited" in output
        assert directory.read_bytes(path) == content
        (directory.path / path).unlink()
    directory.build_targets(SUMMARY_PATH, OTHER_TABLE_PATH)
    for path in (SUMMARY_PATH, OTHER_TABLE_PATH):
        assert directory.read_bytes(path) == built_directory.read_bytes(path)


def test_a_report_rejects_an_edited_table(directory):
    content = flip_bit(directory, SUMMARY_PATH)
    output = directory.run_command(
        "snakemake", SUMMARY_PATH, "--report=report.html", expect_failure=True
    )
    assert f"{SUMMARY_PATH} is damaged or edited" in output
    assert "Traceback" not in output
    assert directory.read_bytes(SUMMARY_PATH) == content
    assert not (directory.path / "report.html").exists()
