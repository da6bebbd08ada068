//! A handler's image, decoded once.

use std::ops::Range;

use cwsr_isa::{Format, HardwareRegister, Instruction, Target, decode};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::hazards::MAX_INSTRUCTION_WORDS;
use super::op::{Condition, Kind, Op, Repeats, System, attention};
use super::operand::Operands;
use super::warnings::Hazard;
use super::{control, flow, hazards, memory, repeats, scalar, uses, vector, warnings};
use crate::family::{Family, TMA_OFFSET_BYTES, revisions, sort};
use crate::vocabulary::{Assumption, MAX_PROGRAM_WORDS, Place, Site, Slot, Warning};

/// Why an image cannot be run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProgramError {
    /// The image has no words.
    #[error("the handler is empty")]
    Empty,
    /// The image is far larger than any driver allows.
    #[error("the handler has {0} words, over the limit of {MAX_PROGRAM_WORDS} for emulation")]
    TooLarge(usize),
}

/// A handler, ready to run.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) family: &'static Family,
    /// The first level's. A second level's follow, after a word that belongs to neither.
    pub(crate) words: Vec<u32>,
    pub(crate) first_level_words: usize,
    /// The most that the driver allows the first level.
    pub(crate) limit_bytes: u64,
    /// One for every word, since a jump may land anywhere.
    pub(crate) ops: Vec<Op>,
    /// For each of those, the instructions on whose window or clause it has a bearing.
    dependents: Vec<SmallVec<[u32; 4]>>,
}

impl Program {
    /// Decodes an image. Instructions that the model lacks are an error only when they are run.
    pub fn new(target: Target, words: &[u32]) -> Result<Program, ProgramError> {
        Program::for_revision(target, 0, words)
    }

    /// How many silicon revisions of a target the model knows the errata of, from 0.
    pub fn known_revisions(target: Target) -> usize {
        revisions(target).count()
    }

    /// Whether dynamic VGPRs are modelled on a target.
    pub fn has_dynamic_vgprs(target: Target) -> bool {
        revisions(target).any(Family::has_dynamic_vgprs)
    }

    /// As [`Program::new`], for a silicon revision. The newest that is known stands in for any later one.
    pub fn for_revision(
        target: Target,
        revision: usize,
        words: &[u32],
    ) -> Result<Program, ProgramError> {
        let family = revisions(target).take(revision.saturating_add(1)).last();
        Program::for_family(family.expect("every target has a family"), words, None)
    }

    fn for_family(
        family: &'static Family,
        words: &[u32],
        similar: Option<&Program>,
    ) -> Result<Program, ProgramError> {
        let mut program = Program {
            family,
            words: Vec::new(),
            first_level_words: words.len(),
            limit_bytes: TMA_OFFSET_BYTES,
            ops: Vec::new(),
            dependents: Vec::new(),
        };
        program.append(words, similar)?;
        flow::mark_return_decisions(&mut program.ops);
        Ok(program)
    }

    /// Says how large the driver lets the handler be, where that is not Linux's 6144 bytes.
    pub fn set_limit_bytes(&mut self, bytes: u64) {
        self.limit_bytes = bytes;
    }

    /// Adds a second-level handler, which runs where a case has one, in place of the stand-in. Its
    /// sites follow those of the first level.
    pub fn with_second_level(mut self, words: &[u32]) -> Result<Program, ProgramError> {
        self.replace_second_level(words, None)?;
        Ok(self)
    }

    fn replace_second_level(
        &mut self,
        words: &[u32],
        similar: Option<&Program>,
    ) -> Result<(), ProgramError> {
        self.words.truncate(self.first_level_words);
        self.ops.truncate(self.first_level_words);
        self.dependents.truncate(self.first_level_words);
        self.words.push(0);
        self.ops.push(UNKNOWN);
        self.append(words, similar)
    }

    /// The second level's first instruction, if there is a real one.
    pub fn second_level_entry(&self) -> Option<Site> {
        (self.words.len() > self.first_level_words).then(|| Site(self.first_level_words as u32 + 1))
    }

    /// The offset in words of `site` in the second level, if it is there.
    pub fn offset_in_second_level(&self, site: Site) -> Option<usize> {
        site.index().checked_sub(self.second_level_entry()?.index())
    }

