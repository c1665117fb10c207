"""Isotropic turbulence decays as it did behind the grid of Comte-Bellot and Corrsin."""

import numpy as np

from report import Report, new_picture
from runner import Job, Runner
from shared import turbulence_table

STATIONS, SECOND_TIME, THIRD_TIME, LOWEST_WAVENUMBER = [42, 98, 171], 0.28448, 0.65532, 2 / 0.18
CASE, CELLS, SEEDS = "decaying_turbulence", 96, 8
# Random phases pass no energy to smaller eddies, so the flow starts this long before the first station.
LEAD = 0.025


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


def spectrum(velocity: np.ndarray) -> np.ndarray:
    """Short of the cut-off. It is each shell's mean times 4 pi k^2, as counts of modes are uneven."""
    cells = round(len(velocity) ** (1 / 3))
    modes = np.fft.fftn(velocity.reshape(cells, cells, cells, 3), axes=(0, 1, 2)) / cells**3
    turns = np.meshgrid(*3 * [np.fft.fftfreq(cells, 1 / cells)])
    shells, kept = np.rint(np.linalg.norm(turns, axis=0)).astype(int).ravel(), range(1, cells // 2)
    energies = np.bincount(shells, 0.5 * (abs(modes) ** 2).sum(axis=-1).ravel())
    means = energies[kept] / np.bincount(shells)[kept]
    return 4 * np.pi * np.square(kept) * means / LOWEST_WAVENUMBER


def is_judged(k: np.ndarray) -> np.ndarray:
    return k < 2 / 3 * (k[-1] + LOWEST_WAVENUMBER)


def spectra_at_stations(runner: Runner, settings: dict) -> tuple[np.ndarray, list[np.ndarray]]:
    """The largest eddies are few, so several seeds are averaged. The spectrum at the start is
    corrected once, by what those seeds make of it by the first station."""
    runner.work.mkdir(parents=True, exist_ok=True)
    path = runner.work / "spectrum.csv"
    settings = settings | {"output.every": LEAD + SECOND_TIME, "output.fields": ["velocity"]}
    k = LOWEST_WAVENUMBER * np.arange(1, settings["mesh.cells"][0] // 2)
    start = measured_at(STATIONS[0], k)

    def run(end: float, snapshots: list[int]) -> list[np.ndarray]:
        rows = [np.r_[k[0] / 2, k], np.r_[start[0] / 4, start]]
        np.savetxt(path, np.transpose(rows), delimiter=",", header="k,E")
        keys = settings | {"time.end": end, "initial.turbulence": {"spectrum": str(path)}}
        jobs = [Job(f"{seed}", CASE, keys | {"initial.seed": seed}) for seed in range(SEEDS)]
        velocities = [
            [*(solution.snapshot(number, "velocity") for number in snapshots), solution["velocity"]]
            for solution in runner.run(jobs).values()
        ]
        return [np.mean([spectrum(each) for each in seeds], axis=0) for seeds in zip(*velocities)]

    ratios = (start / run(LEAD, [])[0])[is_judged(k)]
    start *= np.pad(ratios, (0, len(k) - len(ratios)), mode="edge")
    return k, run(LEAD, []) + run(LEAD + THIRD_TIME, [1])


def study(runner: Runner) -> Report:
    k, spectra = spectra_at_stations(runner, {"mesh.cells": [CELLS] * 3})
    picture, table, misses = new_picture(5, 3.5), [], []
    axes = picture.subplots()
    for station, found in zip(STATIONS, spectra):
        their_k, theirs = measured(station)
        errors = (found / measured_at(station, k) - 1)[(k >= their_k[0]) & is_judged(k)]
        table.append([f"{station}", f"{errors.min():+.0%}", f"{errors.max():+.0%}"])
        if not abs(errors).max() <= 0.2:
            misses.append(f"The spectrum at station {station} is off by more than 20%.")
        axes.loglog(their_k, theirs, "k", linewidth=1)
        axes.plot(k[k >= their_k[0]], found[k >= their_k[0]], ".", label=f"station {station}")
    axes.set(xlim=(15, 600), ylim=(1e-6, 1e-3), xlabel="k, rad/m", title="E, m³/s²")
    axes.tick_params(which="minor", labelbottom=False)
    axes.legend()
    return Report(["station", "lowest error", "highest error"], table, picture, misses)
