//! `eider reactor`: constant-volume ignition, through the flow's own chemistry kernels.

use eider_core::thermo::GAS_CONSTANT;
use serde::Serialize;

use super::composition::{self, Gas};
use super::numbers::within;
use super::{Hardware, print, print_json};
use crate::chemistry::{Ignition, Mechanism, Reactor, Settings};
use crate::error::Result;
use crate::ranks::World;

/// The rise in temperature that marks ignition, in K.
const IGNITION_RISE: f64 = 400.0;
/// Smaller mass fractions are left out of the text.
const LEAST_SHOWN: f64 = 1e-9;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Options {
    #[command(flatten)]
    gas: Gas,
    /// Initial pressure
    #[arg(long = "p", value_name = "PA", value_parser = composition::pressure, required_unless_present = "densities")]
    pressure: Option<f64>,
    /// Partial densities in kg/m^3, as in "H2:0.01,O2:0.08", in place of --p and the fractions
    #[arg(
        long,
        value_name = "LIST",
        group = "composition",
        conflicts_with = "pressure"
    )]
    densities: Option<String>,
    /// The time to integrate to
    #[arg(long, value_name = "S", value_parser = |text: &str| within(text, 1e-300, 1e30))]
    end: f64,
    /// Relative tolerance
    #[arg(long, default_value = "1e-6", value_parser = |text: &str| within(text, 1e-14, 1.0))]
    rtol: f64,
    /// Absolute tolerance on a mass fraction
    #[arg(long, default_value = "1e-10", value_parser = |text: &str| within(text, 1e-100, 1.0))]
    atol: f64,
    /// The concentration, in kmol/m^3, below which an order under one is regularised
    #[arg(long, value_name = "C", default_value = "1e-12", value_parser = |text: &str| within(text, 0.0, 1e3))]
    c_reg: f64,
    /// The step to try first; 0 estimates one
    #[arg(long, value_name = "S", default_value = "0", value_parser = |text: &str| within(text, 0.0, f64::MAX))]
    first_step: f64,
    /// Write the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    hardware: Hardware,
}

#[derive(Serialize)]
struct Report<'a> {
    species: Vec<&'a str>,
    density: f64,
    #[serde(rename = "delay_400K")]
    delay: Option<f64>,
    #[serde(rename = "delay_max_dTdt")]
    fastest_rise: Option<f64>,
    steps: u32,
    end: State,
}

#[derive(Serialize)]
struct State {
    #[serde(rename = "t")]
    time: f64,
    #[serde(rename = "T")]
    temperature: f64,
    #[serde(rename = "p")]
    pressure: f64,
    #[serde(rename = "Y")]
    fractions: Vec<f64>,
}

pub fn reactor(options: &Options) -> Result<()> {
    let (mechanism, temperature) = (options.gas.load()?, options.gas.temperature);
    let densities = match (&options.densities, options.pressure) {
        (Some(list), _) => mechanism
            .amounts(list)
            .map_err(|error| error.at("--densities"))?,
        (None, pressure) => mechanism.densities(
            temperature,
            pressure.unwrap_or_default(),
            &options.gas.mass_fractions(&mechanism)?,
        ),
    };
    let start = Reactor {
        densities,
        temperature,
        span: options.end,
        step: options.first_step,
    };
    let settings = Settings {
        rtol: options.rtol,
        atol: options.atol,
        c_reg: options.c_reg,
        ..Settings::DEFAULT
    };
    let ignition = Ignition::new(
        &mechanism,
        &settings,
        &start,
        &options.hardware.open(&World::alone())?,
    )?;
    let report = Report {
        species: mechanism.species_names(),
        density: start.densities.iter().sum(),
        delay: ignition.time_of(temperature + IGNITION_RISE),
        fastest_rise: ignition.time_of_fastest_rise(),
        steps: ignition.steps,
        end: State::new(&ignition.end, &mechanism),
    };
    let (first, last) = (State::new(&start, &mechanism), &report.end);
    let states = [&first, last].map(|state| (state.temperature, &state.fractions[..]));
    mechanism
        .state_warnings(&states)
        .into_iter()
        .for_each(super::warn);
    if options.json {
        print_json(&report)
    } else {
        print(describe(&report))
    }
}

impl State {
    fn new(reactor: &Reactor, mechanism: &Mechanism) -> Self {
        let density: f64 = reactor.densities.iter().sum();
        let moles: f64 = reactor
            .densities
            .iter()
            .zip(mechanism.molar_masses())
            .map(|(density, mass)| density / mass)
            .sum();
        Self {
            time: reactor.span,
            temperature: reactor.temperature,
            pressure: moles * GAS_CONSTANT * reactor.temperature,
            fractions: reactor
                .densities
                .iter()
                .map(|part| part / density)
                .collect(),
        }
    }
}

fn describe(report: &Report) -> String {
    let mut text = match report.delay {
        Some(delay) => format!("ignition delay: {delay:.6e} s, to a rise of {IGNITION_RISE} K"),
        None => format!("no ignition: the temperature did not rise by {IGNITION_RISE} K"),
    };
    if let Some(time) = report.fastest_rise {
        text += &format!("\nfastest rise: at {time:.6e} s");
    }
    let State {
        time,
        temperature,
        pressure,
        fractions,
    } = &report.end;
    text += &format!(
        "\nat {time:e} s, after {} steps: {temperature:.3} K and {pressure:.6e} Pa, with mass fractions",
        report.steps
    );
    for (name, fraction) in report
        .species
        .iter()
        .zip(fractions)
        .filter(|(_, fraction)| **fraction >= LEAST_SHOWN)
    {
        text += &format!("\n  {name:16}{fraction:13.6e}");
    }
    text
}
