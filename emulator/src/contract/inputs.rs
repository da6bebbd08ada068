//! Where every free word of a run comes from: a pin, or else the seed.
//!
//! A domain that follows the run takes each for an input. One that is asked for twice is the same.

use std::ops::Range;

use crate::case::{Case, SCRATCH_STRIDE_BYTES, Series, Span, Values, purpose};
use crate::family::Family;
use crate::hardware::Outside;
use crate::value::{Cells, Number, Value, ask};
use crate::vocabulary::{AddressKind, Assumption, Input, InputKind, Model, Noise, Unknown, mix};

/// It is odd, so that every bit of the clock comes to change.
const EVEN_CLOCK_STEP: u32 = 1237;

#[derive(Clone, Debug)]
pub(crate) struct Inputs<'a> {
    pub case: &'a Case,
    pub family: &'static Family,
    pub model: &'a Model,
    pub values: Values<'a>,
    pub(super) is_followed: bool,
    /// In order.
    pins: Vec<(Input, u32)>,
}

impl Outside for Inputs<'_> {
    fn word(&self, source: Unknown, wave: usize, index: u32) -> Value {
        self.unknown(source, wave, index)
    }
}

impl<'a> Inputs<'a> {
    pub fn new(case: &'a Case, family: &'static Family, model: &'a Model) -> Self {
        let mut pins = Vec::new();
        for (at, script) in case.preemptions.iter().enumerate() {
            pins.extend(
                script
                    .pins
                    .iter()
                    .filter_map(|pin| Some((case.input_of(family, model, at, pin)?, pin.value.0))),
            );
        }
        pins.sort_by_key(|pin| pin.0);
        let values = Values::new(case.seed, case.values, &case.words);
        Inputs {
            case,
            family,
            model,
            values,
            is_followed: ask(|_| ()).is_some(),
            pins,
        }
    }

    /// Overwrites the pinned ones among the inputs from `first` on.
    #[inline]
    pub(super) fn pin(&self, first: Input, words: &mut [u32]) {
        for (offset, word) in self.pins_among(first, words.len()) {
            words[offset] = word;
        }
    }

    /// The pins of `count` inputs from `first` on, each with its distance from that.
    #[inline(always)]
    fn pins_among(&self, first: Input, count: usize) -> impl Iterator<Item = (usize, u32)> {
        let end = Input {
            index: first.index + count as u32,
            ..first
        };
        let from_first = &self.pins[self.pins.partition_point(|pin| pin.0 < first)..];
        let pins = from_first.iter().take_while(move |pin| pin.0 < end);
        pins.map(move |(input, word)| ((input.index - first.index) as usize, *word))
    }

    pub(super) fn word(&self, input: Input, drawn: u32) -> Value {
        let mut word = [drawn];
        self.pin(input, &mut word);
        if self.is_followed {
            Value::input(input, word[0])
        } else {
            word[0].into()
        }
    }

    pub(super) fn fill(
        &self,
        cells: &mut Cells,
        range: Range<usize>,
        first: Input,
        series: Series,
    ) {
        series.fill(cells, range.clone());
        for (offset, word) in self.pins_among(first, range.len()) {
            cells.set(range.start + offset, word.into());
        }
        if self.is_followed && !range.is_empty() {
            cells.declare_inputs(range, first);
        }
    }

    /// A word that hardware or the host chooses, which is `drawn` unless it is pinned.
    pub fn free_word(&self, noise: Noise, preemption: usize, wave: usize, drawn: u32) -> Value {
        let is_reply = matches!(noise, Noise::SaveReply | Noise::RestoreReply);
        let input = Input {
            preemption: preemption as u8,
            wave: wave as u8,
            kind: InputKind::Noise,
            index: noise as u32,
        };
        match is_reply && self.model.assumes(Assumption::SpareBitsZero) {
            // ATC and MTYPE are not spare.
            true if self.family.hazards.needs_memory_type => self.word(input, drawn) & 0x7800_0000,
            true => Value::ZERO,
            false => self.word(input, drawn),
        }
    }

