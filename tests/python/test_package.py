"""The package gives the command's bits and messages."""

import json
import pickle
from fractions import Fraction
from pathlib import Path

import eider
import numpy as np
import pytest

from support import SOD, call

BOX = {
    "mesh": {"cells": np.array([6, 5]), "upper": np.float64(1), "shape": "mixed", "jitter": 0.2},
    "initial": {"rho": "1 + x*y", "p": 1, "velocity": (0.1, 0)},
    "boundary": [{"on": "*", "type": "slip"}],
    "time": {"steps": 4},
    "output": {"surfaces": ["x_min"], "every": 0.01},
}


@pytest.mark.parametrize("name", ["sod", "flame", "orszag_tang", "flat_plate"])
@pytest.mark.filterwarnings("ignore::eider.RunWarning")
def test_a_run_has_the_commands_bits(name):
    case = f"cases/{name}.toml"
    result = eider.run(case, set={"time.steps": 3})
    status = 0 if result.summary["status"] == "done" else 1
    call("eider", "run", case, "--set", "time.steps=3", "--output", "command", status=status)
    assert result.folder == Path("out", name).absolute()
    assert result.summary["state_hash"] == eider.open("command").summary["state_hash"]
    assert (result.folder / "history.csv").read_text() == Path("command/history.csv").read_text()


@pytest.mark.parametrize(
    ("key", "value", "kind", "status"),
    [
        ("mesh.cels", 3, eider.CaseError, 2),
        ("initial.p", "x - 0.5", eider.CaseError, 2),
        ("time.cfl", 9, eider.RunError, 1),
    ],
)
def test_an_error_has_the_commands_message(key, value, kind, status):
    with pytest.raises(kind) as caught:
        eider.run(SOD, set={key: value})
    printed = call("eider", "run", SOD, "--set", f"{key}={json.dumps(value)}", status=status).stderr
    assert str(caught.value).startswith("error: ") and str(caught.value) in printed
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), kind)


def test_a_shock_tube_has_its_exact_plateau():
    result = eider.run(SOD, set={"mesh.cells": [400], "output.every": 0.1})
    x = result.centres[:, 0]
    np.testing.assert_allclose(x, (np.arange(400) + 0.5) / 400)
    np.testing.assert_allclose(result.field("p")[(x > 0.55) & (x < 0.8)], 0.30313, atol=1e-3)
    np.testing.assert_allclose(result.field("rho", snapshot=0), np.where(x < 0.5, 1, 0.125))
    assert list(result.times) == [0, 0.1, 0.2] and result.field("velocity").shape == (400, 3)


def test_a_dict_is_a_case_and_its_output_is_its_state():
    result, simulation = eider.run(BOX), eider.Simulation(BOX)
    assert not simulation.advance(steps=3) and simulation.advance(steps=3)
    assert (simulation.steps, simulation.state_hash) == (4, result.summary["state_hash"])
    np.testing.assert_allclose(result.centres, simulation.centres, atol=1e-14)
    for name in result.field_names:
        np.testing.assert_array_equal(result.field(name), simulation.field(name))
    assert simulation.monitors["mass"] == result.history["mass"][-1]
    assert len(pickle.loads(pickle.dumps(result)).surface("x_min")["p"]) == 5


def test_a_users_text_stays_text():
    name = 'a "b"\\ é\n😀 = 1'
    with pytest.raises(eider.CaseError, match="has no open boundary") as caught:
        eider.Simulation(BOX | {"boundary": [{"on": name, "type": "slip"}]})
    assert name in str(caught.value)


def test_an_adaptive_run_has_other_cells_in_each_snapshot():
    changes = {"mesh.cells": [64], "refine.levels": 3, "output.every": 0.05}
    result, simulation = (
        eider.run("cases/brio_wu.toml", set=changes),
        eider.Simulation("cases/brio_wu.toml", set=changes),
    )
    assert len(result.centres_at(0)) == len(result.field("B", 0)) == simulation.cells
    simulation.advance()
    assert simulation.cells == len(result.centres) > len(result.centres_at(0))
    np.testing.assert_allclose(result.centres, simulation.centres, atol=1e-14)
    np.testing.assert_array_equal(result.field("level"), simulation.field("level"))


def test_fields_go_in_and_out_and_nothing_is_written(folder):
    simulation = eider.Simulation("cases/wave.toml", set={"mesh.cells": [8, 8]})
    wind = np.asfortranarray(np.tile([3, 1, 0], (64, 1)))
    simulation.set_field("rho", [2] * 64)
    simulation.set_field("velocity", wind)
    simulation.advance(time=0.1)
    assert simulation.time == 0.1 and simulation.converged is None
    np.testing.assert_allclose(simulation.field("velocity"), wind, atol=1e-12)
    assert [path.name for path in folder.iterdir()] == ["cases"]


