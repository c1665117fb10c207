//! `eider mixture`: properties and rates at one state.

use super::composition::{Gas, pressure};
use super::{print, print_json};
use crate::chemistry::Properties;
use crate::error::Result;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    gas: Gas,
    /// Pressure
    #[arg(long = "p", value_name = "PA", value_parser = pressure, allow_negative_numbers = true)]
    pressure: f64,
    /// Write every property as JSON
    #[arg(long)]
    json: bool,
}

pub fn mixture(options: &Options) -> Result<()> {
    let mechanism = options.gas.load()?;
    let fractions = options.gas.mass_fractions(&mechanism)?;
    let properties = Properties::new(
        &mechanism,
        options.gas.temperature,
        options.pressure,
        &fractions,
    )?;
    let states = [(options.gas.temperature, &fractions[..])];
    mechanism
        .state_warnings(&states)
        .into_iter()
        .for_each(super::warn);
    if options.json {
        print_json(&properties)
    } else {
        print(describe(&properties))
    }
}

fn describe(state: &Properties) -> String {
    let mut rows = vec![
        ("density", state.density, "kg/m^3"),
        ("molar mass", state.mean_molecular_weight, "kg/kmol"),
        ("cp", state.cp, "J/(kg K)"),
        ("cv", state.cv, "J/(kg K)"),
        ("enthalpy", state.h, "J/kg"),
        ("internal energy", state.e, "J/kg"),
        ("frozen sound speed", state.sound_speed, "m/s"),
        ("heat release rate", state.rates.heat_release_rate, "W/m^3"),
    ];
    if let Some(transport) = &state.transport {
        rows.push(("viscosity", transport.viscosity, "Pa s"));
        rows.push(("conductivity", transport.thermal_conductivity, "W/(m K)"));
    }
    let mut text = format!(
        "{} at {} K and {} Pa\n",
        state.phase, state.temperature, state.pressure
    );
    for (name, value, unit) in rows {
        text += &format!("  {name:20}{value:14.6e} {unit}\n");
    }
    text += &format!(
        "\n  {:16}{:>14}{:>14}{:>14}",
        "species", "X", "Y", "kmol/(m^3 s)"
    );
    if state.transport.is_some() {
        text += &format!("{:>14}", "D, m^2/s");
    }
    for (index, name) in state.species.iter().enumerate() {
        let columns = [
            &state.mole_fractions,
            &state.mass_fractions,
            &state.rates.net_production_rates,
        ];
        text += &format!("\n  {name:16}");
        for column in columns.into_iter().chain(
            state
                .transport
                .as_ref()
                .map(|transport| &transport.mix_diff_coeffs),
        ) {
            text += &format!("{:14.5e}", column[index]);
        }
    }
    text
}
