"""Isotropic turbulence decays as it did behind the grid of Comte-Bellot and Corrsin."""

import numpy as np

from report import Report, new_picture
from runner import Job, Runner
from shared import turbulence_table

STATIONS, SECOND_TIME, THIRD_TIME, LOWEST_WAVENUMBER = [42, 98, 171], 0.28448, 0.65532, 2 / 0.18
CASE, CELLS, SEEDS = "decaying_turbulence", 96, 16
# Random phases pass no energy to smaller eddies, so the flow starts this long before the first station.
# It is the turnover time, 1/sqrt(k^3 E), of the smallest eddies that are judged.
LEAD, CORRECTIONS = 0.02, 2


def measured(station: int) -> tuple[np.ndarray, np.ndarray]:
    """In SI units."""
    table = turbulence_table("comte-bellot-corrsin")
    energies = table[f"E{station}_cm3_per_s2"]
    return 100 * table["k_per_cm"][energies > 0], 1e-6 * energies[energies > 0]


def measured_at(station: int, k: np.ndarray) -> np.ndarray:
    """Below the first measurement it goes as k^2."""
    their_k, theirs = measured(station)
    within = np.exp(np.interp(np.log(k), np.log(their_k), np.log(theirs)))
    return within * np.minimum(k / their_k[0], 1) ** 2


def over_measured(station: int, velocities: list[np.ndarray]) -> np.ndarray:
    """Each shell's energy, short of the cut-off, over what the measured spectrum gives the same modes.
    A box has few modes in a low shell, and most of them lie beyond its middle."""
    cells = round(len(velocities[0]) ** (1 / 3))
    turns = np.linalg.norm(np.meshgrid(*3 * [np.fft.fftfreq(cells, 1 / cells)]), axis=0).ravel()[1:]
    shells, k = np.rint(turns).astype(int), LOWEST_WAVENUMBER * turns
    expected = measured_at(station, k) * LOWEST_WAVENUMBER / (4 * np.pi * turns**2)
    found = np.zeros_like(expected)
    for velocity in velocities:
        modes = np.fft.fftn(velocity.reshape(cells, cells, cells, 3), axes=(0, 1, 2)) / cells**3
        found += 0.5 * (abs(modes) ** 2).sum(axis=-1).ravel()[1:] / len(velocities)
    kept = slice(1, cells // 2)
    return np.bincount(shells, found)[kept] / np.bincount(shells, expected)[kept]


def is_judged(k: np.ndarray) -> np.ndarray:
    return k < 2 / 3 * (k[-1] + LOWEST_WAVENUMBER)


def ratios_at_stations(runner: Runner, settings: dict) -> tuple[np.ndarray, list[np.ndarray]]:
    """The largest eddies are few, so several seeds are averaged. The spectrum at the start is
    corrected, by what those seeds make of it by the first station."""
    runner.work.mkdir(parents=True, exist_ok=True)
    path = runner.work / "spectrum.csv"
    settings = settings | {"output.every": LEAD + SECOND_TIME, "output.fields": ["velocity"]}
    k = LOWEST_WAVENUMBER * np.arange(1, settings["mesh.cells"][0] // 2)
    start = measured_at(STATIONS[0], k)

    def run(end: float) -> list:
        rows = [np.r_[k[0] / 2, k], np.r_[start[0] / 4, start]]
        np.savetxt(path, np.transpose(rows), delimiter=",", header="k,E")
        keys = settings | {"time.end": end, "initial.turbulence": {"spectrum": str(path)}}
        jobs = [Job(f"{seed}", CASE, keys | {"initial.seed": seed}) for seed in range(SEEDS)]
        return list(runner.run(jobs).values())

    def at_first_station() -> np.ndarray:
        return over_measured(STATIONS[0], [each["velocity"] for each in run(LEAD)])

    for _ in range(CORRECTIONS):
        ratios = at_first_station()[is_judged(k)]
        start /= np.pad(ratios, (0, len(k) - len(ratios)), mode="edge")
    first, solutions = at_first_station(), run(LEAD + THIRD_TIME)
    second = over_measured(STATIONS[1], [each.snapshot(1, "velocity") for each in solutions])
    return k, [first, second, over_measured(STATIONS[2], [each["velocity"] for each in solutions])]


def study(runner: Runner) -> Report:
    k, ratios = ratios_at_stations(runner, {"mesh.cells": [CELLS] * 3})
    picture, table, misses = new_picture(5, 3.5), [], []
    axes = picture.subplots()
    for station, ratio in zip(STATIONS, ratios):
        their_k, theirs = measured(station)
        is_measured = k >= their_k[0]
        errors = ratio[is_measured & is_judged(k)] - 1
        table.append([f"{station}", f"{errors.min():+.0%}", f"{errors.max():+.0%}"])
        if not abs(errors).max() <= 0.2:
            misses.append(f"The spectrum at station {station} is off by more than 20%.")
        axes.loglog(their_k, theirs, "k", linewidth=1)
        found = ratio * measured_at(station, k)
        axes.plot(k[is_measured], found[is_measured], ".", label=f"station {station}")
    axes.set(xlim=(15, 600), ylim=(1e-6, 1e-3), xlabel="k, rad/m", title="E, m³/s²")
    axes.tick_params(which="minor", labelbottom=False)
    axes.legend()
    return Report(["station", "lowest error", "highest error"], table, picture, misses)
