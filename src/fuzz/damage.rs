//! Damages sample files, the same way on every run.

use std::cell::Cell;
use std::fmt::Debug;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

/// The same cases on every run, unless the environment asks for others.
pub fn config() -> ProptestConfig {
    let mut config = ProptestConfig {
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

/// Checks a property that first reads its input, and says whether it could. A parser that refused
/// or took everything would pass any such property, so each must happen in one case of fifty.
#[track_caller]
pub fn check<T: Debug>(
    inputs: impl Strategy<Value = T>,
    property: impl Fn(T) -> Result<bool, TestCaseError>,
) {
    let (read, cases) = (Cell::new(0), config().cases);
    let outcome = TestRunner::new(config()).run(&inputs, |input| {
        read.set(read.get() + u32::from(property(input)?));
        Ok(())
    });
    outcome.unwrap();
    let rarer = read.get().min(cases - read.get());
    assert!(
        rarer >= cases / 50,
        "{} of {cases} inputs were read",
        read.get()
    );
}

/// Text that means something to one of the parsers.
#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "\n", "\r", "\r\n", "\\\n", "\t", "\0", "é", "\u{feff}", "/*", "*/", "//", "#", "\"", "'", "(", ")", "[", "]",
    "{", "}", "=", ";", ",", "0", "0x", "4294967295", "18446744073709551615", "<<", "<<<<<<< ", "\n+", "\n-", "\n\\",
    "\n@@", "\n@@ -0,0 +1 @@\n", "\n@@ -4294967295 +1,0 @@\n", "\n--- ", "\n+++ /dev/null\n", "\ndiff --git ",
    "\nrename from ", "\nnew file ", "\ndeleted file ", "\nFrom x\nSubject: [PATCH 1/1]\n", "\n--cut\n",
    "\nContent-Type: message/rfc822\n\n", "\nContent-Transfer-Encoding: base64\n",
];

/// One of the samples, with a few stretches overwritten, dropped or added.
pub fn damaged(samples: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let filling = prop_oneof![
        select(FRAGMENTS).prop_map(|fragment| fragment.as_bytes().to_vec()),
        prop::collection::vec(any::<u8>(), 0..4),
    ];
    let length =
        prop_oneof![4 => Just(None), 4 => (0..40usize).prop_map(Some), 1 => Just(Some(usize::MAX))];
    let edits = prop::collection::vec((any::<Index>(), length, filling), 1..4);
    (select(samples), edits).prop_map(|(mut bytes, edits)| {
        for (place, length, filling) in edits {
            let start = place.index(bytes.len() + 1);
            let length = length.unwrap_or(filling.len()).min(bytes.len() - start);
            bytes.splice(start..start + length, filling);
        }
        bytes
    })
}
