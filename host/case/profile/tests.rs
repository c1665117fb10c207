//! Profiles as programs and people save them.

use proptest::prelude::*;

use super::*;
use crate::case::reader::POSITIVE;

const CLEAN: &str = "x,note,T\n0,cold,300\n0.5,warm,450.5\n1,hot,2000\n";

fn temperatures(text: &str) -> Result<Vec<[f64; 2]>> {
    Ok(Profile::parse(text, "p.csv")?
        .column("T", POSITIVE)?
        .map_or(Vec::new(), |column| column.knots))
}

#[test]
fn what_could_be_misread_is_refused_or_named() {
    for (text, cause) in [
        ("x\tT\n0.5\t1,200", "points and commas"),
        ("x\tT\n0\t1,200\n1\t1,300", "between thousands"),
        ("x,T [F]\n0,300", "\"F\" is not a known unit of T"),
        ("x,t,rho,p\n0,0.2,1,1", "a time or a temperature"),
        ("x,T\n0,300\n#DIV/0!,400", "#DIV/0!"),
    ] {
        let error = temperatures(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let note = Profile::parse("x,T,D\n0,1,2", "p.csv").unwrap().note(None);
    assert!(note.unwrap().contains("[\"D\"]"));
}

#[test]
fn a_flame_of_canteras_has_its_own_names() {
    let profile = Profile::parse("grid,velocity,T,D,Y_CH2(S)\n0,2,300,1.25,0", "p.csv").unwrap();
    let value = |name| {
        profile
            .column(name, POSITIVE)
            .unwrap()
            .unwrap()
            .as_constant()
    };
    assert_eq!([value("u"), value("rho")], [Some(2.0), Some(1.25)]);
    assert_eq!(profile.header.names[4], "Y_CH2(S)");
}

#[test]
fn files_as_people_save_them_read_alike() {
    for text in [
        CLEAN,
        "\u{feff}\"X\", \"a, b\", t\r\n\r\n0,,3D2\r\n.5,,450.5\r\n1,,2E+3\r\n,,\r\n",
        "# by hand\nx;T;\n0;300;\n0,5;450,5;\n1;2000;",
        "# x,T\n0,300\n0.5,450.5\n1,2000",
        "# made from x and y\n# x T\n0 300\n5e-01 4.505e+02\n1 2e3\n# x done",
        "Traverse 4 along x\n,,\nrig,7\nx,T\n0,300\n0.5,450.5\n1,2000",
        "x [mm] Temperature (K)\n0 300\n500 450.5\n1000 2000",
        "x;T\n[cm];[K]\n0;300\n50;450,5\n100;2 000",
        "x,T\n0,300\n\"0,5\",\"450,5\"\n1,\"2.000,00\"",
        "x\tT\n0\t300\n0.5\t450.5\n1\t2,000.0",
        "x\tT\n0\t300,000\n0,500\t450,500\n1\t2000,000",
        "x\tT\r1\t2000\r0.5\t450.5\r0\t300",
        "x,T,note\n0,300,\n0.5,450.5,warm\n1,2000,",
        "\tx\tT\n0\t0\t300\n1\t0.5\t450.5\n2\t1\t2000",
        "  x    T\n  0  300\n 0.5  450.5\n 1 2000",
    ] {
        assert_eq!(
            temperatures(text).unwrap(),
            [[0.0, 300.0], [0.5, 450.5], [1.0, 2000.0]],
            "{text:?}"
        );
    }
}

#[test]
fn faults_are_named_with_their_lines() {
    for (text, phrases) in [
        ("", ["no rows", "p.csv"]),
        ("x,T\n", ["no rows", "p.csv"]),
        ("0,300\n1,400", ["no column \"x\"", "p.csv:1"]),
        ("x,T\n0,300\n\n1,4,5", ["3 values", "p.csv:4"]),
        ("x,T\n0,300\n2,400\n1,500", ["turns back", "p.csv:4"]),
        ("x,T\n0,300\n1,nan", ["T is \"nan\"", "p.csv:3"]),
        ("x,T,T\n0,300,1", ["two columns", "p.csv:1"]),
    ] {
        let message = temperatures(text).unwrap_err().to_string();
        assert!(
            phrases.iter().all(|phrase| message.contains(phrase)),
            "{message}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_gives_sorted_knots_or_an_error(place in 0..CLEAN.len(), length in 0..4_usize, insert in "[-,;\t\n\"#.0-9eé]{0,3}") {
        let text = format!("{}{insert}{}", &CLEAN[..place], &CLEAN[CLEAN.len().min(place + length)..]);
        prop_assert!(temperatures(&text).unwrap_or_default().is_sorted_by_key(|knot| knot[0]));
    }
}
