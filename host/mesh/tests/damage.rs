//! Truncated and mutated files are refused in the usual form, or read as a valid mesh.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;
use crate::mesh::Report;

const WORDS: [&str; 12] = [
    "",
    "0",
    "1",
    "2",
    "3",
    "5",
    "-1",
    "1e-300",
    "inf",
    "4294967295",
    "9223372036854775807",
    "$é",
];

fn check(bytes: &[u8]) {
    // Starting ranks is slow, so they get a sample.
    let on_ranks = xxhash_rust::xxh3::xxh3_64(bytes).is_multiple_of(16);
    match if on_ranks {
        parse(bytes)
    } else {
        parse_alone(bytes)
    } {
        Ok(mesh) => {
            assert!(mesh.volumes.iter().all(|&volume| volume > 0.0));
            assert!(!Report::new(&mesh).to_string().contains("NaN"));
        }
        refusal => assert_refused(refusal, &["sample"]),
    }
}

#[test]
fn truncation_is_noticed() {
    for sample in samples::all() {
        for length in 0..sample.trim_ascii_end().len() {
            if sample[length..].starts_with(b"NMARK") {
                // This is how Gmsh saves a mesh with no groups.
                let mesh = parse(&sample[..length]).unwrap();
                assert_close(boundary_area(&mesh, "untagged"), 6.0);
                continue;
            }
            if sample[length..]
                .trim_ascii_start()
                .starts_with(b"$Polytopes")
            {
                assert_refused(parse(&sample[..length]), &["physical group"]);
                continue;
            }
            // A few bytes are too few to tell the format.
            let phrase = if length < 6 { "" } else { "ends early" };
            assert_refused(parse(&sample[..length]), &[phrase]);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn changed_bytes_never_panic(
        mut sample in select(samples::all()),
        changes in prop::collection::vec(any::<(Index, u8)>(), 1..4),
    ) {
        for (place, byte) in changes {
            *place.get_mut(&mut sample) = byte;
        }
        check(&sample);
    }

    #[test]
    fn changed_words_never_panic(
        sample in select(samples::texts().to_vec()),
        changes in prop::collection::vec((any::<Index>(), select(&WORDS[..])), 1..4),
    ) {
        let sample = sample.replace('\n', " \n ");
        let mut words: Vec<_> = sample.split(' ').collect();
        for (place, word) in changes {
            *place.get_mut(&mut words) = word;
        }
        check(words.join(" ").as_bytes());
    }
}
