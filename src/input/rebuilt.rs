//! Each array of a tree beside what its source produces. Checking and regenerating both start here.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use cwsr_assembler::Image;

use crate::input::format::header::Header;
use crate::input::log::Log;

use crate::input::source::Assembled;
use crate::input::tree::{Catalogue, Recipe, Selection, Tree, UnknownArray};

use crate::status::Status;
use crate::threads;

#[derive(Debug)]
pub struct Survey {
    pub header: Arc<Header>,
    pub entries: Vec<Entry>,
    pub unknown: Vec<UnknownArray>,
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
    /// Assembles the selected arrays.
    pub fn new(tree: &Tree, selection: &Selection, log: &mut Log) -> Result<Self> {
        let Catalogue {
            header,
            recipes,
            unknown,
        } = tree.catalogue(selection, log)?;
        let sources = assemble_all(tree, &recipes);
        let entry = |(recipe, source): (Recipe, Result<Assembled>)| Entry {
            in_header: header
                .array(&recipe.array.c_name())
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

    /// The header with what the sources produce, for those that assemble.
    pub fn regenerated_header(&self) -> Vec<u8> {
        let stale = self.entries.iter().filter(|entry| !entry.is_up_to_date());
        let changes = stale
            .filter_map(|entry| Some((entry.recipe.array.c_name(), entry.image.as_ref()?.words())));
        self.header.rewritten(&Vec::from_iter(changes))
    }

    /// The width of a column of the arrays' names.
    pub fn name_width(&self) -> usize {
        let lengths = self
            .entries
            .iter()
            .map(|entry| entry.recipe.array.as_str().len());
        lengths.fold(10, usize::max)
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

/// One result for each recipe, in their order.
fn assemble_all(tree: &Tree, recipes: &[Recipe]) -> Vec<Result<Assembled>> {
    let mut by_source: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, recipe) in recipes.iter().enumerate() {
        by_source.entry(&recipe.source).or_default().push(index);
    }
    let mut groups = Vec::from_iter(by_source);
    groups.sort_by_key(|(_, indices)| std::cmp::Reverse(indices.len()));
    let assemble = |(name, indices): (&str, Vec<usize>)| {
        let own = Vec::from_iter(indices.iter().map(|&index| &recipes[index]));
        let results: Vec<_> = match tree.assemble_each(name, &own) {
            Ok(all) => all.into_iter().map(Ok).collect(),
            Err(error) => own.iter().map(|_| Err(anyhow!("{error:#}"))).collect(),
        };
        indices.into_iter().zip(results)
    };
    // With more threads, sources at the assembler's limits would not fit in 1 GiB together.
    let results = threads::map_in_pairs(groups, assemble).into_iter();
    let in_order = BTreeMap::from_iter(results.flatten());
    in_order.into_values().collect()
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
