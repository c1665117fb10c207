//! Describes a snapshot's blocks a second time, in the Gridded Data Format, which yt reads. Its
//! datasets are virtual, so the values are stored once.

use hdf5::Group;
use hdf5::types::FixedAscii;

use super::blocks::{level_name, levels, origin};
use super::hdf::{write_attribute, write_numbers};
use super::vtkhdf::dataset_name;
use crate::fields::CellData;
use crate::mesh::{AXES, Tiling};

/// The fields that yt has names and units for. It would take B to be in gauss, with a pressure of B²/8π.
const KNOWN: [(&str, &str, &str); 3] = [
    ("rho", "density", "g/cm**3"),
    ("p", "pressure", "erg/cm**3"),
    ("velocity", "velocity", "cm/s"),
];
const PERIODIC: i32 = 0;
const OUTFLOW: i32 = 2;
const X_FASTEST: i32 = 1;

pub fn describe(file: &Group, tiling: &Tiling, time: f64, fields: &[CellData]) -> hdf5::Result<()> {
    let format = file.create_group("gridded_data_format")?;
    write_attribute(&format, "format_version", 1.0)?;
    file.create_group("particle_types")?;
    write_parameters(&file.create_group("simulation_parameters")?, tiling, time)?;
    let (blocks, count) = (&tiling.blocks, tiling.blocks.len());
    let list = |name: &str, shape: &[usize], values: Vec<i64>| {
        file.new_dataset::<i64>()
            .shape(shape)
            .create(name)?
            .write_raw(&values)
    };
    let signed = |place: [usize; 3]| place.map(|index| index as i64);
    list(
        "grid_left_index",
        &[count, 3],
        blocks.iter().flat_map(|block| signed(block.1)).collect(),
    )?;
    list(
        "grid_dimensions",
        &[count, 3],
        signed(tiling.size).repeat(count),
    )?;
    list(
        "grid_level",
        &[count],
        blocks.iter().map(|block| block.0.into()).collect(),
    )?;
    list("grid_parent_id", &[count], vec![-1; count])?;
    list("grid_particle_count", &[count, 1], vec![0; count])?;

    let (types, mut columns) = (file.create_group("field_types")?, Vec::new());
    for field in fields {
        let known = KNOWN.into_iter().find(|known| known.0 == field.name);
        for (component, axis) in AXES.into_iter().enumerate().take(field.components) {
            let mut name = known.map_or(dataset_name(&field.name), |known| known.1.into());
            if field.components > 1 {
                name = format!("{name}_{axis}");
            }
            // A scalar may have taken the name.
            while types.link_exists(&name) {
                name.push('_');
            }
            let group = types.create_group(&name)?;
            if let Some((.., units)) = known {
                let units = FixedAscii::<16>::from_ascii(units).expect("the units are short");
                write_attribute(&group, "field_units", units)?;
            }
            columns.push((name, field, component));
        }
    }
    let (data, [x, y, z]) = (file.create_group("data")?, tiling.size);
    for (level, (_, numbers)) in levels(tiling).into_iter().enumerate() {
        let (cells, all) = (x * y * z, numbers.len() * x * y * z);
        for (within, number) in numbers.enumerate() {
            let (grid, rows) = (
                data.create_group(&format!("grid_{number:010}"))?,
                within * cells..(within + 1) * cells,
            );
            for &(ref name, field, component) in &columns {
                let source = format!(
                    "/VTKHDF/{}/CellData/{}",
                    level_name(level),
                    dataset_name(&field.name)
                );
                let dataset = grid.new_dataset::<f64>().shape([z, y, x]);
                let dataset = match field.components {
                    1 => dataset.virtual_map(".", source, all, rows.clone(), [z, y, x], ..),
                    width => dataset.virtual_map(
                        ".",
                        source,
                        [all, width],
                        (rows.clone(), component..=component),
                        [z, y, x],
                        ..,
                    ),
                };
                dataset.create(&**name)?;
            }
        }
    }
    Ok(())
}

fn write_parameters(group: &Group, tiling: &Tiling, time: f64) -> hdf5::Result<()> {
    let cells = [0, 1, 2].map(|axis| tiling.base.cells.get(axis).map_or(1, |&count| count as i64));
    let (lower, dimension) = (origin(tiling), tiling.base.cells.len());
    // yt takes an axis that the box lacks to be of unit length.
    let upper = [0, 1, 2].map(|axis| {
        if axis < dimension {
            tiling.base.upper[axis]
        } else {
            1.0
        }
    });
    let numbers = [
        ("refine_by", 2),
        ("dimensionality", dimension as i32),
        ("cosmological_simulation", 0),
        ("num_ghost_zones", 0),
        ("field_ordering", X_FASTEST),
    ];
    for (name, number) in numbers {
        write_attribute(group, name, number)?;
    }
    write_attribute(group, "current_time", time)?;
    write_attribute(group, "unique_identifier", time.to_bits())?;
    write_numbers(group, "domain_dimensions", &cells)?;
    write_numbers(group, "domain_left_edge", &lower)?;
    write_numbers(group, "domain_right_edge", &upper)?;
    let sides = tiling
        .is_periodic
        .map(|is_periodic| [if is_periodic { PERIODIC } else { OUTFLOW }; 2]);
    write_numbers(group, "boundary_conditions", sides.as_flattened())
}