    /// Words that `similar` has too are not decoded again.
    fn append(&mut self, words: &[u32], similar: Option<&Program>) -> Result<(), ProgramError> {
        match words.len() {
            0 => return Err(ProgramError::Empty),
            1..=MAX_PROGRAM_WORDS => {}
            length => return Err(ProgramError::TooLarge(length)),
        }
        let image = self.words.len()..self.words.len() + words.len();
        self.words.extend(words);
        self.ops.reserve(words.len());
        let known = similar.map(Program::movable_ops).unwrap_or_default();
        for index in image.clone() {
            let op = match known.get(self.deciding_words(index)) {
                Some(op) => uses::out_of_context(op, self.family),
                None => self.lowered(Site(index as u32)),
            };
            self.ops.push(op);
        }
        self.dependents.resize(image.end, SmallVec::new());
        image.clone().for_each(|index| self.open_window(index));
        warnings::mark_warnings(self.family, &mut self.ops, image.clone());
        repeats::find(&mut self.ops, image);
        Ok(())
    }

    fn open_window(&mut self, index: usize) {
        let image = self.image_of(Site(index as u32));
        hazards::open_window(self.family, &mut self.ops, index, |word| {
            if image.contains(&word) && !self.dependents[word].contains(&(index as u32)) {
                self.dependents[word].push(index as u32);
            }
        });
    }

    /// All that the instruction at a word can be decoded from.
    fn deciding_words(&self, index: usize) -> &[u32] {
        &self.words[index..self.words.len().min(index + MAX_INSTRUCTION_WORDS)]
    }

    /// The instructions whose meaning does not depend on where they stand, by their words.
    fn movable_ops(&self) -> FxHashMap<&[u32], &Op> {
        let is_movable = |(index, op): &(usize, &Op)| {
            !matches!(op.kind, Kind::Branch(_)) && *index != self.first_level_words
        };
        let ops = self.ops.iter().enumerate().filter(is_movable);
        ops.map(|(index, op)| (self.deciding_words(index), op))
            .collect()
    }

    fn lowered(&self, site: Site) -> Op {
        let Some(instruction) = self.instruction(site) else {
            return UNKNOWN;
        };
        let operands = Operands::new(&instruction, self.family);
        let (unit, kind) = lower(&operands, site);
        uses::describe(&operands, unit, kind, &self.image_of(site))
    }

    pub(crate) fn instruction(&self, site: Site) -> Option<Instruction> {
        decode(self.family.target, self.words.get(site.index()..)?).ok()
    }

    /// Runs `experiment` with other words at some sites, and then puts the old ones back. A jump into
    /// the middle of a new instruction is not modelled.
    pub(crate) fn with_words<T>(
        &mut self,
        patches: &[(Site, Vec<u32>)],
        experiment: impl FnOnce(&Program) -> T,
    ) -> T {
        let mut old = Vec::new();
        for &(site, ref words) in patches {
            let range = site.index()..site.index() + words.len();
            for (index, &word) in range.clone().zip(words) {
                let word = std::mem::replace(&mut self.words[index], word);
                old.push((
                    index,
                    word,
                    std::mem::replace(&mut self.ops[index], UNKNOWN),
                ));
            }
            let mut index = range.start;
            while index < range.end {
                self.ops[index] = self.lowered(Site(index as u32));
                index += self.ops[index].size_words as usize;
            }
        }
        // A window that stays open afterwards costs a little time, and changes no result.
        let changed = patches.iter().filter(|(_, words)| !words.is_empty());
        let changed = changed.map(|(site, words)| site.index()..site.index() + words.len());
        let changed = Vec::from_iter(changed);
        for words in &changed {
            self.open_windows_onto(words.clone());
        }
        for words in &changed {
            repeats::find(&mut self.ops, words.clone());
        }
        let result = experiment(self);
        for (index, word, op) in old.into_iter().rev() {
            self.words[index] = word;
            self.ops[index] = op;
        }
        for words in changed {
            repeats::find(&mut self.ops, words);
        }
        result
    }

    /// Widens the windows of some new instructions, and of those on which they have a bearing.
    fn open_windows_onto(&mut self, words: Range<usize>) {
        let mut others = self.dependents[words.clone()].concat();
        others.sort_unstable();
        others.dedup();
        for index in others.into_iter().map(|it| it as usize) {
            let attention = self.ops[index].attention;
            self.open_window(index);
            if self.ops[index].attention != attention {
                repeats::find(&mut self.ops, index..index + 1);
            }
        }
        words.for_each(|index| self.open_window(index));
    }

