//! What the report says about meshes whose answers are known.

use serde_json::{Value, json};

use super::*;
use crate::mesh::Report;

fn report(mesh: Result<Mesh>) -> Value {
    serde_json::to_value(Report::new(&mesh.unwrap())).unwrap()
}

fn worst(report: &Value, measure: &str) -> f64 {
    report["quality"][measure]["largest"].as_f64().unwrap()
}

#[test]
fn the_channel_is_counted_and_measured() {
    let report = report(parse(samples::SU2));
    let side = json!({"faces": 1, "area": 1.0});
    assert_eq!(report["cells"], json!({"quadrilateral": 1, "triangle": 2}));
    assert_eq!(report["boundaries"], json!({"inlet": side, "outlet": side}));
    assert_eq!(
        report["untagged_boundary"],
        json!({"faces": 4, "area": 4.0})
    );
    assert_eq!(report["bounds"], json!([[0.0, 0.0], [2.0, 1.0]]));
    assert_close(worst(&report, "aspect_ratio"), 2.0);
    assert_close(worst(&report, "volume_ratio"), 2.0);
    assert_close(
        worst(&report, "non_orthogonality_degrees"),
        libm::atan(0.2).to_degrees(),
    );
    assert_eq!(report["quality"]["volume_ratio"]["cell"], 0);
}

#[test]
fn periodic_faces_are_orthogonal_in_a_plain_box() {
    let report = report(generate(
        BoxShape::Hex,
        &[2, 7, 1],
        0.0,
        &[0, 1, 2].map(Periodic::Axis),
    ));
    assert_close(worst(&report, "aspect_ratio"), 24.0);
    assert_close(worst(&report, "non_orthogonality_degrees"), 0.0);
}

#[test]
fn the_checksum_ignores_order_and_noise_but_not_shape() {
    let checksum =
        |old, new| report(parse(samples::SU2.replace(old, new)))["geometry_checksum"].clone();
    let plain = checksum("1.0e0", "1");
    assert_eq!(checksum("5 1 2 5 1\n5 1 5 4 2", "5 1 5 4\n5 1 2 5"), plain);
    assert_eq!(checksum("1.0e0", "0.99999999999999"), plain);
    assert_ne!(checksum("1.0e0", "1.0001"), plain);
}

#[test]
fn the_text_names_each_boundary() {
    let text = Report::new(&parse(samples::SU2).unwrap()).to_string();
    for phrase in [
        "2D, 3 cells",
        "(0, 0) to (2, 1)",
        "\"untagged\": 4 faces, area 4",
    ] {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}
