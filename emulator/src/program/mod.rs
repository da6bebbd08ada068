//! A handler's machine code, decoded once.

mod control;
mod footprint;
mod memory;
pub(crate) mod op;
mod operand;
pub(crate) mod quick;
mod scalar;
pub(crate) mod scalar_table;
mod vector;
mod vector_table;

use cwsr_isa::{Format, Target, decode};

use crate::chip::Chip;
use op::{Condition, Kind, Op, System};
use operand::Operands;
use quick::QuickOp;

/// The largest image that can be emulated, in words. The driver allows 1536.
pub(crate) const MAX_PROGRAM_WORDS: usize = 1 << 16;

/// Where an instruction is: its offset in words from the start of the image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(pub u32);

impl Site {
    pub(crate) const TRAP_ENTRY: Site = Site(0);
    pub(crate) const RESTORE_ENTRY: Site = Site(1);

    /// The index of the instruction's first word.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Why an image cannot be run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProgramError {
    /// There is no model of this chip.
    #[error("{0} is assembled and compared, but not emulated; gfx12 and gfx12_1_0 are")]
    NotEmulated(Target),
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
    pub(crate) chip: &'static Chip,
    pub(crate) words: Vec<u32>,
    /// One for every word, since a jump may land anywhere.
    pub(crate) ops: Vec<Op>,
    pub(crate) quick_ops: Vec<QuickOp>,
}

impl Program {
    /// Decodes an image. Instructions that the model lacks are an error only when they are run.
    pub fn new(target: Target, words: &[u32]) -> Result<Program, ProgramError> {
        let chip = Chip::of(target).ok_or(ProgramError::NotEmulated(target))?;
        match words.len() {
            0 => return Err(ProgramError::Empty),
            1..=MAX_PROGRAM_WORDS => {}
            length => return Err(ProgramError::TooLarge(length)),
        }
        let sites = || (0..words.len() as u32).map(Site);
        let (mut ops, mnemonics): (Vec<Op>, Vec<&str>) = sites()
            .map(|site| lower(chip, &words[site.index()..], site))
            .unzip();
        mark_return_decisions(&mut ops);
        let quick_ops = sites()
            .map(|site| {
                quick::lower(
                    &ops[site.index()],
                    mnemonics[site.index()],
                    site,
                    words.len(),
                )
            })
            .collect();
        Ok(Program {
            chip,
            words: words.to_vec(),
            ops,
            quick_ops,
        })
    }

    /// The chip that the image is for.
    pub fn target(&self) -> Target {
        self.chip.target
    }

    /// Whether dynamic VGPRs are modelled on the image's chip.
    pub fn can_be_dynamic(&self) -> bool {
        self.chip.has_dynamic_vgprs
    }

    /// Whether the image has an `s_alloc_vgpr`.
    pub fn allocates_vgprs(&self) -> bool {
        (self.instructions()).any(|site| {
            matches!(
                self.ops[site.index()].kind,
                Kind::System(System::Allocate(_))
            )
        })
    }

    /// Every instruction from the first word on, without the padding at the end.
    pub fn instructions(&self) -> impl Iterator<Item = Site> {
        let is_padding = |&index: &usize| {
            self.words[index] == 0 || matches!(self.ops[index].kind, Kind::Illegal)
        };
        let end = (0..self.words.len())
            .rfind(|index| !is_padding(index))
            .map_or(0, |last| last + 1);
        std::iter::successors(Some(Site(0)), |site| {
            Some(Site(site.0 + self.ops.get(site.index())?.size_words))
        })
        .take_while(move |site| site.index() < end)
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

fn lower(chip: &Chip, words: &[u32], site: Site) -> (Op, &'static str) {
    let Ok(instruction) = decode(chip.target, words) else {
        return (footprint::complete(Kind::Unmodelled, 1), "");
    };
    let operands = Operands(&instruction);
    let control = || control::lower(&operands, site, chip);
    let kind = match instruction.format() {
        Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => {
            scalar::lower(&operands).or_else(control)
        }
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 => vector::lower(&operands),
        _ => memory::lower(&operands).or_else(control),
    };
    let op = footprint::complete(
        kind.unwrap_or(Kind::Unmodelled),
        instruction.size_words() as u32,
    );
    (op, instruction.mnemonic())
}

/// Finds the branches at which a wave gives up returning to its shader, to name the one that
/// led from a restore into a save.
fn mark_return_decisions(ops: &mut [Op]) {
    let successors = |index: usize, op: &Op| {
        let next = Some(index + op.size_words as usize);
        match op.kind {
            Kind::Branch(branch) if branch.condition == Condition::Always => {
                [Some(branch.target.index()), None]
            }
            Kind::Branch(branch) => [Some(branch.target.index()), next],
            Kind::System(System::End { .. } | System::Return(_)) | Kind::Illegal => [None, None],
            _ => [next, None],
        }
    };
    let mut predecessors = vec![Vec::new(); ops.len()];
    let mut pending = Vec::new();
    for (index, op) in ops.iter().enumerate() {
        for successor in successors(index, op).into_iter().flatten() {
            if let Some(list) = predecessors.get_mut(successor) {
                list.push(index);
            }
        }
        if matches!(op.kind, Kind::System(System::Return(_))) {
            pending.push(index);
        }
    }
    let mut can_return = vec![false; ops.len()];
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut can_return[index], true) {
            pending.extend(&predecessors[index]);
        }
    }
    for (index, op) in ops.iter_mut().enumerate() {
        if let ([Some(taken), Some(next)], Kind::Branch(branch)) =
            (successors(index, op), &mut op.kind)
        {
            let returns = |way: usize| can_return.get(way) == Some(&true);
            branch.decides_return = returns(taken) != returns(next);
        }
    }
}
