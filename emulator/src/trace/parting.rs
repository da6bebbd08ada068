//! Holds a run that goes wrong against one of the same case that does not, and follows the
//! differences back from the symptom to the point at which the two part ways.

use std::collections::{HashMap, HashSet};

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::recording::{Recording, Symptom};
use crate::program::Program;
use crate::vocabulary::{Happening, Note, Place, Site};

/// Which instructions of a handler are which of another, the reference.
#[derive(Default)]
pub(crate) struct Alignment {
    counterparts: HashMap<Site, Site>,
    /// Those that are added or altered.
    pub changed: HashSet<Site>,
    /// The instructions that follow removed ones, each with the first of those.
    pub gaps: HashMap<Site, Site>,
    removed: HashSet<Site>,
}

impl Alignment {
    pub fn new(program: &Program, reference: &Program) -> Alignment {
        let [old, new] = [reference, program].map(|it| Vec::from_iter(it.instructions()));
        // A branch is known by its mnemonic, since its distance changes when code moves.
        let keys = |program: &Program, sites: &[Site]| {
            Vec::from_iter(sites.iter().map(|&site| {
                let mnemonic = program.instruction(site).map(|it| it.mnemonic());
                (mnemonic, program.stable_words(site).to_vec())
            }))
        };
        let mut alignment = Alignment::default();
        let (old_keys, new_keys) = (keys(reference, &old), keys(program, &new));
        for block in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
            let (tag, olds, news) = block.as_tag_tuple();
            let (after, olds, news) = (new.get(news.end), &old[olds], &new[news]);
            if tag != DiffTag::Equal {
                alignment.changed.extend(news);
            }
            if olds.len() == news.len() {
                let pairs = news.iter().copied().zip(olds.iter().copied());
                alignment.counterparts.extend(pairs);
            } else if let Some(&first) = olds.first() {
                alignment.removed.extend(olds);
                let next = news.first().or(after);
                alignment.gaps.extend(next.map(|&site| (site, first)));
            }
        }
        alignment
    }

    /// For two handlers that differ at some sites, with no code moved.
    pub fn in_place(program: &Program, changed: &[Site]) -> Alignment {
        let sites = (0..program.ops.len() as u32).map(Site);
        Alignment {
            counterparts: sites.map(|site| (site, site)).collect(),
            changed: changed.iter().copied().collect(),
            ..Alignment::default()
        }
    }
}

/// A step at which the runs differ.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub step: usize,
    role: Role,
}

#[derive(Clone, Copy)]
enum Role {
    /// It leaves another value in a place than the reference has after the given step.
    Writes(Place, Option<(usize, Place)>),
    /// In the reference it writes this place.
    Misses(Place),
    Branches,
    /// In the reference, the instruction at this site comes before it.
    Follows(Site),
}

impl Link {
    /// Branches and memory say more of the way than moves between registers do.
    pub fn weight(&self) -> u8 {
        match self.role {
            Role::Branches | Role::Misses(_) | Role::Follows(_) => 2,
            Role::Writes(Place::Record { .. } | Place::Scratch { .. } | Place::Lds { .. }, _) => 1,
            Role::Writes(..) => 0,
        }
    }
}

pub(crate) struct Parting<'a> {
    run: &'a Recording<'a>,
    reference: &'a Recording<'a>,
    alignment: &'a Alignment,
    /// For each step, the same step of the other run.
    twins: Vec<Option<usize>>,
    reference_twins: Vec<Option<usize>>,
}

/// A wave, its visit to the handler, a site of the reference, and how often that had run.
type Key = (usize, usize, Site, usize);

fn keys(run: &Recording, site_of: impl Fn(Site) -> Option<Site>) -> Vec<Option<Key>> {
    let (mut visits, mut counts) = (HashMap::new(), HashMap::new());
    let keys = run.steps().iter().map(|step| {
        let key = step.instruction().and_then(|(wave, site)| {
            let (visit, site) = (visits.get(&wave).copied().unwrap_or(0), site_of(site)?);
            let count = counts.entry((wave, visit, site)).or_insert(0);
            *count += 1;
            Some((wave, visit, site, *count))
        });
        for milestone in &step.milestones {
            if let Happening::Trapped { .. } | Happening::Relaunched { .. } = milestone.what {
                *visits.entry(milestone.wave).or_insert(0) += 1;
            }
        }
        key
    });
    keys.collect()
}

impl<'a> Parting<'a> {
    pub fn new(run: &'a Recording, reference: &'a Recording, alignment: &'a Alignment) -> Self {
        let own = keys(run, |site| alignment.counterparts.get(&site).copied());
        let other = keys(reference, Some);
        let twins = |from: &[Option<Key>], to: &[Option<Key>]| {
            let steps: HashMap<Key, usize> = (to.iter().zip(0..))
                .filter_map(|(key, step)| Some(((*key)?, step)))
                .collect();
            Vec::from_iter(from.iter().map(|key| steps.get(key.as_ref()?).copied()))
        };
        Parting {
            run,
            reference,
            alignment,
            twins: twins(&own, &other),
            reference_twins: twins(&other, &own),
        }
    }

    /// The differences that lead to a symptom, the earliest first.
    pub fn way_to(&self, symptom: &Symptom) -> Vec<Link> {
        let step = symptom.step;
        let wrong_place = self.twins[step].and_then(|twin| {
            let pairs = symptom.places.iter().map(|&place| (place, place));
            self.latest_difference(pairs, step, twin)
        });
        let mut next = wrong_place
            .or_else(|| self.before(step, None))
            .or_else(|| self.other_branch(step).filter(|_| !self.is_changed(step)));
        let (mut links, mut limit) = (Vec::new(), step + 1);
        while let Some(link) = next.filter(|link| link.step < limit) {
            links.push(link);
            limit = link.step;
            next = match link.role {
                Role::Follows(_) => None,
                Role::Writes(place, _) => self.before(link.step, Some(place)),
                _ => self.before(link.step, None),
            };
        }
        links.reverse();
        links
    }