    /// The same chip and second level, with another first level.
    pub(crate) fn with_first_level(&self, words: &[u32]) -> Result<Program, ProgramError> {
        let mut program = Program::for_family(self.family, words, Some(self))?;
        program.limit_bytes = self.limit_bytes;
        if let Some(entry) = self.second_level_entry() {
            program.replace_second_level(&self.words[entry.index()..], Some(self))?;
        }
        Ok(program)
    }

    /// The sites of the image that `site` is in.
    pub(crate) fn image_of(&self, site: Site) -> Range<usize> {
        match site.index() <= self.first_level_words {
            true => 0..self.first_level_words,
            false => self.first_level_words + 1..self.words.len(),
        }
    }

    /// The chip that the image is for.
    pub fn target(&self) -> Target {
        self.family.target
    }

    /// Whether dynamic VGPRs are modelled on the image's chip.
    pub fn can_be_dynamic(&self) -> bool {
        self.family.has_dynamic_vgprs()
    }

    /// The sentences that a verdict must add, where the model of the chip rests on no guide.
    pub fn caveats(&self, has_dynamic_waves: bool) -> Vec<&'static str> {
        let dynamic = self.family.files.dynamic.filter(|_| has_dynamic_waves);
        let caveats = [self.family.caveat, dynamic.and_then(|it| it.caveat)];
        caveats.into_iter().flatten().collect()
    }

    /// Where the image asks whether its wave is in a wavegroup, as no modelled wave is.
    pub(crate) fn wavegroup_test(&self) -> Option<Site> {
        self.instructions().find(|site| {
            matches!(self.ops[site.index()].kind, Kind::System(System::GetRegister { field, .. })
                if field.overlaps(self.family.roles.in_wavegroup))
        })
    }

    /// The instructions of the first level that jump through a register, or put the PC in one.
    pub(crate) fn jumps(&self) -> impl Iterator<Item = Site> {
        self.instructions().filter(|site| {
            matches!(
                self.ops[site.index()].kind,
                Kind::System(System::Jump { .. })
            )
        })
    }

    /// Whether shaders have barriers whose state is saved. If not, the only one is the handler's.
    pub fn has_split_barriers(&self) -> bool {
        self.family.has_split_barriers()
    }

    /// Whether a switch can change anything on the image's chip.
    pub fn heeds(&self, assumption: Assumption) -> bool {
        self.family.heeds(assumption)
    }

    /// Whether the image has an `s_alloc_vgpr`.
    pub fn allocates_vgprs(&self) -> bool {
        self.kinds()
            .any(|kind| matches!(kind, Kind::System(System::Allocate(_))))
    }

    /// Whether the image does anything that only dynamic VGPRs call for: it allocates them, uses
    /// scratch, or reads the bit that marks them on its own.
    pub fn serves_dynamic_vgprs(&self) -> bool {
        use super::op::Addressing::Scratch;
        let serves = |kind: &Kind| match kind {
            Kind::System(System::Allocate(_)) => true,
            Kind::System(System::GetRegister { field, .. }) => *field == self.family.roles.dynamic,
            Kind::Access(access) => matches!(access.addressing, Scratch { .. }),
            _ => false,
        };
        self.can_be_dynamic() && self.kinds().any(serves)
    }

    fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.instructions().map(|site| &self.ops[site.index()].kind)
    }

    /// The literals of the image, and the small constants that it compares with, in order.
    pub fn constants(&self) -> Vec<u32> {
        let literals = self.instructions().filter_map(|site| {
            decode(self.target(), &self.words[site.index()..])
                .ok()
                .as_ref()
                .and_then(Instruction::literal)
        });
        let compared = self.kinds().filter_map(|kind| match kind {
            Kind::Scalar(op) if !op.destination.low.is_real() => {
                Some(op.a.constant | op.b.constant)
            }
            _ => None,
        });
        let mut constants: Vec<u32> = literals.chain(compared).map(|bits| bits as u32).collect();
        constants.sort_unstable();
        constants.dedup();
        constants
    }

    /// Every instruction of the first level, without the padding at the end.
    pub fn instructions(&self) -> impl Iterator<Item = Site> {
        self.instructions_in(0..self.first_level_words)
    }

    /// The same for the second level.
    pub fn second_level_instructions(&self) -> impl Iterator<Item = Site> {
        self.instructions_in(self.first_level_words + 1..self.words.len())
    }

    fn instructions_in(&self, image: Range<usize>) -> impl Iterator<Item = Site> {
        let start = Site(image.start as u32);
        let is_padding = |&index: &usize| {
            self.words[index] == 0 || matches!(self.ops[index].kind, Kind::Padding)
        };
        let end = image
            .clone()
            .rfind(|index| !is_padding(index))
            .map_or(0, |last| last + 1);
        std::iter::successors(Some(start), |site| {
            Some(Site(site.0 + self.ops.get(site.index())?.size_words))
        })
        .take_while(move |site| site.index() < end)
    }

    /// The rule behind a warning about a hazard at `site`, with its other instruction and its cure.
    pub fn hazard_at(&self, site: Site, warning: Warning) -> Option<Hazard> {
        let image = self.image_of(site);
        warnings::explain(self.family, &self.ops, image, site.index(), warning)
    }

    /// The chip's own name for a place.
    pub fn name_of(&self, place: Place) -> String {
        let family = self.family;
        match place {
            Place::Scalar { number, .. } => family.scalar_name(Slot(number)),
            Place::Hardware { id, .. } => family.registers.with_id(id).map_or_else(
                || {
                    HardwareRegister::by_id(family.target, id)
                        .map_or(format!("hwreg({id})"), |it| it.name().to_owned())
                },
                |role| family.registers[role].name.to_owned(),
            ),
            _ => place.to_string(),
        }
    }

    /// The fields of a hardware register that have any of `bits`, such as `STATE_PRIV.SCRATCH_EN`.
    pub(crate) fn field_names(&self, place: Place, bits: u32) -> Vec<String> {
        let Place::Hardware { id, .. } = place else {
            return Vec::new();
        };
        let register = HardwareRegister::by_id(self.target(), id);
        let fields = register.into_iter().flat_map(|it| it.fields(self.target()));
        fields
            .filter(|field| field.extract(bits) != 0)
            .map(|field| format!("{}.{}", self.name_of(place), field.name))
            .collect()
    }

    /// The instruction at `site`, in LLVM's syntax.
    pub fn text(&self, site: Site) -> String {
        let words = self.words.get(site.index()..).unwrap_or_default();
        match (decode(self.target(), words), words.first()) {
            (Ok(instruction), _) => instruction.to_string(),
            (Err(_), Some(word)) => format!("the word {word:#010x}"),
            (Err(_), None) => "the end of the image".to_owned(),
        }
    }

    /// The words of the instruction at `site`, unless they change when code moves. A branch then
    /// gets another distance, and may be turned round.
    pub(crate) fn stable_words(&self, site: Site) -> &[u32] {
        match self.ops.get(site.index()) {
            None
            | Some(Op {
                kind: Kind::Branch(_),
                ..
            }) => &[],
            Some(op) => &self.words[site.index()..][..op.size_words as usize],
        }
    }

    pub(crate) fn is_conditional_branch(&self, site: Site) -> bool {
        matches!(self.ops[site.index()].kind,
            Kind::Branch(branch) if branch.condition != Condition::Always)
    }
}

