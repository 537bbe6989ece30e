"""The truth and the sample behind a row of a study's table, drawn again from the config's seed."""

import json
from pathlib import Path
from typing import Any

import yaml

from mdlstudy._runtime.errors import InputError, create_unknown_name_error
from mdlstudy._runtime.messages import format_message
from mdlstudy._runtime.user_files import write_user_file
from mdlstudy.data.dataset import Dataset
from mdlstudy.evaluation.samples import SampleSource
from mdlstudy.io.networks.files import write_network
from mdlstudy.io.tables.csv_writer import format_state_blocks
from mdlstudy.model.network import Network
from mdlstudy.simulate.corruption import Corruption
from mdlstudy.simulate.samples import TruthLabel
from mdlstudy.simulate.truths import TrueNetwork, read_true_network
from mdlstudy.study.config.loading import load_studies
from mdlstudy.study.config.messages import format_config_key
from mdlstudy.study.config.study import Study

_DEFAULT_CONFIG_PATH = Path("config.yaml")


def export_row(
    study_name: str,
    truth_label: str,
    sample_size: int,
    replicate: int,
    output_directory: Path,
    config_paths: list[Path],
) -> list[Path]:
    """Write truth.json and sample.csv to `output_directory`, and return their paths.

    The files in `config_paths` update config.yaml, as they do in Snakemake.
    """
    study = _load_study(study_name, config_paths)
    _check_sample_exists(study, sample_size, replicate)
    label, network = _load_truth(study, truth_label)
    truth_path = output_directory / "truth.json"
    sample_path = output_directory / "sample.csv"
    for path in (truth_path, sample_path):
        if path.exists():
            raise InputError(f"{path} exists: delete it, or choose another output directory")

    corruption = Corruption(**study.corruption or {})
    source = SampleSource([(label, network)], sample_size, [replicate], corruption)
    (case,) = source.generate_cases(study.seed)
    output_directory.mkdir(parents=True, exist_ok=True)
    with write_user_file(sample_path, overwrite=False) as temporary_path:
        _write_sample(case.training, temporary_path)
        _write_truth(network, truth_path)  # in the block, so that a failure leaves neither file
    return [truth_path, sample_path]


def _write_sample(sample: Dataset, path: Path) -> None:
    if sample.numeric_columns:
        sample.to_frame().to_csv(path, index=False, lineterminator="\n")
        return
    blocks = format_state_blocks(sample.schema.names, sample.schema.states, [sample.codes])
    path.write_bytes(b"".join(csv_bytes for csv_bytes, _ in blocks))


def _write_truth(network: TrueNetwork, path: Path) -> None:
    if isinstance(network, Network):
        write_network(network, path, overwrite=False)
        return
    with write_user_file(path, overwrite=False) as temporary_path:
        temporary_path.write_text(json.dumps(network.to_document()), "utf-8")


def _load_study(study_name: str, config_paths: list[Path]) -> Study:
    if _DEFAULT_CONFIG_PATH.exists() or not config_paths:
        config_paths = [_DEFAULT_CONFIG_PATH, *config_paths]
    try:
        studies = load_studies(_merge_configs(config_paths))
    except InputError as error:  # its options are keys of the config, and not flags of the command
        raise type(error)(format_message(error.message, format_config_key)) from None
    if study_name not in studies:
        raise create_unknown_name_error("study", study_name, studies)
    return studies[study_name]


def _merge_configs(config_paths: list[Path]) -> dict[str, Any]:
    from snakemake.utils import update_config

    merged_config: dict[str, Any] = {}
    for path in config_paths:
        try:
            config = yaml.safe_load(path.read_bytes())
        except yaml.YAMLError as error:
            raise InputError(f"{path} is not valid YAML: {error}") from None
        if not isinstance(config, dict):
            raise InputError(f"{path} must hold keys and values, like config.yaml")
        update_config(merged_config, config)
    return merged_config


def _check_sample_exists(study: Study, sample_size: int, replicate: int) -> None:
    if study.inputs.tables:
        raise InputError(f"study {study.name} reads real tables, and has no truths")
    if study.sweep:
        raise InputError(
            f"study {study.name} is a sweep: name a point, such as {study.sweep[0].name}"
        )
    if sample_size not in study.sample_sizes:
        raise InputError(
            f"study {study.name} has the sample sizes {study.sample_sizes}, not {sample_size}"
        )
    if not 0 <= replicate < study.replicate_count:
        raise InputError(
            f"study {study.name} has replicates 0 to {study.replicate_count - 1}, not {replicate}"
        )


def _load_truth(study: Study, truth_label: str) -> tuple[TruthLabel, TrueNetwork]:
    inputs = study.inputs
    if not inputs.random_truths:
        if truth_label not in inputs.networks:
            kind = f"truth of study {study.name}"
            raise create_unknown_name_error(kind, truth_label, inputs.networks)
        return truth_label, read_true_network(truth_label)
    if not (truth_label.isdecimal() and int(truth_label) < inputs.count):
        raise InputError(
            f"study {study.name} has truths 0 to {inputs.count - 1}, not {truth_label!r}"
        )
    truth_index = int(truth_label)
    return truth_index, inputs.random_truths.generate_truth(truth_index, study.seed)
