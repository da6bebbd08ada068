//! A diff that cannot be read is never dropped without a word, even beside one that can.

use std::fs;

use crate::support::*;

const DIFF: &str = "--- a/cwsr_trap_handler_gfx12.asm\n+++ b/cwsr_trap_handler_gfx12.asm\n@@ -0,0 +1 @@\n+// A remark.\n";

fn good() -> String {
    fs::read_to_string(repository("tests/data/patches/good/plain.diff")).unwrap()
}

fn mail(subject: &str, rest: &str) -> String {
    format!("From x\nSubject: {subject}\n{rest}\n")
}

fn prefixed(prefix: &str) -> String {
    DIFF.lines()
        .map(|line| format!("{prefix}{line}\n"))
        .collect()
}

fn check(patch: &str) -> Run {
    Sandbox::with_small_tree()
        .cwsr("check --kernel linux --patch -")
        .stdin(patch)
}

fn multipart(subtype: &str, first: &str, second: &str) -> String {
    format!(
        "Content-Type: multipart/{subtype}; boundary=cut\n\n--cut\n{first}\n--cut\n{second}\n--cut--\n"
    )
}

#[test]
fn a_diff_in_another_form_is_refused_wherever_it_stands() {
    for (other, cause) in [
        (prefixed("    "), "indented"),
        (prefixed("\u{a0}"), "indented"),
        (prefixed("> "), "quoted"),
        (
            "*** a/x.asm\n--- b/x.asm\n***************\n*** 1 ****\n! a\n--- 1 ----\n! b\n".into(),
            "diff -c",
        ),
        (
            "diff a/x.asm b/x.asm\n3c3,4\n< a\n---\n> b\n".into(),
            "without context",
        ),
        (
            "Content-Transfer-Encoding: base64\n\nLS0tIGEK\n".into(),
            "encoded",
        ),
        ("begin 644 fix.patch\n&+2TM(&$*\n`\nend\n".into(), "encoded"),
        ("Only in b: cwsr_trap_handler_gfx13.asm\n".into(), "diff -N"),
        (
            "Binary files a/cwsr_trap_handler.h and b/cwsr_trap_handler.h differ\n".into(),
            "not shown",
        ),
    ] {
        let good = good();
        for patch in [
            format!("{good}\n{other}"),
            format!("{other}\n{good}"),
            mail("One", &format!("\n{good}")) + &mail("Two", &format!("\n{other}")),
        ] {
            check(&patch).exits(2).says(cause);
        }
    }
}

#[test]
fn a_part_of_a_mail_that_is_not_read_is_refused() {
    let plain = format!("\n{}", good());
    let html = format!("Content-Type: text/html\n\n<pre>{DIFF}</pre>");
    let packed = "Content-Type: application/gzip\nContent-Transfer-Encoding: base64\n\nH4sIAAAAAAAAAwMAAAAAAAAAAAA=";
    for (part, cause) in [(&*html, "in HTML"), (packed, "compressed attachment")] {
        check(&(mail("One", &plain) + &mail("Two", part)))
            .exits(2)
            .says(cause);
        check(&mail("One", &multipart("mixed", &plain, part)))
            .exits(2)
            .says(cause);
    }
    check(&(mail("One", &plain) + &mail("[PATCH] Two", "\nSee the link.")))
        .exits(2)
        .says("holds no unified diff");
    check(&mail("One", &multipart("alternative", &plain, &html)))
        .exits(0)
        .quietly();
}

#[test]
fn a_diff_that_only_comments_on_the_patch_is_left_out_aloud() {
    let good = good();
    let interdiff = format!("\nInterdiff:\n{}\n{good}", prefixed("  "));
    check(&mail("[PATCH v2] One", &interdiff))
        .exits(0)
        .says("in its commit message");
    let letter = mail("[PATCH 0/1] Series", &format!("\n{DIFF}"));
    check(&(letter + &mail("[PATCH 1/1] One", &format!("\n{good}"))))
        .exits(0)
        .says("is a cover letter, so its diff is left out");
    let thread = |reply: &str| {
        mail("[PATCH] One", &format!("\n{good}")) + &mail("Re: [PATCH] One", &format!("\n{reply}"))
    };
    check(&thread(DIFF))
        .exits(0)
        .says("is a reply, so its diff is left out");
    check(&thread(&format!("You wrote:\n{}Fine.", prefixed("> "))))
        .exits(0)
        .quietly();
}

#[test]
fn a_missing_mail_is_seen_however_the_subject_is_tagged() {
    let check = |subject| check(&mail(subject, &format!("\n{}", good()))).exits(0);
    for subject in [
        "[1/2] One",
        "[v2,01/02] One",
        "[amd-gfx] [PATCH v2][1/2] One",
        "Fwd: [RFC PATCH 1/2] One",
        "[PATCH 6.1/6.6 1/2] One",
        "[PATCH1/2] One",
    ] {
        check(subject).says("the series lacks mail 2/2");
    }
    for subject in [
        "[PATCH] Swap v[1/2]",
        "Use [1/2] of LDS",
        "[PATCH gfx12/11] One",
    ] {
        check(subject).quietly();
    }
}

#[test]
fn changes_after_the_end_of_a_hunk_are_not_dropped() {
    let patch = format!("{}     s_endpgm\n+    s_nop 1\n", good());
    check(&patch)
        .exits(2)
        .says("does not agree with its line counts");
}