    fn is_changed(&self, step: usize) -> bool {
        let site = self.run.steps()[step].site;
        site.is_some_and(|site| self.alignment.changed.contains(&site))
    }

    /// Whether a difference comes straight from a change to the code.
    pub fn is_at_change(&self, link: &Link) -> bool {
        self.is_changed(link.step) || matches!(link.role, Role::Follows(_))
    }

    /// The difference that a step has from its inputs, or that it owes its being run to.
    fn before(&self, step: usize, written: Option<Place>) -> Option<Link> {
        let Some(twin) = self.twins[step] else {
            return self.other_branch(step).filter(|_| !self.is_changed(step));
        };
        let paired = |own: &[Place], other: &[Place]| match own.len() == other.len() {
            true => Vec::from_iter(own.iter().copied().zip(other.iter().copied())),
            false => Vec::new(),
        };
        let mut operands = paired(self.run.operands(step), self.reference.operands(twin));
        let sources = written.and_then(|place| {
            let other = self.reference.sources(twin, place)?;
            Some(paired(&self.run.sources(step, place)?, &other))
        });
        let mut sources = sources.unwrap_or_default();
        if self.is_changed(step) {
            // Another operand may be the very change.
            operands.retain(|pair| pair.0 == pair.1);
            sources.retain(|pair| pair.0 == pair.1);
        }
        // A wrong address comes before the wrong data that it leads to.
        let (scalars, others): (Vec<_>, Vec<_>) =
            (operands.into_iter()).partition(|pair| matches!(pair.0, Place::Scalar { .. }));
        [scalars, sources, others]
            .into_iter()
            .find_map(|pairs| self.latest_difference(pairs.into_iter(), step, twin))
    }

    fn latest_difference(
        &self,
        pairs: impl Iterator<Item = (Place, Place)>,
        step: usize,
        twin: usize,
    ) -> Option<Link> {
        pairs
            .filter(|pair| self.run.value(pair.0, step) != self.reference.value(pair.1, twin))
            .filter_map(|(own, other)| self.why((own, step), (other, twin)))
            .max_by_key(|link| link.step)
    }

    /// Why a place holds something else than one of the reference.
    fn why(&self, own: (Place, usize), other: (Place, usize)) -> Option<Link> {
        let writer = self.run.write(own.0, own.1).map(|write| write.0);
        let wanted = self.reference.write(other.0, other.1).map(|write| write.0);
        let wrote = writer.map(|step| Link {
            step,
            role: Role::Writes(own.0, wanted.map(|step| (step, other.0))),
        });
        // The reference makes this write too, and then a later one.
        let is_outdated = |step: usize| {
            self.twins[step].is_some_and(|twin| {
                Some(twin) < wanted && self.reference.sources(twin, other.0).is_some()
            })
        };
        match wanted {
            Some(wanted) if writer.is_none_or(is_outdated) => {
                self.omission(wanted, own.0).or(wrote)
            }
            _ => wrote,
        }
    }

    /// Why the run lacks a write that the reference makes.
    fn omission(&self, wanted: usize, place: Place) -> Option<Link> {
        if let Some(step) = self.reference_twins[wanted] {
            let role = Role::Misses(place);
            return Some(Link { step, role });
        }
        let (wave, site) = self.reference.instruction(wanted)?;
        let shared = |step: usize| {
            self.reference_twins[step].filter(|_| self.reference.steps()[step].wave == Some(wave))
        };
        let last = (0..wanted).rev().find_map(shared)?;
        if !self.alignment.removed.contains(&site) {
            return self.other_branch(last + 1);
        }
        let step = (last + 1..self.twins.len())
            .find(|&step| self.run.instruction(step).is_some_and(|it| it.0 == wave))?;
        let role = Role::Follows(site);
        Some(Link { step, role })
    }

    /// The last branch before a step that the reference takes the other way.
    fn other_branch(&self, before: usize) -> Option<Link> {
        let wave = self.run.steps().get(before).and_then(|step| step.wave);
        let mut steps = (0..before).rev().filter(|&step| {
            let other = self.twins[step].and_then(|twin| self.reference.decision(twin));
            self.run.decision(step).is_some_and(|is_taken| match other {
                Some(other) => other != is_taken,
                None => is_taken && self.is_changed(step),
            })
        });
        let own = (steps.clone()).find(|&step| self.run.steps()[step].wave == wave);
        own.or_else(|| steps.next()).map(|step| Link {
            step,
            role: Role::Branches,
        })
    }

    pub fn note(&self, link: &Link) -> Option<Note> {
        let (wave, site) = self.run.instruction(link.step)?;
        let name = |place| self.run.program().name_of(place);
        let text = match link.role {
            Role::Writes(place, wanted) => {
                let value = self.run.value(place, link.step + 1)?;
                match wanted.and_then(|(step, place)| self.reference.value(place, step + 1)) {
                    Some(wanted) => format!("{} becomes {value}, not {wanted}", name(place)),
                    None => format!("{} is overwritten with {value}", name(place)),
                }
            }
            Role::Misses(place) => format!("this does not write {}", name(place)),
            Role::Branches if self.run.decision(link.step)? => "this branch is taken".to_owned(),
            Role::Branches => "this branch is not taken".to_owned(),
            Role::Follows(site) => {
                let text = self.reference.program().text(site);
                format!("`{text}` no longer runs before this")
            }
        };
        Some(Note { wave, site, text })
    }
}
