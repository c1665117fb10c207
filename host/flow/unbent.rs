//! What gravity and viscous terms of fourth order need of the cells whose polynomials flatten a curved wall.

use bytemuck::Zeroable;
use eider_core::math::{add, dot, subtract};
use eider_flow::unbent::{Bend, Unbent};
use rayon::prelude::*;

use crate::backend::{Arguments, Device, arguments};
use crate::case::Case;
use crate::error::Result;
use crate::mesh::{Mesh, Standing};
use crate::tables::{CellTables, SECTION_POINTS};

pub fn is_needed(case: &Case) -> bool {
    case.viscous_order() == 4 || case.sources.gravity().is_some()
}

pub fn upload(
    (case, mesh): (&Case, &Mesh),
    tables: &CellTables,
    device: &Device,
) -> Result<Arguments<Unbent>> {
    let are_unbent = &tables.are_unbent;
    let of_cell = |&cell: &u32| {
        let cell = cell as usize;
        let standing = (mesh.standing(cell)).filter(|_| are_unbent[cell])?;
        Some(run(case, mesh, cell, &standing))
    };
    let (mut firsts, mut bends) = (Vec::new(), Vec::new());
    if is_needed(case) && are_unbent.contains(&true) {
        bends.resize(1 + tables.points_per_cell, Bend::zeroed());
        for own in Vec::from_par_iter(tables.numbering.cells.par_iter().map(of_cell)) {
            firsts.push(own.as_ref().map_or(0, |_| bends.len() as u32));
            bends.extend(own.into_iter().flatten());
        }
    }
    Ok(arguments!(Unbent {
        firsts: device.upload(&firsts)?,
        bends: device.upload(&bends)?,
    }))
}

fn run(case: &Case, mesh: &Mesh, cell: usize, standing: &Standing) -> Vec<Bend> {
    let (normal, centroid) = (standing.column.normal, mesh.centroids[cell]);
    let lift = |way, height: f64| dot(way, normal) - (height - standing.column.height);
    let mut run = vec![Bend {
        tilt: normal,
        lift: 0.0,
    }];
    let shift = subtract(standing.origin, centroid);
    run.extend(standing.elevations(case.order()).map(|elevation| Bend {
        tilt: subtract(elevation.normal, normal),
        lift: lift(add(shift, elevation.offset), elevation.height),
    }));
    if case.mesh.axisymmetric {
        let (section, heights) = standing.rule(SECTION_POINTS, 1.0);
        let mut sums = [0.0; 2];
        for (point, height) in section.revolved().points.iter().zip(heights) {
            let lift = lift(add(shift, point.offset), height);
            sums = add(sums, [point.volume * lift, point.volume]);
            run.push(Bend {
                tilt: [0.0; 3],
                lift,
            });
        }
        // Offsets are from the ring's centroid, and flattening moves that too.
        run.iter_mut()
            .for_each(|bend| bend.lift -= sums[0] / sums[1]);
    }
    run
}
