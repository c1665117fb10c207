"""Each page's code, run as a reader would, and the worked studies at a small size."""

import os
import re
import shutil
import sys
from pathlib import Path

import cantera
import eider
import pytest
import tomllib

from support import ROOT, SOD, call

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
# `make installs` runs the blocks that build, and `make test` those that need MPI.
ELSEWHERE = re.compile(r"^(make|cargo|cc|pip|mpirun) ", re.MULTILINE)
# A part of a case takes the place of these tables.
CASE = {
    "mesh": {"cells": [4, 4], "upper": 1},
    "initial": {"p": 1e5, "T": 300},
    "boundary": [{"on": "*", "type": "slip"}],
    "time": {"steps": 1},
}


def name_of(page):
    return str(page.relative_to(ROOT))


def make_what_pages_assume():
    shutil.copy(SOD, "case.toml")
    shutil.copy(Path(cantera.__file__).with_name("data") / "gri30.yaml", ".")
    eider.run(SOD)
    eider.run(CASE, output="out/coarse")
    Path("wing.geo").write_text('SetFactory("OpenCASCADE"); Disk(1) = {0, 0, 0, 1};\n')
    call("gmsh", "-2", "wing.geo")


@pytest.mark.parametrize("page", [page for page in PAGES if "```" in page.read_text()], ids=name_of)
def test_a_page_can_be_followed(page):
    make_what_pages_assume()
    parts, program = page.read_text().split("```"), ""
    for prose, block in zip(parts[::2], parts[1::2]):
        language, code = block.split("\n", 1)
        if name := re.search(r"Save this as `(.+)`:\s*$", prose):
            Path(name[1]).write_text(code)
        elif language == "sh":
            call("bash", "-n" if ELSEWHERE.search(code) else "-e", "-c", code)
        elif language == "python":
            program += code
        elif language == "toml":
            tables = tomllib.loads(code)
            whole = tables if {"mesh", "time"} <= tables.keys() else CASE | tables
            eider.Simulation(whole).advance(steps=1)
        else:
            # Rust's own tests run that, and the rest is output.
            assert language in ("rust", ""), language
    call(sys.executable, "-c", program)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = Path(os.path.normpath(page.parent / target)) if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            anchors = [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
            assert anchor in anchors, f"{target}#{anchor}"
    assert not re.search(r"pip install eider(?![-_])", page.read_text())


@pytest.mark.parametrize(
    "words",
    [
        "polar --degrees 0 10 --cells 168 48",
        "ignition --kelvins 1200 1400 --cells 200",
        "convergence --cells 16 32",
    ],
)
def test_a_study_meets_its_reference(words):
    name, *options = words.split()
    call(sys.executable, ROOT / f"examples/python/{name}.py", *options)
    assert Path(f"{name}.png").exists()
