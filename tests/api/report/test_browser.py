"""The report in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

import mdlstudy

from support.reports import SCRIPT_NAME, create_special_rows

CHROMIUM = shutil.which("chromium")
CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-file-access-from-files",  # for the driver, which reads the report in a frame
    "--window-size=1300,900",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
TIMEOUT_SECONDS = 180

# The report's security policy allows no script but its own, so this one runs outside it.
DRIVER = """<!DOCTYPE html><meta charset="utf-8"><pre></pre>
<iframe src="report.html" width="1200" height="800"></iframe>
<script>
onload = () => {
  const page = frames[0].document;
  const findAll = (selector) => [...page.querySelectorAll(selector)];
  const getWidth = () => page.querySelector("#viewport svg").getBoundingClientRect().width;
  const click = (element) => element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  const state = { title: page.title, scriptCount: page.scripts.length };
  state.overflowingTexts = findAll(".node text").filter((text) => {
    const box = text.closest(".node").querySelector("rect").getBoundingClientRect();
    const { left, right } = text.getBoundingClientRect();
    return left < box.left || right > box.right;
  }).map((text) => text.textContent);
  state.overflowsPage = page.documentElement.scrollWidth > frames[0].innerWidth;
  const initialWidth = getWidth();
  click(page.getElementById("zoom-in"));
  state.zoomFactor = getWidth() / initialWidth;
  click(findAll(".node")[1].querySelector("text"));
  state.selectedName = page.querySelector("#selection bdi")?.textContent;
  state.relatedNames = findAll(".node.related > title").map((title) => title.textContent);
  click(page.querySelector("#viewport svg"));
  state.selectionCount = findAll(".selected, #selection article").length;
  document.querySelector("pre").textContent = JSON.stringify(state);
};
</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
def test_the_page_renders_zooms_and_selects_a_variable(tmp_path):
    result = mdlstudy.learn(create_special_rows(), criterion="hybrid")
    result.write_report(tmp_path / "report.html", title=SCRIPT_NAME)
    driver_path = tmp_path / "driver.html"
    driver_path.write_text(DRIVER)
    options = [f"--user-data-dir={tmp_path / 'profile'}", "--enable-logging=stderr", "--dump-dom"]
    process = subprocess.run(
        [CHROMIUM, *CHROMIUM_FLAGS, *options, driver_path.as_uri()],
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
        check=True,
    )
    assert ":CONSOLE" not in process.stderr  # an exception, invalid SVG or a blocked request
    state = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", process.stdout)[1]))
    name = result.network.names[1]
    children = [child for child, parents in result.parents.items() if name in parents]
    assert set(state.pop("relatedNames")) == {name, *result.parents[name], *children}
    assert state == {
        "title": SCRIPT_NAME,
        "scriptCount": 1,
        "overflowingTexts": [],
        "overflowsPage": False,
        "zoomFactor": pytest.approx(1.4, abs=0.01),
        "selectedName": name,
        "selectionCount": 0,
    }
