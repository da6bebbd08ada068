//! A handler beside the emulator's reading of it, which maps the emulator's places to source lines.

use cwsr_assembler::Origin;
use cwsr_emulator::{Program, Site};

use crate::code::Place;
use crate::handler::Handler;
use crate::text;

/// A handler and its decoded form.
#[derive(Clone, Copy)]
pub struct DecodedHandler<'a> {
    pub handler: &'a Handler,
    pub program: &'a Program,
}

impl<'a> DecodedHandler<'a> {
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
}