    pub fn noise(&self, noise: Noise, preemption: usize, wave: usize) -> Value {
        let drawn = self
            .values
            .noise(wave, preemption as u32, purpose::FREE_WORD + noise as u32);
        self.free_word(noise, preemption, wave, drawn as u32)
    }

    pub fn unknown(&self, source: Unknown, wave: usize, index: u32) -> Value {
        let stream = self.values.noise(wave, 0, purpose::UNKNOWN + source as u32);
        let noise = mix(stream ^ u64::from(index));
        let any = (noise >> 32) as u32;
        let is_low_word = index.is_multiple_of(2);
        let drawn = match source {
            Unknown::ClockStep if !self.case.uneven_clock => {
                EVEN_CLOCK_STEP * u32::from(is_low_word)
            }
            Unknown::ClockStep if is_low_word => any >> (noise % 32),
            Unknown::ClockStep => u32::from(noise.is_multiple_of(16)),
            // Each is about as likely, so that a poll of such a word ends.
            _ => [0, 1, u32::MAX, any][noise as usize % 4],
        };
        self.word(
            Input {
                preemption: 0,
                wave: wave as u8,
                kind: InputKind::Unknown(source),
                index,
            },
            drawn,
        )
    }

    /// The addresses that a case has once are those of preemption 0.
    pub fn address(&self, kind: AddressKind, preemption: usize) -> Value {
        let sample = self.case.address(self.family, kind, preemption);
        if !self.is_followed || self.lacks(kind) {
            return Value::of(sample);
        }
        let span = self.case.span(self.family, self.model, kind);
        let limit = self.family.user_address_limit();
        let half = |index| {
            let input = Input {
                preemption: preemption as u8,
                wave: 0,
                kind: InputKind::Address(kind),
                index,
            };
            Value::input(input, (sample >> (32 * index)) as u32)
        };
        let whole = half(0).join(half(1)) & !(span.alignment - 1);
        let in_half = whole & (limit - 1);
        let lowest = Span::LOWEST
            + if kind == AddressKind::Tma {
                span.before_bytes
            } else {
                0
            };
        let fits = (in_half - lowest).less(Value::of(limit - span.after_bytes - lowest + 1));
        (fits | in_half.is_zero() & u64::from(kind == AddressKind::SecondLevelData)).assume();
        let address = if kind == AddressKind::Tma {
            whole.signed(self.family.address_bits)
        } else {
            in_half
        };
        for &rival in Span::rivals(kind) {
            let other = self.address(rival, preemption * usize::from(rival == AddressKind::Pc));
            let room = self.case.span(self.family, self.model, rival);
            let below = span.after_bytes + room.before_bytes;
            let above = room.after_bytes + span.before_bytes;
            if !self.lacks(rival) {
                ((address - other + (below - 1)).less(Value::of(below + above - 1)) ^ 1).assume();
            }
        }
        address
    }

    pub(super) fn flags_masked_watches(&self) -> bool {
        self.family.traps.flags_masked_watches || self.model.assumes(Assumption::MaskedWatchFlags)
    }

    /// Whether there is scratch at all is part of a case's shape.
    pub(super) fn lacks(&self, kind: AddressKind) -> bool {
        kind == AddressKind::Scratch && self.case.address(self.family, kind, 0) == 0
    }

    /// Zero if the waves have no scratch.
    pub fn scratch_of(&self, wave: usize) -> Value {
        if self.lacks(AddressKind::Scratch) {
            return Value::ZERO;
        }
        self.address(AddressKind::Scratch, 0) + wave as u64 * SCRATCH_STRIDE_BYTES
    }

    /// The named barrier that a wave has joined, or 0. One free word moves the seed's choice on
    /// for all waves, so a proof takes each wave through every number without multiplying them.
    pub(super) fn joined_barrier(&self, preemption: usize, drawn: u32) -> Value {
        let step = self.free_word(Noise::JoinedBarrier, preemption, 0, 0) & 0x1F;
        let choices = self.case.named_barriers + 1;
        if choices == 1 {
            // With no named barriers the field steers nothing, and can stay free.
            return step;
        }
        let step = step.less(choices.into()).select(step, Value::ZERO).decide() as u32;
        ((drawn % choices + step) % choices).into()
    }
}
