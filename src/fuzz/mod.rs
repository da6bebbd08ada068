//! Seeded fuzzing of the parsers: damaged files may be refused, but never cause a panic or a hang.
//!
//! `PROPTEST_CASES=100000 PROPTEST_RNG_SEED=7 cargo test --package cwsr fuzz` searches further.

pub mod damage;

use std::fs;
use std::path::{Path, PathBuf};

use cwsr_assembler::Label;
use cwsr_isa::Target;
use proptest::prelude::*;
use proptest::sample::select;

use self::damage::{config, damaged};
use crate::code::Code;
use crate::diff::{Diff, Width};
use crate::format::header::Header;
use crate::format::{elf, hex};
use crate::tree::{self, Tree};
use crate::{listing, patch, text};

fn data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/data")
        .join(path)
}

fn files(directory: &str) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> = fs::read_dir(data(directory))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

fn sample_elf() -> Vec<u8> {
    elf::write(
        &[0xbfa0_0000, 0xbfb0_0000],
        "gfx1200",
        "all",
        &[Label {
            name: "last".into(),
            offset_words: 1,
        }],
    )
    .unwrap()
}

/// Any words, and many that are short branches on one generation or another.
fn words() -> impl Strategy<Value = Vec<u32>> {
    let branch = (select(&[0xbfa0_0000, 0xbf82_0000][..]), -8..8i16);
    let branch =
        branch.prop_map(|(opcode, distance): (u32, _)| opcode | u32::from(distance as u16));
    prop::collection::vec(prop_oneof![any::<u32>(), branch], 0..16)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_header_that_is_read_can_be_rewritten(
        bytes in damaged(vec![fs::read(data("tree").join(tree::HEADER)).unwrap()]),
        words in prop::collection::vec(any::<u32>(), 0..5),
    ) {
        let Ok(old) = Header::parse(bytes) else { return Ok(()) };
        let (first, others) = old.arrays().split_first().unwrap();
        let new = Header::parse(old.rewritten(&[(&first.name, &words), ("added", &words)])).unwrap();
        prop_assert_eq!(&new.array(&first.name).unwrap().words, &words);
        prop_assert_eq!(&new.array("added").unwrap().words, &words);
        for array in others {
            prop_assert_eq!(&new.array(&array.name).unwrap().words, &array.words);
        }
    }

    #[test]
    fn any_words_can_be_listed_and_compared(target in select(&Target::ALL[..]), old in words(), new in words()) {
        let code = |words| Code::new(words, target, None);
        let listing = listing::write(&code(&old));
        let mut digits = old.iter().map(|word| format!("{word:08x}"));
        prop_assert!(digits.all(|word| listing.contains(&word)));
        let diff = Diff::new(code(&old), code(&new)).render("old", "new", Width::Full);
        prop_assert_eq!(diff.contains("@@ -"), old != new);
    }

    #[test]
    fn a_hex_listing_that_is_read_can_be_written(bytes in damaged(vec![hex::write(&[1, 2, u32::MAX]).into()])) {
        if let Ok(words) = hex::read(&text::decode(&bytes)) {
            prop_assert_eq!(hex::read(&hex::write(&words)).unwrap(), words);
        }
    }

    #[test]
    fn an_elf_gives_no_more_code_than_it_holds(bytes in damaged(vec![sample_elf()])) {
        if let Ok(code) = elf::read(&bytes) {
            prop_assert!(size_of_val(&*code.words) <= bytes.len());
        }
    }

    #[test]
    fn a_patch_that_applies_adds_only_lines_that_exist(bytes in damaged(files("patches/good"))) {
        let tree = Tree::open(&data("tree")).unwrap();
        let patched = patch::parse(Path::new("fuzz"), &bytes).and_then(|patches| tree.patched(&patches));
        let Ok(patched) = patched else { return Ok(()) };
        for name in patched.touched_files() {
            let lines = patched.read(name).ok().flatten().map_or(0, |bytes| text::line_number(&bytes, bytes.len()));
            prop_assert!(patched.added_lines(name).iter().all(|line| (1..lines).contains(line)));
        }
    }

    #[test]
    fn a_size_limit_is_read_only_for_the_array_that_has_it(
        device in damaged(vec![fs::read(data("tree/kfd_device.c")).unwrap()]),
        private in damaged(vec![fs::read(data("tree/kfd_priv.h")).unwrap()]),
    ) {
        let driver = tree::Driver::new(&device, &private);
        let name = "cwsr_trap_gfx12_hex";
        prop_assert!(driver.uses(name) || driver.limit_bytes(name) == driver.limit_bytes("absent"));
    }
}