const UNKNOWN: Op = Op {
    kind: Kind::Unmodelled,
    size_words: 1,
    sorts: 0,
    reads: 0,
    writes: 0,
    attention: attention::EVERYTHING | attention::ALWAYS,
    window: 0,
    marks: Op::RAN,
    repeats: Repeats::ONCE,
};

/// The unit that runs an instruction, as a [`sort`], and what it does.
fn lower(operands: &Operands, site: Site) -> (u32, Kind) {
    let control = || control::lower(operands, site);
    let (unit, kind) = match operands.instruction.format() {
        Format::Sopp => (0, control()),
        Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc => {
            (sort::SCALAR_ALU, scalar::lower(operands).or_else(control))
        }
        Format::Vop1
        | Format::Vop2
        | Format::Vopc
        | Format::Vop3
        | Format::Vop3p
        | Format::Vopd => (sort::VECTOR_ALU, vector::lower(operands)),
        Format::Smem => (
            sort::SCALAR_MEMORY,
            memory::lower(operands).or_else(control),
        ),
        Format::Ds => (sort::LDS, memory::lower(operands)),
        _ => (
            sort::VECTOR_MEMORY,
            memory::lower(operands).or_else(control),
        ),
    };
    (unit, kind.unwrap_or(Kind::Unmodelled))
}
