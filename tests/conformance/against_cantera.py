"""Draws mechanisms of every form, and compares what Eider and Cantera make of them.

Usage: against_cantera.py [COUNT], with the binary in EIDER. Whatever Cantera loads must load, as it
was drawn and as Cantera writes it again.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import cantera
import numpy as np

ATOMS = {
    "H": {"H": 1},
    "O": {"O": 1},
    "H2": {"H": 2},
    "O2": {"O": 2},
    "OH": {"H": 1, "O": 1},
    "H2O": {"H": 2, "O": 1},
    "HO2": {"H": 1, "O": 2},
    "H2O2": {"H": 2, "O": 2},
    "NO": {"N": 1, "O": 1},
    "O(1D)": {"O": 1},
    "AR": {"Ar": 1},
}
STEPS = [
    ("H + O2", "HO2"),
    ("2 OH", "H2O2"),
    ("H + H", "H2"),
    ("H2O", "H + OH"),
    ("O(1D)", "O"),
    ("H + HO2", "2 OH"),
    ("O + H2", "H + OH"),
    ("2 HO2", "H2O2 + O2"),
    ("H2 + 0.5 O2", "H2O"),
    ("H2O2 + O", "0.5 H2 + 0.5 H2O + 1.25 O2 + 0 OH"),
]
UNITS = [
    {},
    {"length": "cm", "quantity": "mol", "activation-energy": "cal/mol"},
    {"length": "mm", "time": "ms", "energy": "kJ", "pressure": "bar"},
    {"length": "cm", "quantity": "molec", "activation-energy": "K"},
]
BUNDLED = ["h2o2", "gri30", "gri30_highT", "air", "airNASA9", "ohn"]

Entry = dict[str, object]


def thermo(draw: random.Random) -> Entry:
    heat, enthalpy = draw.uniform(3, 5), draw.uniform(-3e3, 3e3)
    model = draw.choice(["NASA7", "NASA9", "Shomate", "constant-cp"])
    if model == "constant-cp":
        return {
            "model": model,
            "cp0": f"{8.3 * heat} J/mol/K",
            "h0": "-9 kJ/mol",
            "s0": "40 cal/mol/K",
        }
    rows = [[heat, draw.uniform(0, 1e-3), 1e-8, -1e-12, 1e-16, enthalpy, 4.0] for _ in range(2)]
    if model == "NASA9":
        rows = [[2e3, -20.0, *row] for row in rows]
    if model == "Shomate":
        rows = [[8.3 * heat, draw.uniform(0, 5), 1.2, -0.1, 0.2, -11.0, 200.0] for _ in range(2)]
    ends = draw.choice([[200, 1000, 5000], [200, 1500, 6000], [200, 5000], [200, 5000, 4000]])
    if model == "NASA9":
        ends = sorted(ends)
    return {"model": model, "temperature-ranges": ends, "data": rows[: len(ends) - 1]}


def arrhenius(draw: random.Random) -> object:
    rate: Entry = {
        "A": 10 ** draw.uniform(0, 6),
        "b": draw.uniform(-1, 1),
        "Ea": draw.uniform(0, 4e3),
    }
    return draw.choice(
        [
            rate,
            rate | {"Ea": "3 kcal/mol"},
            rate | {"units": {"activation-energy": "kJ/mol"}, "source": "a fit"},
            {"A": rate["A"], "b": 0.5},
            list(rate.values()),
            list(rate.values())[:2],
        ]
    )


def falloff(draw: random.Random) -> Entry:
    kind = draw.choice(["falloff", "falloff", "chemically-activated", "Lindemann", "Troe"])
    entry = {
        "type": kind,
        "low-P-rate-constant": arrhenius(draw),
        "high-P-rate-constant": arrhenius(draw),
    }
    if kind == "Troe" or draw.random() < 0.5:
        last = draw.choice([{}, {"T2": 0}, {"T2": 5e3}])
        entry["Troe"] = {"A": draw.uniform(0.1, 0.9), "T3": draw.choice([0, 90]), "T1": 2e3} | last
    if draw.random() < 0.3:
        entry["SRI"] = {"A": 0.5, "B": 800, "C": 900} | draw.choice([{}, {"D": 1.2, "E": 0.01}])
    return entry


def reaction(draw: random.Random) -> Entry:
    (left, right), name = draw.choice(STEPS), draw.choice([*ATOMS, "HE"])
    form = draw.choice(["plain", "plain", "falloff", "plog", "chebyshev"])
    third_bodies = [" (+M)", " (+ M)", f" (+{name})"]
    if form == "falloff":
        entry = falloff(draw)
    elif form == "plog":
        pressures = draw.choices(["0.1 atm", "1 atm", "1 atm", "20 bar"], k=3)
        levels = [{"P": at, "A": draw.uniform(1, 1e4), "b": 0.3, "Ea": 900} for at in pressures]
        entry = {"type": "pressure-dependent-Arrhenius", "rate-constants": levels}
        third_bodies = ["", "", f" + {name}"]
    elif form == "chebyshev":
        data = [[draw.uniform(-1, 1) for _ in range(3)] for _ in range(2)]
        ranges = {"temperature-range": [290, 3500], "pressure-range": ["0.01 atm", "100 atm"]}
        entry = {"type": "Chebyshev", "data": data} | ranges
        third_bodies = ["", " (+M)", " + M", f" + {name}"]
    else:
        entry = {"rate-constant": arrhenius(draw)}
        entry |= draw.choice([{}, {}, {"type": "three-body"}, {"type": "elementary"}])
        third_bodies = ["", "", f" + {name}", f" + {name}", f" + 2 {name}"]
        # In an elementary reaction, Cantera takes M for a species that the phase lacks.
        if entry.get("type") != "elementary":
            third_bodies += [" + M", " (+M)"]
    third_body, arrow = draw.choice(third_bodies), draw.choice(["<=>", "=", "=>", "=>"])
    entry["equation"] = f"{left}{third_body} {arrow} {right}{third_body}"
    if third_body and draw.random() < 0.4:
        entry["efficiencies"] = {name: draw.uniform(0, 9)}
    if "M" in third_body and draw.random() < 0.2:
        entry["default-efficiency"] = draw.choice([0, 0.5])
    if arrow == "=>" and draw.random() < 0.4:
        orders = {draw.choice([left.split()[-1], name]): draw.choice([0, 0.4, 1.5, 2, -0.3])}
        entry |= {"orders": orders, "negative-orders": True, "nonreactant-orders": True}
    return entry | draw.choice(
        [{}, {}, {"units": draw.choice(UNITS)}, {"id": "r", "origin": "a review"}]
    )


def load(path: Path) -> cantera.Solution | None:
    try:
        return cantera.Solution(yaml=path.read_text())
    except cantera.CanteraError:
        return None


def write_mechanism(draw: random.Random, path: Path) -> None:
    """Adds reactions one at a time, and keeps those that Cantera takes. JSON is YAML too."""
    phase = {
        "name": "gas",
        "thermo": "ideal-gas",
        "kinetics": "gas",
        "reactions": draw.choice(["all", "declared-species"]),
        "skip-undeclared-third-bodies": draw.random() < 0.5,
        "explicit-third-body-duplicates": draw.choice(
            ["warn", "mark-duplicate", "modify-efficiency"]
        ),
    } | draw.choice([{}, {"rate-multipliers": {"default": 0.5, "0": 0, "1": 3}}])
    species = [
        {"name": name, "composition": atoms, "thermo": thermo(draw)}
        for name, atoms in ATOMS.items()
    ]
    head, reactions = {"units": draw.choice(UNITS), "phases": [phase], "species": species}, []
    while len(reactions) < 16:
        reactions.append(reaction(draw))
        path.write_text(json.dumps(head | {"reactions": reactions}, indent=1))
        if load(path) is None:
            reactions.pop()


def difference(draw: random.Random, path: Path) -> str | None:
    gas = cantera.Solution(yaml=path.read_text())
    amounts = ",".join(f"{name}:{draw.uniform(0.1, 1)}" for name in gas.species_names)
    gas.TPX = draw.uniform(400, 2900), 10 ** draw.uniform(4, 6.5), amounts
    state = ["--T", str(gas.T), "--p", str(gas.P), "--X", amounts, "--json"]
    command = [os.environ["EIDER"], "mixture", str(path), *state]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode != 0:
        return process.stderr
    found = json.loads(process.stdout)
    if len(found.get("reactions", [])) != gas.n_reactions:
        return f"the reactions are not Cantera's {gas.n_reactions} in number"
    rates = ["forward_rates_of_progress", "reverse_rates_of_progress"]
    kinetics = [*rates, "creation_rates", "destruction_rates"] if gas.n_reactions else []
    expected = {key: getattr(gas, key) for key in kinetics}
    expected |= {
        "species_h_RT": gas.standard_enthalpies_RT,
        "species_s_R": gas.standard_entropies_R + np.log(gas.P / gas.reference_pressure),
    }
    for key, values in expected.items():
        for index in np.flatnonzero(~np.isclose(found[key], values, rtol=1e-9, atol=1e-250)):
            what = gas.reaction(index).input_data if key in rates else gas.species_name(index)
            return f"{key} of {what} is {found[key][index]}, not {values[index]}"
    return None


def main() -> int:
    warnings.simplefilter("ignore")
    cantera.suppress_thermo_warnings()
    count, faults = int(sys.argv[1]) if len(sys.argv) > 1 else 60, []
    with tempfile.TemporaryDirectory() as folder:
        drawn, written = Path(folder, "drawn.yaml"), Path(folder, "written.yaml")
        for name in [*BUNDLED, *range(count)]:
            draw, paths = random.Random(name), [written]
            if isinstance(name, int):
                write_mechanism(draw, drawn)
                gas, paths = cantera.Solution(yaml=drawn.read_text()), [drawn, written]
            else:
                gas = cantera.Solution(f"{name}.yaml")
            gas.write_yaml(written, units=draw.choice(UNITS) or None)
            # Cantera cannot always read what it wrote.
            for path in filter(load, paths):
                if fault := difference(draw, path):
                    faults.append(f"{name}, {path.stem}: {fault}")
    print("\n".join(faults) or f"{count + len(BUNDLED)} mechanisms agree")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
