"""Files that Gmsh itself writes, in each form that it has."""

import json
import math
from itertools import product
from pathlib import Path

import eider
import gmsh
import pytest

from support import call

FORMS = list(product([4.1, 4.2], [False, True]))
mesh = gmsh.model.mesh


@pytest.fixture(autouse=True)
def session():
    gmsh.initialize(readConfigFiles=False, interruptible=False)
    gmsh.option.setNumber("General.Terminal", 0)
    yield
    gmsh.finalize()


def mesh_a_box(dimension, embeds=False):
    """It has sides of 1, of which the first is `inlet`."""
    shapes = gmsh.model.occ
    add = shapes.addBox if dimension == 3 else shapes.addRectangle
    add(0, 0, 0, *[1] * dimension)
    shapes.synchronize()
    first, *others = [tag for _, tag in gmsh.model.getEntities(dimension - 1)]
    if embeds:
        point = shapes.addPoint(0.3, 0.4, 0.5 * (dimension - 2))
        shapes.synchronize()
        mesh.embed(0, [point], dimension, 1)
    gmsh.model.addPhysicalGroup(dimension, [1], name="fluid")
    gmsh.model.addPhysicalGroup(dimension - 1, [first], name="inlet")
    gmsh.model.addPhysicalGroup(dimension - 1, others, name="wall")
    mesh.setSize(gmsh.model.getEntities(0), 0.3)
    mesh.generate(dimension)


def set_size(formula):
    mesh.field.setString(mesh.field.add("MathEval", 1), "F", formula)
    mesh.field.setAsBackgroundMesh(1)


def save(version, is_binary):
    gmsh.option.setNumber("Mesh.MshFileVersion", version)
    gmsh.option.setNumber("Mesh.Binary", is_binary)
    gmsh.write("mesh.msh")


def report_of_the_box(dimension):
    report = json.loads(call("eider", "check", "--json", "mesh.msh").stdout)
    areas = {name: boundary["area"] for name, boundary in report["boundaries"].items()}
    assert report["volume"] == pytest.approx(1)
    assert areas == pytest.approx({"inlet": 1, "wall": 2 * dimension - 1})
    return report


@pytest.mark.parametrize("dimension", [2, 3])
def test_every_form_gives_the_same_mesh(dimension):
    mesh_a_box(dimension, embeds=True)
    mesh.createEdges()
    mesh.createFaces()
    counts = []
    for form in FORMS:
        save(*form)
        counts.append(sum(report_of_the_box(dimension)["cells"].values()))
    assert set(counts) == {len(mesh.getElements(dimension)[1][0])}


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("plugin", ["DualMesh", "NonConformalRefinement"])
def test_polytopes_are_read_with_their_boundaries(dimension, plugin):
    mesh_a_box(dimension)
    set_size("0.08 + (x + y)/2")
    gmsh.plugin.run(plugin)
    for is_binary in False, True:
        save(4.2, is_binary)
        assert b"$Polytopes" in Path("mesh.msh").read_bytes()
        report_of_the_box(dimension)


def test_the_dual_mesh_of_a_ball_is_read_with_the_slits_at_its_poles():
    gmsh.model.occ.addSphere(0, 0, 0, 1)
    gmsh.model.occ.synchronize()
    gmsh.model.addPhysicalGroup(3, [1])
    gmsh.model.addPhysicalGroup(2, [1], name="wall")
    gmsh.option.setNumber("Mesh.MeshSizeMax", 0.15)
    mesh.generate(3)
    gmsh.plugin.run("DualMesh")
    save(4.2, False)
    boundaries = json.loads(call("eider", "check", "--json", "mesh.msh").stdout)["boundaries"]
    assert list(boundaries) == ["wall"]
    assert boundaries["wall"]["area"] == pytest.approx(4 * math.pi, rel=0.02)


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("copies", ["none", "ghosts", "overlaps"])
def test_partitions_are_read_together_and_refused_apart(dimension, copies):
    mesh_a_box(dimension)
    gmsh.option.setNumber("Mesh.PartitionCreateGhostCells", copies == "ghosts")
    mesh.partition(3)
    if copies == "overlaps":
        mesh.createOverlaps(1)
    for form, is_split in product(FORMS, [False, True]):
        gmsh.option.setNumber("Mesh.PartitionSplitMeshFiles", is_split)
        save(*form)
        if is_split:
            assert "only partition 2 of 3" in call("eider", "check", "mesh_2.msh", status=2).stderr
        else:
            report_of_the_box(dimension)


def dual_box(sides, size):
    """A case of noise in a gas at rest, on the dual of tetrahedra of that size."""
    gmsh.model.occ.addBox(0, 0, 0, *sides)
    gmsh.model.occ.synchronize()
    set_size(size)
    gmsh.option.setNumber("Mesh.MeshSizeExtendFromBoundary", 0)
    mesh.generate(3)
    gmsh.plugin.run("DualMesh")
    save(4.2, True)
    return {
        "mesh": {"file": "mesh.msh"},
        "initial": {"rho": 1.4, "p": "1 + 1e-8*sin(2e4*x*x + 5e4*y + 3e4*z)"},
        "boundary": [{"on": "*", "type": "slip"}],
        "time": {"steps": 400, "steady": True, "method": "explicit", "tolerance": 1e-300},
    }


def test_a_dual_mesh_is_read_whose_polygon_has_no_cut_into_quadrilaterals():
    dual_box([1, 0.7, 0.6], "0.06 + 0.25*(x + z)")
    report = json.loads(call("eider", "check", "--json", "mesh.msh").stdout)
    assert report["volume"] == pytest.approx(0.42, rel=1e-12)


def test_a_dual_mesh_is_read_whose_faces_fold_onto_each_other():
    shapes = gmsh.model.occ
    shapes.cut([(3, shapes.addBox(-1, -1, 0, 2, 2, 1.5))], [(3, shapes.addSphere(0, 0, -0.1, 0.5))])
    shapes.synchronize()
    for dimension, name in (3, "fluid"), (2, "wall"):
        tags = [tag for _, tag in gmsh.model.getEntities(dimension)]
        gmsh.model.addPhysicalGroup(dimension, tags, name=name)
    set_size("0.28*(x^2 + y^2 + z^2)^0.5")
    gmsh.option.setNumber("Mesh.MeshSizeExtendFromBoundary", 0)
    mesh.generate(3)
    gmsh.plugin.setNumber("DualMesh", "Voronoi", 1)
    gmsh.plugin.run("DualMesh")
    gmsh.plugin.setNumber("DualMesh", "Voronoi", 0)
    save(4.2, True)
    report = json.loads(call("eider", "check", "--json", "mesh.msh").stdout)
    assert list(report["boundaries"]) == ["wall"]
    assert report["volume"] == pytest.approx(6 - math.pi * 0.4**2 * (0.5 - 0.4 / 3), rel=0.005)


def test_an_even_dual_mesh_keeps_its_degree():
    case = dual_box([1, 1, 1], "0.15") | {"time": {"steps": 1}}
    assert eider.run(case, output="out").summary["lowered_cells"] == 0


def test_noise_does_not_grow_on_a_graded_dual_mesh():
    case = dual_box([1, 0.7, 0.6], "0.07 + 0.2*(x + z)") | {"scheme": {"reconstruction": "teno4"}}
    energies = eider.run(case, output="out").history["kinetic_energy"]
    assert energies[-1] < energies[len(energies) // 2]