@pytest.mark.parametrize(
    ("action", "phrase"),
    [
        (lambda own: own.field("density"), "no field"),
        (lambda own: own.set_field("rho", -np.ones(200)), "not physical"),
        (lambda own: own.set_field("velocity", np.zeros((3, 200))), "a row for each cell"),
        (lambda own: own.set_field("velocity", np.zeros((200, 4))), "3 components"),
        (lambda own: own.set_field("velocity", []), "a row for each cell"),
        (lambda own: own.set_field("rho", "1 + x"), "not numbers"),
        (lambda own: own.advance(steps=1, time=1), "both"),
        (lambda own: own.set_field("rho", np.ma.masked_less(own.field("rho"), 1)), "not physical"),
        (lambda own: own.advance(steps=-1), "steps cannot be"),
        (lambda own: own.advance(steps=2.5), "steps cannot be"),
        (lambda own: own.save(), "no output folder"),
        (lambda _: eider.run(None), "case cannot be None"),
        (lambda _: eider.run(SOD, restart=True), 'give "latest"'),
        (lambda _: eider.run(SOD, set=["time.end=1"]), "give a dict"),
        (lambda _: eider.run(SOD, set={"initial.p": np.sin}), "give an expression"),
        (lambda _: eider.run(SOD).field("rho", 0.1), "its place in `times`"),
        (lambda own: own.advance(time=float("nan")), "cannot go to"),
        (lambda _: eider.Simulation(SOD, device="tpu"), "auto, cpu or gpu"),
        (lambda _: eider.Simulation(SOD, threads=0), "threads cannot be"),
        (lambda _: eider.Simulation(SOD, set={"time.end": None}), "time.end cannot be None"),
        (lambda _: eider.run("missing.toml"), "cannot read the case file"),
        (lambda _: eider.open("cases"), "cannot read summary.json"),
        (lambda _: eider.run(SOD).field("rho", 1), "no snapshot 1"),
        (lambda _: eider.run(SOD).field("mach"), "output.fields"),
        (lambda _: eider.run(SOD).surface("wall"), 'surfaces = \\["wall"\\]'),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(action, phrase):
    simulation = eider.Simulation(SOD)
    before = simulation.state_hash
    with pytest.raises(eider.CaseError, match=phrase):
        action(simulation)
    assert simulation.state_hash == before


def test_a_wall_limit_warns_and_a_restart_goes_on():
    with pytest.warns(eider.RunWarning, match="wall_limit") as caught:
        assert eider.run(SOD, set={"time.wall_limit": 1e-9}).summary["status"] == "stopped"
    assert caught[0].filename == __file__
    resumed = eider.run(SOD, restart="latest")
    assert resumed.summary["state_hash"] == eider.run(SOD, output="whole").summary["state_hash"]


def test_a_closed_simulation_frees_its_folder():
    with eider.Simulation(SOD, output="out/sod") as simulation:
        simulation.advance(steps=2)
        simulation.save()
    assert eider.open("out/sod").summary["steps"] == 2
    assert eider.run(SOD, restart="latest").summary["status"] == "done"
    with pytest.raises(eider.CaseError, match="closed"):
        simulation.advance()


def test_closing_saves_what_the_folder_lacks():
    with eider.Simulation(SOD, output="paused") as simulation:
        simulation.advance(steps=2)
        density = simulation.field("rho")
    simulation.close()
    np.testing.assert_array_equal(eider.open("paused").field("rho"), density)
    for does_advance in (False, True):
        with eider.Simulation(SOD, output="changed") as simulation:
            simulation.advance()
            simulation.set_field("rho", 2)
            if does_advance:
                simulation.advance()
        assert set(eider.open("changed").field("rho")) == {2}


@pytest.mark.parametrize("speed", [2, np.linspace(1, 2, 200)])
def test_a_velocity_of_one_component_is_along_x(speed):
    simulation = eider.Simulation(SOD)
    simulation.set_field("velocity", speed)
    expected = np.outer(np.broadcast_to(speed, 200), [1, 0, 0])
    np.testing.assert_allclose(simulation.field("velocity"), expected, rtol=1e-14)


def test_times_that_differ_by_round_off_are_one():
    for times in [(0.15, 0.1 + 0.05), (0.1 + 0.05, 0.15)]:
        simulation = eider.Simulation(SOD)
        simulation.advance(time=times[0])
        steps = simulation.steps
        simulation.advance(time=times[1])
        assert (simulation.steps, simulation.time) == (steps, times[0])
    assert simulation.advance(time=np.cumsum([0.02] * 10)[-1]) and simulation.time == 0.2


def test_closing_leaves_a_failure_on_record():
    with eider.Simulation(SOD, set={"time.cfl": 9}, output="failed") as simulation:
        simulation.set_field("velocity", [0.1])
        with pytest.raises(eider.RunError):
            simulation.advance()
    assert eider.open("failed").summary["status"] == "failed"


def test_results_stay_with_their_runs_in_one_folder():
    sizes = [20, 30, 40]
    results = [eider.run(SOD, set={"mesh.cells": [cells]}) for cells in sizes]
    assert [len(result.field("rho")) for result in results] == sizes
    assert all(result.history["step"][-1] == result.summary["steps"] for result in results)
    assert [result.folder.name for result in results] == ["previous-1", "previous-2", "sod"]
    assert len(eider.run(SOD, overwrite=True).field("rho")) == 200
    with pytest.raises(eider.CaseError, match="no longer holds"):
        results[-1].field("rho")


def test_a_result_outlives_a_restart_to_other_conditions():
    case, coarse = "cases/flat_plate.toml", {"mesh.cells": [17, 12]}
    first = eider.run(case, set=coarse)
    friction = first.surface("y_min")["cf_x"]
    eider.run(case, set=coarse | {"gas.prandtl": 0.9}, restart="latest")
    np.testing.assert_array_equal(first.surface("y_min")["cf_x"], friction)


def test_a_result_keeps_its_count_of_snapshots_through_a_restart():
    first = eider.run(SOD, set={"output.every": 0.05, "time.end": 0.1})
    eider.run(SOD, set={"output.every": 0.05}, restart="latest")
    assert list(first.times) == [0, 0.05, 0.1]


@pytest.mark.parametrize("name", ["summary.json", "solution.vtkhdf.series"])
def test_a_damaged_file_is_named(name):
    (eider.run(SOD).folder / name).write_text("{")
    with pytest.raises(eider.CaseError, match=f"{name} is not as a run writes it"):
        eider.open("out/sod").field("rho")


def test_a_mistake_in_a_dict_is_found_by_its_keys():
    walls = [{"on": "x_min", "type": "slip"}, {"on": "*", "type": "slp"}]
    with pytest.raises(eider.CaseError) as caught:
        eider.Simulation(BOX | {"boundary": walls})
    assert '--> case["boundary"][1]["type"]\n' in str(caught.value)


def test_values_may_be_written_as_python_has_them(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    changes = {"time.end": Fraction(1, 10), "output.fields": {"p": "Pa"}.keys()}
    result = eider.run("~/" + SOD, set=changes, output="~/own", threads=1.0, overwrite=1)
    assert (result.folder, result.field_names) == (folder / "own", ["p"])
    simulation = eider.Simulation(BOX)
    simulation.advance(steps=2e0)
    simulation.set_field("p", 3)
    for wind in ([1, 2], simulation.centres[:, :2]):
        simulation.set_field("velocity", wind)
        np.testing.assert_allclose(simulation.field("velocity")[:, :2] - wind, 0, atol=1e-14)
    np.testing.assert_allclose(simulation.field("p"), 3)


def test_a_progress_function_is_not_given_a_later_state():
    simulation = eider.Simulation(SOD)
    with pytest.raises(eider.CaseError, match="in a loop"):
        simulation.advance(progress=lambda _: simulation.field("rho"))
    assert simulation.advance()


def test_xarray_has_the_axes_of_a_stretched_box():
    pytest.importorskip("xarray")
    mesh = {"cells": [4, 1, 3], "upper": 1, "map": ["x^2", "y", "z"]}
    changes = {"mesh": mesh, "scheme.reconstruction": "muscl", "output.average": {}}
    result = eider.run(BOX, set=changes | {"initial.rho": "1 + x + 10*z"})
    data = result.to_xarray(0)
    assert data.velocity.dims == ("z", "x", "component") and data.time == 0
    assert data.reynolds_stress.sel(pair="xz").shape == (3, 4)
    assert abs(data.rho - (1 + data.x + 10 * data.z)).max() < 1e-12
    with pytest.raises(eider.CaseError, match="to_pyvista"):
        eider.run(BOX).to_xarray()


@pytest.mark.parametrize(
    ("case", "changes"),
    [
        (BOX, {}),
        ("cases/brio_wu.toml", {"mesh.cells": [64], "refine.levels": 2, "time.steps": 1}),
    ],
)
def test_pyvista_has_any_mesh(case, changes):
    pytest.importorskip("pyvista")
    result = eider.run(case, set=changes)
    grid = result.to_pyvista()
    np.testing.assert_array_equal(grid.cell_data["rho"], result.field("rho"))
    np.testing.assert_allclose(grid.cell_centers().points[:, 0], result.centres[:, 0], atol=0.02)
    assert set(result.field_names) <= set(grid.cell_data)


def test_every_public_name_has_a_docstring():
    for owner in (getattr(eider, name) for name in eider.__all__):
        members = [member for name, member in vars(owner).items() if not name.startswith("_")]
        assert owner.__doc__ and all(member.__doc__ for member in members), owner
