//! Runs a case file into a folder, shows what it says, and stops it after a number of seconds.
//!
//! `cargo run --release --example watch -- cases/sod.toml 60`

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use eider::{Case, Event, Options, Restart, Simulation, Until};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let case = Case::load(arguments.next().ok_or("name a case file")?, &[])?;
    let seconds = arguments
        .next()
        .map_or(Ok(f64::INFINITY), |text| text.parse())?;
    let options = Options {
        output: Some(Path::new("out").join(case.name())),
        restart: Some(Restart::Latest),
        ..Options::default()
    };
    let (mut simulation, start) = (Simulation::new(case, options)?, Instant::now());
    let outcome = simulation.run(Until::End, |event| {
        match event {
            Event::Progress(progress) => println!("step {}: t = {}", progress.step, progress.time),
            Event::Note(text) | Event::Warning(text) => eprintln!("{text}"),
            _ => {}
        }
        if start.elapsed().as_secs_f64() < seconds {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })?;
    println!("{outcome:?} with the state {}", simulation.state_hash()?);
    Ok(())
}
