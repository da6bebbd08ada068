//! Running the program at assembly time: variables, functions and loops become machine code.

mod builtin;
mod expression;
mod instruction;
mod label;
mod shader;
mod statement;
mod value;

use cwsr_isa::Target;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::Problem;
use crate::image::{Code, ConstantRecord, RegisterName, WordOrigin};
use crate::limits;
use crate::syntax::tree::Program;
use crate::token::Name;
use crate::unit::{Extent, Stopped, Unit};
use value::Value;

/// Calls shown with an error. A deeper chain is recursion, which repeats itself.
const CALLS_SHOWN: usize = 8;

pub(crate) fn run(unit: &mut Unit, program: &Program, target: Target) -> Result<Code, Stopped> {
    let functions = program
        .functions
        .iter()
        .map(|function| unit.names.text(function.name.name).to_owned());
    let mut expander = Expander {
        code: Code {
            functions: functions.collect(),
            ..Code::default()
        },
        unit,
        program,
        target,
        globals: Scope::default(),
        frame: None,
        labels: label::Labels::default(),
        shader: shader::Shader::default(),
        predefined: FxHashMap::default(),
        mnemonics: FxHashMap::default(),
        reported: FxHashSet::default(),
        depth: 0,
        steps_left: limits::STEPS,
    };
    expander
        .block(&program.body)
        .and_then(|_| expander.resolve_branches())
        .map_err(|_| Stopped)?;
    expander.unit.check()?;
    if expander.code.words.is_empty() {
        let name = &expander.unit.sources.files[0].name;
        let problem = Problem::error(format!("`{name}` holds no instructions"));
        return Err(expander.unit.stop(problem));
    }
    expander.code.register_names = expander.register_names();
    expander.code.constants = expander.constants();
    Ok(expander.code)
}

struct Expander<'a> {
    unit: &'a mut Unit,
    program: &'a Program,
    target: Target,
    code: Code,
    globals: Scope,
    /// The function that is being expanded.
    frame: Option<Frame>,
    labels: label::Labels,
    shader: shader::Shader,
    /// What names have been found to mean on the target.
    predefined: FxHashMap<Name, Value>,
    mnemonics: FxHashMap<Name, instruction::Mnemonic>,
    /// A loop or a function meets one mistake many times, but it is reported once.
    reported: FxHashSet<Extent>,
    depth: usize,
    steps_left: usize,
}

type Scope = FxHashMap<Name, Variable>;

#[derive(Clone, Copy)]
struct Variable {
    value: Value,
    declared_at: Extent,
}

struct Frame {
    /// An index into `Code::calls`.
    call: u32,
    depth: usize,
    locals: Scope,
}

/// Why evaluation did not finish. The reason has been reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Failure {
    /// The next statement can still be expanded.
    Statement,
    Fatal,
}

impl From<Stopped> for Failure {
    fn from(_: Stopped) -> Failure {
        Failure::Fatal
    }
}

type Outcome<T> = Result<T, Failure>;

/// Carries on after a failure that has spoiled only one part.
fn recover<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(Failure::Statement) => Ok(None),
        Err(Failure::Fatal) => Err(Failure::Fatal),
    }
}

