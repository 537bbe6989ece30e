"""The command `mdlstudy ngram`."""

import json

import pytest
from click.testing import CliRunner

from mdlstudy import InputError, ngram
from mdlstudy.cli.main import app


@pytest.fixture
def text_path(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text("Où est le café? Le café est là.\n\nМир 你好", "utf-8")
    return path


def run_command(*arguments):
    return CliRunner().invoke(app, ["ngram", *map(str, arguments)], catch_exceptions=False).stdout


def test_json_has_the_lengths_of_the_slides(text_path):
    result = json.loads(run_command(text_path, "--max-order", 2, "--json"))
    assert (result["symbols"], result["events"], result["selected"]) == (9, 13, 1)
    assert [order["model_bits"] for order in result["orders"]] == [9 * 4, 81 * 12]


def test_every_option_reaches_the_function(text_path):
    options = {"unit": "char", "code": "sparse", "vocabulary": 4, "held_out": 0.6, "seed": 3}
    options["sentences"] = "lines"
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    result = json.loads(run_command(text_path, *flags, "--json"))
    assert result == ngram(text_path, **options).to_dict()


def test_output_names_the_selected_order(text_path):
    text_path.write_text("a b c d. " * 500)
    assert "The dense code picks order 2" in run_command(text_path)


def test_model_is_compressed_only_on_request(text_path):
    text_path.write_text("a b c d. " * 500)
    output = run_command(text_path, "--code=compressed")
    assert "The compressed code picks order 2 (dense 2," in output
    compressed_result = ngram(text_path, code="compressed")
    default_result = ngram(text_path)
    json_result = json.loads(run_command(text_path, "--code=compressed", "--json"))
    assert json_result == compressed_result.to_dict()
    assert "compressed" not in default_result.lengths
    expected_lengths = default_result.lengths | {"compressed": compressed_result.orders}
    assert compressed_result.lengths == expected_lengths


def test_single_sentence_is_coded_but_not_evaluated(text_path, capsys):
    text_path.write_text("alone")
    # Not through `run_command`, which mixes the two streams under click 8.1.
    app(["ngram", str(text_path), "--json"], standalone_mode=False)
    stdout, stderr = capsys.readouterr()
    assert json.loads(stdout)["predicts_best"] is None
    assert "one sentence" in stderr
    assert "picks order 1" in run_command(text_path)


def test_output_names_the_delimiter_of_each_file(text_path):
    lines_path = text_path.with_name("lines.txt")
    lines_path.write_text("a b\nb c d\na\n")
    assert "Sentences end at line breaks" in run_command(lines_path)
    assert f"In {text_path}, sentences end at punctuation" in run_command(lines_path, text_path)
    result = json.loads(run_command(lines_path, text_path, "--json"))
    assert (result["split_by"], result["sentences"]) == (["lines", "punctuation"], 6)


def test_pruned_model_is_printed_and_written(text_path):
    text_path.write_text("a b c d. b a c. " * 200)
    model_path = text_path.with_name("model.arpa")
    pruned = ngram(text_path, prune=True, test=text_path).pruned
    output = run_command(text_path, "--prune", "--test", text_path, "--out", model_path)
    assert f"Pruning keeps {pruned.ngram_count} n-grams up to order 3" in output
    assert f"{pruned.held_out_bits:.3f} held-out bits/event" in output
    assert model_path.read_text().count("\t") > pruned.ngram_count


def test_model_file_is_replaced_only_with_force(text_path):
    model_path = text_path.with_name("model.arpa")
    model_path.write_text("earlier")
    with pytest.raises(InputError, match="--force"):
        run_command(text_path, "--out", model_path)
    run_command(text_path, "--out", model_path, "--force")
    assert model_path.read_text().startswith("\\data\\")
