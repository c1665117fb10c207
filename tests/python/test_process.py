"""Eider shares a process with threads, signals, notebooks and other libraries."""

import itertools
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import eider
import nbclient
import nbformat
import pytest

from support import ENDLESS, SOD, call

USES = {
    "eider": "import eider; hash = eider.run('cases/sod.toml', overwrite=True).summary['state_hash']",
    "h5py": "import h5py; h5py.File('own.h5', 'w').close()",
    "cantera": "import cantera; cantera.SolutionArray(cantera.Solution('h2o2.yaml'), 2).save('gas.h5', 'a', overwrite=True)",
    "vtk": "from vtkmodules.vtkIOHDF import vtkHDFReader; reader = vtkHDFReader()",
}
AFTERWARDS = """
path = "out/sod/snapshots/solution-000000.vtkhdf"
reader.SetFileName(path)
reader.Update()
by_vtk = reader.GetOutput().GetCellData().GetArray("rho").GetValue(150)
assert by_vtk == h5py.File(path)["VTKHDF/CellData/rho"][150] == eider.open("out/sod").field("rho")[150]
assert eider.run("cases/sod.toml").summary["state_hash"] == hash
"""


@pytest.mark.parametrize("order", list(itertools.permutations(USES)), ids="-".join)
def test_other_users_of_hdf5_may_come_in_any_order(order):
    call(sys.executable, "-c", "\n".join([*(USES[name] for name in order), AFTERWARDS]))


def test_the_module_needs_no_library_but_the_systems_own():
    needed = call("ldd", eider._native.__file__).stdout
    assert not any(name in needed for name in ("hdf5", "mpi", "cuda", "libz", "python")), needed


def test_the_command_makes_runs_and_draws_an_example_without_numpy():
    for words in ["new sod", "run sod.toml", "plot out/sod"]:
        imports = call(sys.executable, "-X", "importtime", "-m", "eider", *words.split()).stderr
        assert "numpy" not in imports
    assert Path("out/sod/rho.png").read_bytes().startswith(b"\x89PNG")


def test_ctrl_c_leaves_a_checkpoint_and_a_simulation_that_goes_on():
    def interrupt(progress):
        if progress.step > 0:
            os.kill(os.getpid(), signal.SIGINT)

    simulation = eider.Simulation(SOD, set=ENDLESS, output="stopped")
    with pytest.raises(KeyboardInterrupt):
        simulation.advance(progress=interrupt)
    summary = eider.open("stopped").summary
    assert (summary["status"], summary["steps"]) == ("stopped", simulation.steps)
    assert list(Path("stopped/checkpoints").iterdir())
    simulation.advance(steps=2)
    unbroken = eider.Simulation(SOD, set=ENDLESS)
    unbroken.advance(steps=simulation.steps)
    assert simulation.state_hash == unbroken.state_hash


SWEEP = f"""
import eider, os, signal, sys
from concurrent.futures import ThreadPoolExecutor

number, threads = map(int, sys.argv[1:])
going = set()

def run(name):
    def watch(progress):
        if progress.step > 0 and name not in going:
            going.add(name)
            if len(going) == max(threads, 1):
                os.kill(os.getpid(), number)

    eider.run({SOD!r}, set={ENDLESS!r}, output=name, threads=1, progress=watch)

if threads:
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(run, "ab"))
else:
    run("a")
"""


@pytest.mark.parametrize(
    ("ending", "threads"), [(signal.SIGINT, 2), (signal.SIGTERM, 2), (signal.SIGTERM, 0)]
)
def test_a_signal_ends_a_program_once_each_of_its_runs_has_a_checkpoint(ending, threads):
    command = [sys.executable, "-c", SWEEP, f"{ending:d}", f"{threads}"]
    process = subprocess.run(command, check=False, capture_output=True, text=True, timeout=120)
    assert process.returncode == -ending, process.stderr
    for name in "ab"[: max(threads, 1)]:
        assert eider.open(name).summary["status"] == "stopped"
        assert list(Path(name, "checkpoints").iterdir())


def test_a_run_keeps_a_programs_own_handlers_and_leaves_none():
    script = f"""
import eider, os, signal
heard = []
signal.signal(signal.SIGUSR1, lambda *_: heard.append(1))
result = eider.run({SOD!r}, progress=lambda _: os.kill(os.getpid(), signal.SIGUSR1))
print(result.summary["status"], bool(heard), flush=True)
os.kill(os.getpid(), signal.SIGTERM)
"""
    process = subprocess.run(
        [sys.executable, "-c", script], check=False, capture_output=True, text=True
    )
    assert (process.stdout, process.returncode) == ("done True\n", -signal.SIGTERM)


def test_ctrl_c_stops_the_command_with_a_checkpoint():
    command = ["eider", "run", SOD, "--set", "time.end=1e6"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    ) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "--restart latest" in process.stderr.read() and process.wait() == 3


def test_other_threads_run_while_it_steps():
    """The run can end only if this thread gets the GIL."""
    simulation, heard, has_woken = eider.Simulation(SOD, set=ENDLESS), [], False

    def watch(progress):
        heard.append(progress)
        if has_woken:
            raise InterruptedError

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(simulation.advance, progress=watch)
        while len(heard) < 3:
            time.sleep(0.01)
        has_woken = True
        assert isinstance(running.exception(), InterruptedError)
    assert simulation.steps >= heard[-1].step > 0


def swept(cells):
    return eider.run(SOD, set={"mesh.cells": [cells]}, output=f"out/{cells}", threads=2)


def test_a_sweep_may_use_threads_or_forked_processes():
    sizes = [50, 60, 70]
    expected = [swept(cells).summary["state_hash"] for cells in sizes]
    forked = ProcessPoolExecutor(2, multiprocessing.get_context("fork"))
    for pool in (forked, ThreadPoolExecutor(3)):
        with pool:
            assert [result.summary["state_hash"] for result in pool.map(swept, sizes)] == expected


def test_a_fork_reads_results_and_is_refused_a_simulation():
    result, simulation = eider.run(SOD), eider.Simulation(SOD)
    density = result.field("rho")

    def child():
        assert (result.field("rho") == density).all()
        with pytest.raises(eider.CaseError, match="forked"):
            simulation.advance(steps=1)

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(30)
    assert process.exitcode == 0


def test_results_hold_no_threads():
    eider.run(SOD).field("rho")
    before = len(os.listdir("/proc/self/task"))
    results = [eider.open("out/sod") for _ in range(20)]
    assert all(len(result.field("rho")) == 200 for result in results)
    assert len(os.listdir("/proc/self/task")) <= before


def test_a_notebook_shows_progress_in_one_line():
    source = f"import eider\neider.run({SOD!r}, set={ENDLESS | {'time.wall_limit': 2}});"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    nbclient.execute(notebook)
    (shown,) = [
        output for output in notebook.cells[0].outputs if output.output_type == "display_data"
    ]
    assert f"step {eider.open('out/sod').summary['steps']}, t = " in shown.data["text/plain"]
