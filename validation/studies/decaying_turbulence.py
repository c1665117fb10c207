"""Isotropic turbulence decays as it did behind the grid of Comte-Bellot and Corrsin."""

import numpy as np

from report import Report, new_picture
from runner import Job, Runner
from shared import turbulence_table

STATIONS, SECOND_TIME, LOWEST_WAVENUMBER = [42, 98, 171], 0.28448, 2 / 0.18


def measured(station: int) -> tuple[np.ndarray, np.ndarray]:
    """In SI units."""
    table = turbulence_table("comte-bellot-corrsin")
    energies = table[f"E{station}_cm3_per_s2"]
    return 100 * table["k_per_cm"][energies > 0], 1e-6 * energies[energies > 0]


def spectrum(velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By shell, short of the cut-off."""
    cells = round(len(velocity) ** (1 / 3))
    modes = np.fft.fftn(velocity.reshape(cells, cells, cells, 3), axes=(0, 1, 2)) / cells**3
    turns = np.meshgrid(*3 * [np.fft.fftfreq(cells, 1 / cells)])
    shells = np.rint(np.linalg.norm(turns, axis=0)).astype(int)
    energies = np.bincount(shells.ravel(), 0.5 * (abs(modes) ** 2).sum(axis=-1).ravel())
    kept = np.arange(1, cells // 2)
    return LOWEST_WAVENUMBER * kept, energies[kept] / LOWEST_WAVENUMBER


def study(runner: Runner) -> Report:
    runner.work.mkdir(parents=True, exist_ok=True)
    path = runner.work / "spectrum.csv"
    np.savetxt(path, np.transpose(measured(STATIONS[0])), delimiter=",", header="k,E")
    settings = {"initial.turbulence": {"spectrum": str(path)}, "output.every": SECOND_TIME}
    solution = runner.run([Job("box", "decaying_turbulence", settings)])["box"]
    velocities = [*(solution.snapshot(at, "velocity") for at in range(2)), solution["velocity"]]

    picture, table, misses = new_picture(5, 3.5), [], []
    axes = picture.subplots()
    for station, velocity in zip(STATIONS, velocities):
        (k, found), (their_k, theirs) = spectrum(velocity), measured(station)
        judged = (k >= their_k[0]) & (k < 2 / 3 * (k[-1] + LOWEST_WAVENUMBER))
        expected = np.exp(np.interp(np.log(k), np.log(their_k), np.log(theirs)))
        errors = (found / expected - 1)[judged]
        table.append([f"{station}", f"{errors.min():+.0%}", f"{errors.max():+.0%}"])
        if not abs(errors).max() <= 0.2:
            misses.append(f"The spectrum at station {station} is off by more than 20%.")
        axes.loglog(their_k, theirs, "k", linewidth=1)
        axes.plot(k[k >= their_k[0]], found[k >= their_k[0]], ".", label=f"station {station}")
    axes.set(xlim=(15, 400), ylim=(3e-6, 1e-3), xlabel="k, rad/m", title="E, m³/s²")
    axes.tick_params(which="minor", labelbottom=False)
    axes.legend()
    return Report(["station", "lowest error", "highest error"], table, picture, misses)
