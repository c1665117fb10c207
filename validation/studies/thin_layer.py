"""A pulse in gas at rest decays in prisms and tetrahedra of aspect ratio 100."""

from itertools import product

import numpy as np

from report import Report, new_picture
from runner import Job
from series import over_time

RECONSTRUCTIONS = ["muscl", "teno3", "teno4", "teno5", "teno6"]
SHAPES = ["prism", "tet"]
LAYERS = {
    "uniform": {},
    "growing": {"define.growth": 1.3},
    "growing, jittered": {"define.growth": 1.3, "mesh.jitter": 0.15},
    "growing, curved": {"define.growth": 1.2, "define.curvature": 0.5},
}
SIZE = {"define.blocks": 6, "define.layers": 8, "time.end": 1, "output.every": 0.05}
BULK_MODULUS = 1.4


def job(shape, layers, scheme):
    settings = SIZE | LAYERS[layers] | {"mesh.shape": shape, "scheme.reconstruction": scheme}
    return Job(f"{shape}-{layers}-{scheme}", "thin_layer", settings | {"output.history_every": 500})


def acoustic_energy(fields):
    excess = fields["p"] - np.average(fields["p"], weights=fields["volume"])
    kinetic = fields["rho"] * (fields["velocity"] ** 2).sum(axis=1)
    return fields["volume"] @ (excess**2 / BULK_MODULUS + kinetic) / 2


def decays(shares):
    """Quarters are compared, because cell averages hide a share of the energy that wavers."""
    peaks = [quarter.max() for quarter in np.array_split(shares[1:], 4)]
    return all(np.diff([1, *peaks]) < 0)


def study(runner):
    meshes = list(product(SHAPES, LAYERS))
    solutions = runner.run(job(*mesh, scheme) for mesh in meshes for scheme in RECONSTRUCTIONS)
    picture, rows, misses = new_picture(9, 4.6), [], []
    panels = picture.subplots(len(SHAPES), len(LAYERS), sharex=True, sharey=True)
    for mesh, axes in zip(meshes, panels.flat):
        name = ", ".join(mesh)
        rows.append([name])
        for scheme in RECONSTRUCTIONS:
            times, energies = over_time(solutions[job(*mesh, scheme).name], acoustic_energy)
            shares = energies / energies[0]
            rows[-1].append(f"{shares[-1]:.3g}")
            if not decays(shares):
                misses.append(f"The pulse grows with {scheme} on the mesh {name}.")
            axes.plot(times, shares, label=scheme)
        axes.set(title=name, ylim=(0, 1.2))
    picture.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    picture.supxlabel("t")
    picture.supylabel("share of the acoustic energy left")
    return Report(["mesh", *RECONSTRUCTIONS], rows, picture, misses)
