"""The environment in which the steps run."""

from pathlib import Path

import yaml

from mdlstudy.study.planning.environment import write_conda_environment

from support.run_directory import REPOSITORY_ROOT


def test_the_conda_environment_has_every_pin_but_those_for_development(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    environment = yaml.safe_load(Path(write_conda_environment()).read_text())
    pins = environment["dependencies"][-1]["pip"]
    requirements = (REPOSITORY_ROOT / "envs/requirements.txt").read_text()
    first_section = requirements.split("\n#")[0]
    assert pins == first_section.splitlines()[1:]
    library_names = {pin.partition("=")[0] for pin in pins}
    assert {"numba", "lazy-loader"} <= library_names
    assert "ruff" not in library_names
