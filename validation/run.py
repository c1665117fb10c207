"""Runs validation studies, and writes their figures and pictures into docs/validation.md."""

import argparse
import importlib
import os
import shutil
import sys
import time
from pathlib import Path

from report import ROOT, pack, publish
from runner import RunFailed, Runner

STUDIES = sorted(path.stem for path in (ROOT / "validation" / "studies").glob("*.py"))


def parse_arguments():
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"any of {', '.join(STUDIES)} [default: all]")
    add("--eider", metavar="PATH", default=ROOT / "target/release/eider", help="the solver")
    add("--device", choices=["auto", "cpu", "gpu"], default="auto")
    add("--work", metavar="DIR", type=Path, default=ROOT / "out/validation", help="for the runs")
    add("--jobs", metavar="N", type=int, default=len(os.sched_getaffinity(0)), help="runs at once")
    add("--memory", metavar="GB", type=float, default=min(memory / 2, 40), help="for all of them")
    add("--pack", metavar="FILE", type=Path, help="also put the changed docs in this tar file")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in STUDIES:
            parser.error(f"there is no study {name}: choose from {', '.join(STUDIES)}")
    if not shutil.which(arguments.eider):
        parser.error(f"cannot run {arguments.eider}: build it, or name another with --eider")
    return arguments


def main():
    arguments = parse_arguments()
    changed, misses = set(), []
    for name in arguments.names or STUDIES:
        work, start = arguments.work / name, time.monotonic()
        runner = Runner(arguments.eider, arguments.device, work, arguments.jobs, arguments.memory)
        try:
            report = importlib.import_module(f"studies.{name}").study(runner)
        except RunFailed as failure:
            misses.append(f"{name}: {failure}")
            continue
        print(f"{name}, in {time.monotonic() - start:.0f} s:\n{report.table()}\n", flush=True)
        misses += [f"{name}: {miss}" for miss in report.misses]
        changed |= publish(name, report, runner.device_name)
        # After each study, so that a time limit loses only the one that it interrupts.
        if arguments.pack:
            pack(changed, arguments.pack)
    for miss in misses:
        print(f"missed: {miss}", file=sys.stderr)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
