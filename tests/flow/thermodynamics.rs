//! Gases beyond their fits, rates of negative order, and what a thickened flame leaves alone.

use std::fs;

use crate::support::case::Case;
use crate::support::mixture::{hydrogen, properties};
use crate::support::process::{Process, eider};
use crate::support::{assert_near, check_all, differences, largest};

const AIR: &str = "X = { O2 = 0.21, N2 = 0.79 }";

#[test]
fn a_shock_beyond_the_fits_obeys_the_jump_conditions_and_says_so() {
    let sides = "[{ on = 'x_min', type = 'slip' }, { on = 'x_max', type = 'transmissive' }]";
    let case = hydrogen("none")
        .table("mesh", "cells = [60], upper = 0.3")
        .table("initial", format!("T = 298, p = 1e3, {AIR}"))
        .set("boundary", sides)
        .set("time.end", 3e-4);
    let run = case.clone().set("initial.velocity", -5000).run();
    let run = run.expect(0, &["warning: the gas reached", "O2 (200 to 3500 K)"]);
    // From the jump conditions, with each cp held from the end of its fit.
    assert_near("T", run.solution().field("T")[25] / 12_673.0, 1.0, 0.01);
    let within = case.set("initial.velocity", -1000).run();
    assert!(!within.process.stderr.contains("warning"));
}

#[test]
fn properties_stay_physical_beyond_the_fits() {
    let at = |temperature: f64| properties(&temperature.to_string(), "1e5", "O2:1,N2:3.76");
    check_all([20.0, 100.0, 6e3, 2e4, 9e4], |temperature| {
        let (state, warmer) = (at(temperature), at(1.001 * temperature));
        let number = |key: &str| state[key].as_f64().unwrap();
        for heat in state["species_cp_R"].as_array().unwrap() {
            assert!((2.4999..13.0).contains(&heat.as_f64().unwrap()), "{heat}");
        }
        let rise = |key: &str| warmer[key].as_f64().unwrap() / number(key);
        let slope = number("h") * (rise("h") - 1.0) / (0.001 * temperature);
        assert_near("dh/dT", slope / number("cp"), 1.0, 1e-6);
        // Kinetic theory puts these between the values for hard and for very soft molecules.
        let prandtl = number("viscosity") * number("cp") / number("thermal_conductivity");
        assert_near("the Prandtl number", prandtl, 0.72, 0.06);
        assert_near(
            "the viscosity's power",
            rise("viscosity").ln() / 0.001,
            0.75,
            0.15,
        );
    });
    let state = ["cases/hydrogen.yaml", "--p", "1e5", "--X", "O2:1", "--T"];
    check_all(
        [("100", "below"), ("8000", "above")],
        |(temperature, side)| {
            for command in [
                &["mixture"][..],
                &["reactor", "--device", "cpu", "--end", "1e-9"],
            ] {
                let arguments = [command, &state, &[temperature]].concat();
                Process::run(&mut eider(&arguments)).expect(0, &[side, "O2 (200 to 3500 K)"]);
            }
        },
    );
}

#[test]
fn a_negative_order_in_a_product_starts_in_dry_gas() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("inhibited.yaml");
    let text = format!(
        "units: {{length: cm, quantity: mol, activation-energy: cal/mol}}
phases:
- name: gas
  thermo: ideal-gas
  species:
  - {}/cases/hydrogen.yaml/species: [H2, O2, H2O, N2]
  kinetics: gas
reactions:
- equation: H2 + 0.5 O2 => H2O
  rate-constant: {{A: 2.5e+16, b: -1, Ea: 40000}}
  orders: {{H2: 0.5, O2: 2.25, H2O: -1}}
  negative-orders: true
  nonreactant-orders: true
",
        env!("CARGO_MANIFEST_DIR")
    );
    fs::write(&file, text).unwrap();
    let run = Case::blank()
        .table(
            "gas",
            format!("mechanism = '{}', transport = 'none'", file.display()),
        )
        .table("mesh", "cells = [4], upper = 1")
        .table(
            "initial",
            "T = 700, p = 1e5, X = { H2 = 2, O2 = 1, N2 = 3.76 }",
        )
        .sides("slip", "")
        .set("time.end", 0.01)
        .run();
    // Cantera's, with a trace of 1e-12 of water.
    assert_near("T", run.solution().field("T")[1], 708.1, 0.1);
}

#[test]
fn warm_gas_that_is_no_flame_is_not_thickened() {
    let rows = [
        ("hot air", "300 + 1500*hot", "O2 = 1, N2 = 3.76"),
        (
            "burnt gas",
            "300 + 1500*hot",
            "O2 = '1 - hot', H2O = '2*hot', N2 = 3.76",
        ),
        (
            "cold fuel",
            "300 + 500*hot",
            "O2 = 1, H2 = '2*(1 - hot)', N2 = 3.76",
        ),
        ("a reactor", "1500 + 1e-3*hot", "O2 = 1, H2 = 2, N2 = 3.76"),
    ];
    check_all(rows, |(name, temperature, amounts)| {
        let case = hydrogen("mixture-averaged")
            .set("chemistry.enabled", true)
            .set("define.hot", "'(1 + tanh((x - 5e-3)/1e-3))/2'")
            .table("mesh", "cells = [20], upper = 0.01")
            .table(
                "initial",
                format!("T = '{temperature}', p = 1e5, X = {{ {amounts} }}"),
            )
            .sides("slip", "")
            .reconstruction("muscl")
            .table("time", "end = 2e-5, dt = 2e-7");
        let flame = "thickness = 3.3e-4, speed = 2.3, T_unburnt = 300, T_burnt = 2390";
        let [plain, modelled] = [case.clone(), case.table("les.thickened_flame", flame)]
            .map(|case| case.run().solution().field("T"));
        assert_near(name, largest(differences(&plain, &modelled)), 0.0, 1e-6);
    });
}