impl Expander<'_> {
    fn call_index(&self) -> Option<u32> {
        self.frame.as_ref().map(|frame| frame.call)
    }

    /// Where `var` declares.
    fn scope(&mut self) -> &mut Scope {
        self.frame
            .as_mut()
            .map_or(&mut self.globals, |frame| &mut frame.locals)
    }

    fn variable(&mut self, name: Name) -> Option<&mut Variable> {
        let local = self
            .frame
            .as_mut()
            .and_then(|frame| frame.locals.get_mut(&name));
        local.or_else(|| self.globals.get_mut(&name))
    }

    fn emit(
        &mut self,
        words: impl IntoIterator<Item = u32>,
        extent: Extent,
        is_added: bool,
    ) -> Outcome<()> {
        let position = self
            .unit
            .written_at(self.unit.tokens[extent.start as usize])
            .start;
        self.code.words.extend(words);
        self.code.origins.resize(
            self.code.words.len(),
            WordOrigin {
                position,
                call: self.call_index(),
                is_added,
            },
        );
        if self.code.words.len() > limits::OUTPUT_WORDS {
            return Err(self.fatal(
                extent,
                format!(
                    "the code passes the limit of {} words",
                    limits::OUTPUT_WORDS
                ),
            ));
        }
        Ok(())
    }

    /// Counts a step and a level of depth against their limits. The caller lowers `depth` again.
    fn enter(&mut self, extent: Extent) -> Outcome<()> {
        if self.steps_left == 0 || self.depth == limits::EVALUATION_DEPTH {
            return Err(self.exhausted(extent));
        }
        self.steps_left -= 1;
        self.depth += 1;
        Ok(())
    }

    #[cold]
    fn exhausted(&mut self, extent: Extent) -> Failure {
        let message = match self.steps_left {
            0 => format!("expansion passes the limit of {} steps", limits::STEPS),
            _ => format!(
                "operators, blocks and calls nest past the limit of {}",
                self.depth
            ),
        };
        self.fatal(extent, message)
    }

    fn error(&mut self, extent: Extent, message: impl Into<String>) -> Failure {
        self.report(extent, |expander| {
            expander.unit.error_in(extent, message.into())
        })
    }

    /// Reports a problem with the calls that led to it, unless this place has had one.
    fn report(&mut self, extent: Extent, make: impl FnOnce(&Self) -> Problem) -> Failure {
        self.report_within(self.call_index(), extent, make)
    }

    fn report_within(
        &mut self,
        call: Option<u32>,
        extent: Extent,
        make: impl FnOnce(&Self) -> Problem,
    ) -> Failure {
        if !self.reported.insert(extent) {
            return Failure::Statement;
        }
        let problem = self.with_calls(make(self), call);
        self.unit
            .report(problem)
            .map_or(Failure::Fatal, |()| Failure::Statement)
    }

    fn fatal(&mut self, extent: Extent, message: String) -> Failure {
        let problem = self.with_calls(self.unit.error_in(extent, message), self.call_index());
        self.unit.stop(problem).into()
    }

    fn with_calls(&self, problem: Problem, call: Option<u32>) -> Problem {
        let record = |index: Option<u32>| index.map(|index| self.code.calls[index as usize]);
        let mut calls: Vec<_> =
            std::iter::successors(record(call), |call| record(call.caller)).collect();
        if calls.len() > CALLS_SHOWN {
            calls.drain(CALLS_SHOWN - 1..calls.len() - 1);
        }
        calls.iter().fold(problem, |problem, call| {
            let function = &self.code.functions[call.function as usize];
            let span = self.unit.written_at(self.unit.tokens[call.token as usize]);
            problem.also(span, format!("in this call of `{function}`"))
        })
    }

    fn text(&self, name: Name) -> &str {
        self.unit.names.text(name)
    }

    fn constants(&self) -> Vec<ConstantRecord> {
        let constants = self.globals.iter().filter_map(|(&name, variable)| {
            Some(ConstantRecord {
                value: variable.value.integer()?,
                name: self.text(name).to_owned(),
                position: self.unit.span(variable.declared_at).start,
            })
        });
        constants.collect()
    }

    fn register_names(&self) -> Vec<RegisterName> {
        let mut globals: Vec<_> = self.globals.iter().collect();
        globals.sort_unstable_by_key(|(_, variable)| variable.declared_at.start);
        let named = globals
            .into_iter()
            .filter_map(|(&name, variable)| match variable.value {
                Value::Register(register) => Some(RegisterName {
                    name: self.text(name).to_owned(),
                    register,
                }),
                _ => None,
            });
        named.collect()
    }
}
