"""The package gives the command's bits and messages."""

import json
import pickle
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
        (lambda own: own.set_field("velocity", np.zeros(200)), "which has 3"),
        (lambda own: own.advance(steps=1, time=1), "both"),
        (lambda own: own.advance(steps=-1), "steps cannot be"),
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


def test_every_public_name_has_a_docstring():
    for owner in (getattr(eider, name) for name in eider.__all__):
        members = [member for name, member in vars(owner).items() if not name.startswith("_")]
        assert owner.__doc__ and all(member.__doc__ for member in members), owner
