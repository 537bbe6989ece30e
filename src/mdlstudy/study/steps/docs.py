"""The step that assembles the two pages of findings with their images, and updates the README."""

import re
import shutil
from pathlib import Path

from mdlstudy._runtime.atomic import write_atomically
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step

_NOTICE = "<!-- Written by `snakemake docs` from workflow/findings/. Do not edit. -->\n"
_README_PATH = Path("README.md")
_README_SUMMARY = re.compile(
    r"(?P<start><!-- findings:.*?-->\n).*?(?P<end><!-- end of findings -->)", re.DOTALL
)
_CONCLUSION_HEADING = re.compile(r"^### ", re.MULTILINE)  # the short page has only one level
_IMAGE_LINK = re.compile(r"!\[(?P<description>.*?)\]\((?P<path>.*?)\)")
_PNG_WIDTH_BYTES = slice(16, 20)
_IMAGE_SCALE = 0.57  # Markdown shows an image at full size, which is too wide for a column


def main(
    headline_paths: list[Path],
    findings_section_paths: list[Path],
    results_section_paths: list[Path],
    figure_paths: list[Path],
    findings_path: OutputPath,
    results_path: OutputPath,
    image_paths: list[OutputPath],
) -> None:
    """Join the sections of each page, and copy `figure_paths` to `image_paths`."""
    findings = _CONCLUSION_HEADING.sub("## ", _join_sections(findings_section_paths))
    findings_path.write_text(findings, "utf-8")
    results_path.write_text(_join_sections(results_section_paths), "utf-8")
    for figure_path, image_path in zip(figure_paths, image_paths, strict=True):
        shutil.copyfile(figure_path, image_path)
    _update_readme("".join(path.read_text("utf-8") for path in headline_paths))


def _join_sections(paths: list[Path]) -> str:
    return _IMAGE_LINK.sub(_format_image_tag, _NOTICE + "\n".join(map(_read_section, paths)))


def _read_section(path: Path) -> str:
    return path.read_text("utf-8").strip() + "\n"


def _format_image_tag(link: re.Match[str]) -> str:
    pixel_width = int.from_bytes(Path(link["path"]).read_bytes()[_PNG_WIDTH_BYTES])
    display_width = round(pixel_width * _IMAGE_SCALE)
    return f'<img src="{link["path"]}" alt="{link["description"]}" width="{display_width}">'


def _update_readme(summary: str) -> None:
    """Edit the README in place. If it were an output, Snakemake would delete it first."""
    text = _README_PATH.read_text("utf-8")
    text = _README_SUMMARY.sub(lambda match: match["start"] + summary + match["end"], text)
    with write_atomically(_README_PATH) as temporary_path:
        temporary_path.write_text(text, "utf-8")


if __name__ == "__main__":
    run_step(main)
