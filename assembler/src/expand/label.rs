//! Labels, and the branches that go to them.

use super::state::{Branch, Expander, Failure, Outcome, Variable, recover};
use super::value::{LabelKey, Value};
use crate::image::Label;
use crate::limits;
use crate::suggest::did_you_mean;
use crate::syntax::tree::{ExpressionId, Word};
use crate::unit::Extent;

impl Expander<'_> {
    /// `label name` or `label name[length]`, which ties the name to this scope.
    pub(super) fn declare_label(
        &mut self,
        word: Word,
        length: Option<ExpressionId>,
    ) -> Outcome<()> {
        let key = LabelKey {
            name: word.name,
            call: self.call_index(),
            index: None,
        };
        let value = match length {
            None => Value::Label(key),
            Some(length) => recover(self.bounded(
                length,
                "the length of a label array",
                1..=limits::LABELS as i64,
            ))?
            .map_or(Value::Spoiled, |length| Value::Labels(key, length)),
        };
        self.declare(
            word,
            Variable {
                value,
                declared_at: word.extent,
            },
        )
    }

    pub(super) fn label_element(
        &mut self,
        array: LabelKey,
        length: i64,
        index: i64,
        extent: Extent,
    ) -> Outcome<LabelKey> {
        if (0..length).contains(&index) {
            return Ok(LabelKey {
                index: Some(index as u32),
                ..array
            });
        }
        Err(self.error(
            extent,
            format!(
                "index {index} is outside `{}`, which has {length} labels",
                self.text(array.name)
            ),
        ))
    }

    pub(super) fn define_label(&mut self, word: Word, index: Option<ExpressionId>) -> Outcome<()> {
        let text = self.unit.names.shared(word.name);
        let key = match (
            self.variable(word.name).map(|variable| variable.value),
            index,
        ) {
            (None, None) => LabelKey {
                name: word.name,
                call: self.call_index(),
                index: None,
            },
            (Some(Value::Label(key)), None) => key,
            (Some(Value::Labels(array, length)), Some(id)) => {
                let index = self.integer(id)?;
                self.label_element(array, length, index, self.extent(id))?
            }
            (Some(Value::Spoiled), _) => return Err(Failure::Statement),
            (_, Some(_)) => {
                return Err(self.error(
                    word.extent,
                    format!("no `label {text}[length]` declares this array"),
                ));
            }
            (Some(value), None) => {
                return Err(self.error(
                    word.extent,
                    format!("`{text}` cannot be a label, as it already stands for {value}"),
                ));
            }
        };
        if let Some(&(_, earlier)) = self.labels.defined.get(&key) {
            return Err(self.duplicate_label(key, word.extent, earlier));
        }
        if self.labels.defined.len() == limits::LABELS {
            return Err(self.fatal(
                word.extent,
                format!("the code passes the limit of {} labels", limits::LABELS),
            ));
        }
        let offset_words = self.code.words.len();
        self.labels.defined.insert(key, (offset_words, word.extent));
        let name = self.unique_name(key);
        self.code.labels.push(Label { name, offset_words });
        Ok(())
    }

    fn duplicate_label(&mut self, key: LabelKey, extent: Extent, earlier: Extent) -> Failure {
        self.report(extent, |expander| {
            let message = format!("the label `{}` is defined twice", expander.spelling(key));
            let problem = expander.unit.error_in(extent, message);
            if earlier == extent {
                problem.note(
                    "this line runs more than once; use a label array, or put it in a function"
                        .to_owned(),
                )
            } else {
                problem.also(expander.unit.span(earlier), "first defined here")
            }
        })
    }

    fn spelling(&self, key: LabelKey) -> String {
        let text = self.text(key.name);
        key.index
            .map_or_else(|| text.to_owned(), |index| format!("{text}[{index}]"))
    }

    fn unique_name(&mut self, key: LabelKey) -> String {
        let Some(call) = key.call else {
            return self.spelling(key);
        };
        let function = &self.code.functions[self.code.calls[call as usize].function as usize];
        let name = format!("{function}.{}", self.spelling(key));
        let uses = self.labels.uses.entry(name.clone()).or_default();
        *uses += 1;
        if *uses == 1 {
            name
        } else {
            format!("{name}.{uses}")
        }
    }

    /// Notes that the next word is a branch.
    pub(super) fn add_branch(&mut self, destination: LabelKey, extent: Extent) {
        self.labels.branches.push(Branch {
            offset_words: self.code.words.len(),
            destination,
            extent,
        });
    }

    pub(super) fn resolve_branches(&mut self) -> Outcome<()> {
        for branch in std::mem::take(&mut self.labels.branches) {
            recover(self.resolve(&branch))?;
        }
        Ok(())
    }

    fn resolve(
        &mut self,
        &Branch {
            offset_words,
            destination,
            extent,
        }: &Branch,
    ) -> Outcome<()> {
        let call = self.code.origins[offset_words].call;
        let defined = &self.labels.defined;
        let global = || {
            defined
                .get(&LabelKey {
                    call: None,
                    ..destination
                })
                .filter(|_| destination.index.is_none())
        };
        let Some(&(target_words, defined_at)) = defined.get(&destination).or_else(global) else {
            return Err(self.undefined_label(call, destination, extent));
        };
        let distance = target_words as i64 - (offset_words as i64 + 1);
        let Ok(distance) = i16::try_from(distance) else {
            return Err(self.report_within(call, extent, |expander| {
                let message = format!(
                    "this branch goes {distance} words, but a branch reaches only -32768 to 32767"
                );
                expander
                    .unit
                    .error_in(extent, message)
                    .also(expander.unit.span(defined_at), "its label")
            }));
        };
        self.code.words[offset_words] |= u32::from(distance as u16);
        Ok(())
    }

    fn undefined_label(&mut self, call: Option<u32>, key: LabelKey, extent: Extent) -> Failure {
        self.report_within(call, extent, |expander| {
            let message = format!("the label `{}` is not defined", expander.spelling(key));
            let problem = expander.unit.error_in(extent, message);
            let labels = || expander.labels.defined.iter();
            let private =
                labels().filter(|(other, _)| (other.name, other.index) == (key.name, key.index));
            if let Some(at) = private.map(|(_, &(_, at))| at).min_by_key(|at| at.start) {
                return problem.also(
                    expander.unit.span(at),
                    "this one is private to its function",
                );
            }
            if expander.program.label_names.contains(&key.name) {
                return problem.note("the line that defines it is never expanded".to_owned());
            }
            let visible =
                labels().filter(|(other, _)| other.call.is_none() || other.call == key.call);
            problem.note(did_you_mean(
                expander.text(key.name),
                visible.map(|(other, _)| expander.text(other.name)),
            ))
        })
    }
}
