//! What version 0.1.0 gave, and users may have stored: the ids of findings and the fields of JSON.
//!
//! `tests/data/released` holds that version's output. An edit that came later has no row there.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::replay::{FORGETS_OWED_VGPRS, IS_NOT_MODELLED};
use crate::review::{REVIEW, series};
use crate::support::*;

/// That version took an undefined VCCZ in the saved STATUS for a finding, and a wrong one for
/// nothing. Both have the warning `stale-status`.
const CORRECTED: [&str; 2] = ["layout-5dd0122e", "layout-0be5b895"];

/// The rest of each row that starts with `key`.
fn rows(file: &str, key: &str) -> Vec<String> {
    let text = fs::read_to_string(repository("tests/data/released").join(file)).unwrap();
    let rests = text
        .lines()
        .filter_map(|row| row.strip_prefix(key)?.strip_prefix(':'));
    rests.map(|rest| rest.trim().to_owned()).collect()
}

/// How the findings of an edited handler, as kinds by id, differ from the released ones.
pub fn changed_findings(
    handler: &str,
    edit: &str,
    found: &BTreeMap<String, String>,
) -> Option<String> {
    let key = format!("{} {edit}", handler.rsplit(' ').next().unwrap());
    let rows = rows("findings.txt", &key);
    assert!(
        edit != "unedited" || !rows.is_empty(),
        "there is no row for {key}"
    );
    let with_kind = |id: &str| (id.to_owned(), id.rsplit_once('-').unwrap().0.to_owned());
    let released: BTreeMap<_, _> = rows.first()?.split_whitespace().map(with_kind).collect();
    // A finding may be joined by one that it used to hide.
    let is_kept = released
        .iter()
        .all(|(id, kind)| found.get(id) == (!CORRECTED.contains(&id.as_str())).then_some(kind));
    (!is_kept).then(|| format!("{key}: was {:?}, is {found:?}", released.keys()))
}

#[test]
fn each_row_of_findings_is_for_an_edit_that_exists() {
    let text = fs::read_to_string(repository("tests/data/released/findings.txt")).unwrap();
    let edits = text
        .lines()
        .map(|row| row.split([' ', ':']).nth(1).unwrap());
    for edit in edits.filter(|edit| *edit != "unedited") {
        assert!(
            repository(&format!("tests/data/edits/{edit}.toml")).exists(),
            "{edit}"
        );
    }
}

/// The path and the type of every value that is not null.
fn fields(path: String, value: &Value, all: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            items
                .iter()
                .for_each(|item| fields(format!("{path}[]"), item, all));
            "array"
        }
        Value::Object(members) => {
            return members
                .iter()
                .for_each(|(name, member)| fields(format!("{path}.{name}"), member, all));
        }
    };
    all.insert(format!("{path} {kind}"));
}

#[test]
fn json_keeps_every_released_field_and_its_type() {
    let mut printed: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    let narrow_scope = ("work scope:SCOPE_SYS", "work");
    let dead = ("L_RESUME:", "    s_branch L_RESUME\n    s_nop 1\nL_RESUME:");
    for edits in [
        &[FORGETS_OWED_VGPRS, narrow_scope, dead][..],
        &[IS_NOT_MODELLED],
    ] {
        let sandbox = series(&[], edits);
        let mut note = |arguments: &'static str, case: Option<&str>| {
            let run = sandbox.cwsr(&format!("{arguments} --json {}", case.unwrap_or("")));
            let report = run.finish().json();
            let command = arguments.split(' ').next().unwrap();
            fields(String::new(), &report, printed.entry(command).or_default());
            report
        };
        note("check --kernel linux", None);
        note(REVIEW, None);
        let report = note("verify --kernel new --cases 20", None);
        let case = report["findings"][0]["case"].as_str();
        note("replay", case.or(Some("cwsr-cases/unmodelled.toml")));
    }
    for (command, printed) in printed {
        let mut released = rows("fields.txt", command);
        assert!(!released.is_empty(), "{command}");
        released.retain(|field| !printed.contains(field));
        assert!(released.is_empty(), "{command} lacks {released:#?}");
    }
}
