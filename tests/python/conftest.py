"""These test the installed wheel. Each runs in an empty folder, beside a link to the examples."""

import os
import signal
import sys

import pytest

from support import ROOT

# A shell's background job starts with Ctrl-C ignored, and so would each process that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")
    (tmp_path / "cases").symlink_to(ROOT / "cases")
    return tmp_path
