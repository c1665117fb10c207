//! The units that a profile's headings may give.

use eider_chemistry::ATMOSPHERE;

/// A value in SI units is the file's times the first, plus the second.
pub type Conversion = [f64; 2];

const ICE_POINT: f64 = 273.15;
/// A pound of force on a square inch, in Pa.
const PSI: f64 = 0.453_592_37 * 9.806_65 / (0.0254 * 0.0254);

type Units = &'static [(&'static str, f64)];

#[rustfmt::skip]
fn of(column: &str) -> Units {
    match column {
        "x" => &[("m", 1.0), ("cm", 1e-2), ("mm", 1e-3), ("um", 1e-6), ("µm", 1e-6), ("μm", 1e-6), ("km", 1e3), ("in", 0.0254), ("ft", 0.3048)],
        "u" | "v" | "w" => &[("m/s", 1.0), ("ms-1", 1.0), ("cm/s", 1e-2), ("mm/s", 1e-3), ("km/s", 1e3), ("km/h", 1.0 / 3.6), ("ft/s", 0.3048)],
        "rho" => &[("kg/m3", 1.0), ("kgm-3", 1.0), ("g/cm3", 1e3), ("g/L", 1.0)],
        "p" => &[("Pa", 1.0), ("N/m2", 1.0), ("hPa", 1e2), ("kPa", 1e3), ("MPa", 1e6), ("mbar", 1e2), ("bar", 1e5), ("atm", ATMOSPHERE), ("psi", PSI), ("psia", PSI)],
        "T" => &[("K", 1.0), ("C", 1.0), ("°C", 1.0), ("degC", 1.0)],
        _ => &[("kg/kg", 1.0), ("mol/mol", 1.0), ("%", 1e-2), ("ppm", 1e-6)],
    }
}

/// Any other column than a known one holds fractions. A dash or a 1 marks a number without a unit.
pub fn factor(column: &str, unit: &str) -> Option<Conversion> {
    let unit = unit
        .replace(['^', ' '], "")
        .replace("**", "")
        .replace('²', "2")
        .replace('³', "3");
    if matches!(&*unit, "" | "-" | "1") {
        return Some([1.0, 0.0]);
    }
    let &(name, size) = of(column).iter().find(|(name, _)| *name == unit)?;
    Some([
        size,
        if column == "T" && name != "K" {
            ICE_POINT
        } else {
            0.0
        },
    ])
}

pub fn list(column: &str) -> String {
    let names: Vec<_> = of(column).iter().map(|&(name, _)| name).collect();
    names.join(", ")
}
