//! The syntax tree.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Operator;
use crate::token::Name;
use crate::unit::Extent;

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub body: Block,
    pub functions: Vec<Function>,
    /// An index into `functions`.
    pub function_names: FxHashMap<Name, u32>,
    /// Every name that is defined as a label anywhere.
    pub label_names: FxHashSet<Name>,
    pub has_shader: bool,
    pub expressions: Expressions,
}

pub(crate) type Block = Vec<Statement>;

/// A name and where it is written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    pub name: Name,
    pub extent: Extent,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: Word,
    pub parameters: Vec<Word>,
    pub body: Block,
}

#[derive(Debug)]
pub(crate) struct Statement {
    /// For a block, its first line.
    pub extent: Extent,
    pub kind: StatementKind,
}

#[derive(Debug)]
pub(crate) enum StatementKind {
    Simple(Simple),
    Label {
        name: Word,
        index: Option<ExpressionId>,
    },
    DeclareLabel {
        name: Word,
        length: Option<ExpressionId>,
    },
    /// An instruction, or a call without parentheses.
    Instruction(Box<Instruction>),
    /// Two instructions with `::` between them.
    Dual(Box<[Instruction; 2]>),
    Call(ExpressionId),
    Words(Vec<ExpressionId>),
    Return(Option<ExpressionId>),
    /// `asic(...)`, with what is in the parentheses.
    Asic(Name),
    /// The arm of `else` has no condition.
    If(Vec<(Option<ExpressionId>, Block)>),
    Loop(Box<LoopHead>, Block),
    Shader {
        body: Block,
        end: Extent,
    },
}

/// What can also stand in the head of a `for`.
#[derive(Debug)]
pub(crate) enum Simple {
    Declare(Vec<(Word, Option<ExpressionId>)>),
    Assign(Word, ExpressionId),
}

#[derive(Debug)]
pub(crate) struct LoopHead {
    pub start: Option<Simple>,
    pub condition: Option<ExpressionId>,
    pub step: Option<Simple>,
}

#[derive(Debug)]
pub(crate) struct Instruction {
    pub mnemonic: Word,
    pub operands: Vec<ExpressionId>,
    pub modifiers: Vec<Modifier>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Modifier {
    /// `offset:16`, or a bare `glc`.
    Named(Word, Option<ExpressionId>),
    /// A further counter of a wait, as the second in `vmcnt(0) lgkmcnt(0)`.
    Counter(ExpressionId),
}

/// What the grammar makes of one line.
#[derive(Debug)]
pub(crate) enum Line {
    Statement(StatementKind),
    Function(Word, Vec<Word>),
    Shader,
    If(ExpressionId),
    Else(Option<ExpressionId>),
    Loop(Box<LoopHead>),
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ExpressionId(u32);

#[derive(Debug)]
pub(crate) enum Expression {
    Integer(i64),
    Float(f64),
    Name(Name),
    Negate(ExpressionId),
    Complement(ExpressionId),
    Not(ExpressionId),
    Binary(Operator, ExpressionId, ExpressionId),
    Choice(ExpressionId, ExpressionId, ExpressionId),
    Call(Name, Box<[ExpressionId]>),
    /// `base[first]` or `base[first:last]`.
    Index(ExpressionId, ExpressionId, Option<ExpressionId>),
    List(Box<[ExpressionId]>),
    /// `{ name: value, ... }`.
    Braces(Box<[(Word, ExpressionId)]>),
    /// `base.l` or `base.h`.
    Half(ExpressionId, Name),
}

/// An operand of a binary operator. Its extent includes any parentheses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand {
    pub id: ExpressionId,
    pub extent: Extent,
}

/// Expressions refer to each other by index, so that no depth of them overflows the stack when
/// they are dropped.
#[derive(Debug, Default)]
pub(crate) struct Expressions(Vec<(Expression, Extent)>);

impl Expressions {
    pub fn reserve(&mut self, count: usize) {
        self.0.reserve(count);
    }

    pub fn add(&mut self, start: usize, expression: Expression, end: usize) -> ExpressionId {
        self.0.push((expression, Extent::new(start, end)));
        ExpressionId(self.0.len() as u32 - 1)
    }

    pub fn get(&self, id: ExpressionId) -> &Expression {
        &self.0[id.0 as usize].0
    }

    pub fn extent(&self, id: ExpressionId) -> Extent {
        self.0[id.0 as usize].1
    }

    /// Groups `a + b * c` by precedence, and equal operators from the left.
    pub fn chain(&mut self, first: Operand, rest: Vec<(Operator, Operand)>) -> ExpressionId {
        let mut waiting: Vec<(Operand, Operator)> = Vec::new();
        let mut right = first;
        for next in rest.into_iter().map(Some).chain([None]) {
            let lowest = next.map_or(0, |(operator, _)| operator.precedence());
            while let Some((left, operator)) =
                waiting.pop_if(|(_, operator)| operator.precedence() >= lowest)
            {
                let extent = Extent {
                    start: left.extent.start,
                    end: right.extent.end,
                };
                let binary = Expression::Binary(operator, left.id, right.id);
                right = Operand {
                    id: self.add(extent.start as usize, binary, extent.end as usize),
                    extent,
                };
            }
            if let Some((operator, operand)) = next {
                waiting.push((std::mem::replace(&mut right, operand), operator));
            }
        }
        right.id
    }

    /// `name = name OPERATOR value`.
    pub fn update(&mut self, name: Word, operator: Operator, value: ExpressionId) -> Simple {
        let start = name.extent.start as usize;
        let end = name.extent.end as usize;
        let old = self.add(start, Expression::Name(name.name), end);
        let end = end.max(self.extent(value).end as usize);
        Simple::Assign(
            name,
            self.add(start, Expression::Binary(operator, old, value), end),
        )
    }
}
