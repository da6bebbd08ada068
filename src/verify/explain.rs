//! Findings and places in a handler, written as a compiler would, and narrow enough for a mail.

use cwsr_assembler::Origin;
use cwsr_emulator::{Finding, Program, Site, Unmodelled};

use crate::code::Place;
use crate::handler::Handler;
use crate::output::{self, BAD, CAUTION, PLACE};
use crate::text;

/// A handler and its decoded form.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub handler: &'a Handler,
    pub program: &'a Program,
}

impl<'a> Subject<'a> {
    /// Where an instruction came from, if the handler has a source.
    pub fn origin(&self, site: Site) -> Option<Origin<'a>> {
        self.handler.image.as_ref()?.origin(site.index())
    }

    /// `save.asm:12`, or the offset in bytes if there is no source.
    pub fn place(&self, site: Site) -> String {
        match self.origin(site) {
            Some(origin) => Place::new(origin.file, origin.line, origin.text).to_string(),
            None => format!("offset {:#x}", 4 * site.index()),
        }
    }

    /// The source line without its comment, or else the instruction.
    pub fn statement(&self, site: Site) -> String {
        const MAX_WORDS: usize = 24;
        let Some(origin) = self.origin(site).filter(|origin| !origin.is_added) else {
            return self.program.text(site);
        };
        let words = Place::new(origin.file, origin.line, origin.text).words();
        Vec::from_iter(words.take(MAX_WORDS).map(text::excerpt)).join(" ")
    }

    /// The place, its line, and the calls that led there.
    pub fn snippet(&self, site: Site) -> String {
        let arrow = output::paint(PLACE, "  -->");
        let mut text = format!("{arrow} {}\n", self.place(site));
        let bar = format!("{} ", output::paint(PLACE, "    |"));
        text += &output::wrapped(&bar, &format!("{bar}    "), &self.statement(site));
        let origin = self.origin(site);
        for call in origin.iter().flat_map(|origin| &origin.calls).take(8) {
            let place = Place::new(call.file, call.line, call.text);
            let line = format!("in {}, called at {place}", call.function);
            text += &output::wrapped("      ", "          ", &line);
        }
        text
    }

    /// `remarks` are further labelled lines, such as the case and how to replay it.
    pub fn finding(
        &self,
        finding: &Finding,
        is_allowed: bool,
        remarks: &[(&str, String)],
    ) -> String {
        let (style, level) = if is_allowed {
            (CAUTION, "allowed")
        } else {
            (BAD, "error")
        };
        let heading = output::paint(style.bold(), format_args!("{level}[{}]", finding.kind));
        let mut text = output::wrapped(&format!("{heading}: "), "    ", &finding.message);
        text += &self.snippet(finding.site);
        for note in &finding.notes {
            text += &remark(&format!("wave {}", note.wave), &note.text);
            text += &self.snippet(note.site);
        }
        text += &remark("assumes", finding.assumption);
        text += &remark("id", &finding.id);
        text.extend(
            remarks
                .iter()
                .map(|(label, content)| remark(label, content)),
        );
        text
    }

    pub fn unmodelled(&self, unmodelled: &Unmodelled) -> String {
        let heading = output::paint(BAD.bold(), "no verdict");
        output::wrapped(&format!("{heading}: "), "    ", &unmodelled.to_string())
            + &self.snippet(unmodelled.site)
    }
}

/// A labelled line under a finding. A command stays on one line, so that it can be copied.
pub fn remark(label: &str, content: &str) -> String {
    let prefix = format!("{} {label}: ", output::paint(PLACE, "    ="));
    match content.starts_with("cwsr ") {
        true => format!("{prefix}{content}\n"),
        false => output::wrapped(&prefix, "      ", content),
    }
}
