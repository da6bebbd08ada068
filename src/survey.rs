//! Each array of a tree beside what its source produces. Checking and regenerating both start here.

use anyhow::{Context, Result};
use cwsr_assembler::Image;
use cwsr_isa::Target;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::code::Code;
use crate::diff::Diff;
use crate::format::header::Header;
use crate::log::Log;
use crate::source::Assembled;
use crate::status::Status;
use crate::tree::{Catalogue, Recipe, Tree};

/// No more, so that sources at the assembler's limits still fit in 1 GiB together.
const THREADS: usize = 2;

#[derive(Debug)]
pub struct Survey {
    pub header: Header,
    pub entries: Vec<Entry>,
    /// The C names of the header's arrays that no target builds.
    pub unknown: Vec<String>,
}

#[derive(Debug)]
pub struct Entry {
    pub recipe: Recipe,
    /// `None` if the header lacks the array.
    pub in_header: Option<Vec<u32>>,
    /// `None` if the source does not assemble. The reasons are in the log.
    pub image: Option<Image>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Matches,
    Differs,
    Missing,
    /// It matches, but the driver would not build.
    TooLarge,
    /// The source does not assemble.
    Failed,
}

impl Survey {
    /// Assembles the arrays for some targets, or with none, every array.
    pub fn new(tree: &Tree, wanted: &[Target], log: &mut Log) -> Result<Self> {
        let Catalogue {
            header,
            recipes,
            unknown,
        } = tree.catalogue(wanted, log)?;
        let pool = ThreadPoolBuilder::new().num_threads(THREADS).build();
        let sources: Vec<_> = pool.context("cannot start the threads")?.install(|| {
            recipes
                .par_iter()
                .with_max_len(1)
                .map(|recipe| tree.assemble(recipe, &[]))
                .collect()
        });
        let entry = |(recipe, source): (Recipe, Result<Assembled>)| Entry {
            in_header: header
                .array(recipe.target.array_name())
                .map(|array| array.words.clone()),
            image: source
                .and_then(|source| source.into_image(log))
                .inspect_err(|error| log.error(error))
                .ok(),
            recipe,
        };
        let entries = recipes.into_iter().zip(sources).map(entry).collect();
        Ok(Self {
            header,
            entries,
            unknown,
        })
    }

    pub fn status(&self) -> Status {
        let statuses = self.entries.iter().map(|entry| match entry.verdict() {
            Verdict::Matches => Status::Success,
            Verdict::Failed => Status::BadInput,
            Verdict::Differs | Verdict::Missing | Verdict::TooLarge => Status::Failure,
        });
        match statuses.max().unwrap_or_default() {
            Status::Success if !self.unknown.is_empty() => Status::NotModelled,
            status => status,
        }
    }
}

impl Entry {
    pub fn verdict(&self) -> Verdict {
        match (&self.image, &self.in_header) {
            (None, _) => Verdict::Failed,
            (_, None) => Verdict::Missing,
            _ if !self.is_up_to_date() => Verdict::Differs,
            _ if self.is_too_large() => Verdict::TooLarge,
            _ => Verdict::Matches,
        }
    }

    /// Whether the header has the words that the source produces.
    pub fn is_up_to_date(&self) -> bool {
        self.image
            .as_ref()
            .is_some_and(|image| self.in_header.as_deref() == Some(image.words()))
    }

    /// Whether the source produces more than the driver allows.
    pub fn is_too_large(&self) -> bool {
        self.image
            .as_ref()
            .is_some_and(|image| size_of_val(image.words()) as u64 > self.recipe.limit_bytes)
    }

    /// The size of what the source produces, against the driver's limit.
    pub fn describe_size(&self) -> String {
        let Some(words) = self.image.as_ref().map(Image::words) else {
            return format!("{} does not assemble", self.recipe.source);
        };
        let over = if self.is_too_large() {
            ", over the driver's limit"
        } else {
            ""
        };
        format!(
            "{:>4} words, {:>4} of {} bytes{over}",
            words.len(),
            size_of_val(words),
            self.recipe.limit_bytes
        )
    }

    /// The difference from the header's words to the source's, if there are both.
    pub fn diff(&self) -> Option<Diff<'_>> {
        let (old, new, target) = (
            self.in_header.as_ref()?,
            self.image.as_ref()?,
            self.recipe.target,
        );
        Some(Diff::new(
            Code::new(old, target, None),
            Code::new(new.words(), target, Some(new)),
        ))
    }
}

impl Verdict {
    pub fn text(self) -> &'static str {
        match self {
            Self::Matches => "matches",
            Self::Differs => "differs",
            Self::Missing => "missing",
            Self::TooLarge => "too large",
            Self::Failed => "not checked",
        }
    }
}
