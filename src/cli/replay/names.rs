//! The names by which users ask for registers, memory and instructions.

use anyhow::{Context, Result, bail, ensure};
use cwsr::decoded::DecodedHandler;
use cwsr::run::Run;
use cwsr::text;
use cwsr_emulator::{Place, Replay, Site};
use cwsr_isa::{HardwareRegister, Register, RegisterFile};

/// The number that [`Place::Scalar`] has for SCC, and how many scalar registers there are.
pub const SCC: u8 = 124;
pub const SCALARS: u32 = 128;
/// Above any register number or offset that a wave has, and far from overflowing.
const MAX_POSITION: u32 = 1 << 24;

/// The words of a wave that `name` stands for: all lanes of it, unless it ends in `[LANE]`.
pub fn places(run: &Run, replay: &Replay, wave: usize, name: &str) -> Result<Vec<Place>> {
    let unknown = || {
        format!(
            "`{}` is not a register or a `var`; expected a name such as s5, ttmp2, exec, v7, \
             v7[LANE], MODE, record+0x80, scratch+16[LANE] or lds+0",
            text::excerpt(name)
        )
    };
    let (stem, index) = match name.strip_suffix(']').and_then(|rest| rest.split_once('[')) {
        Some((stem, index)) => (stem, Some(number(index).with_context(unknown)?)),
        None => (name, None),
    };
    let places = whole(run, replay, wave, stem, index).with_context(unknown)?;
    if let (Some(lane), Some(Place::Vgpr { .. } | Place::Scratch { .. })) = (index, places.first())
    {
        let last = run.case.wave_size() - 1;
        ensure!(lane <= last, "there is no lane {lane}; the last is {last}");
    }
    Ok(places)
}

fn whole(
    run: &Run,
    replay: &Replay,
    wave: usize,
    stem: &str,
    index: Option<u32>,
) -> Option<Vec<Place>> {
    let handler = run.subject.handler;
    let lanes = index.map_or(0..run.case.wave_size(), |lane| lane..lane + 1);
    let row = |register| {
        lanes.clone().map(move |lane| Place::Vgpr {
            wave,
            register,
            lane,
        })
    };
    let single = |place| index.is_none().then(|| vec![place]);
    let lower = stem.to_ascii_lowercase();

    if let Some((area, offset)) = lower.split_once('+') {
        let offset_bytes = number(offset).filter(|offset| offset.is_multiple_of(4))?;
        return match area {
            "record" => single(Place::Record { wave, offset_bytes }),
            "lds" => single(Place::Lds {
                group: replay.group_of(wave),
                offset_bytes,
            }),
            "scratch" => Some(
                lanes
                    .map(|lane| Place::Scratch {
                        wave,
                        lane,
                        offset_bytes,
                    })
                    .collect(),
            ),
            _ => None,
        };
    }
    let mut variables = handler
        .image
        .iter()
        .flat_map(|image| image.register_names());
    let variable = variables.rfind(|variable| variable.name == stem);
    if variable.is_none() {
        // Banks take gfx12.1 past the last number that an operand can have.
        if let Some(register) = lower.strip_prefix('v').and_then(number) {
            return Some(row(register).collect());
        }
        if lower == "scc" {
            return single(Place::Scalar { wave, number: SCC });
        }
    }
    let register = variable
        .map(|it| it.register)
        .or(Register::named(handler.target, &lower));
    let Some(register) = register else {
        let id = HardwareRegister::by_name(handler.target, &stem.to_ascii_uppercase())?.id();
        return single(Place::Hardware { wave, id });
    };
    let numbers = |register: Register| register.index()..register.index() + register.count();
    match register.file() {
        RegisterFile::Vector => Some(numbers(register).flat_map(row).collect()),
        // As in SP3, `saved[8]` is the register 8 places after `saved`.
        RegisterFile::Scalar => {
            numbers(index.map_or(Some(register), |at| register.range(at.into(), 1))?)
                .map(|number| {
                    (number < SCALARS && number != u32::from(SCC)).then_some(Place::Scalar {
                        wave,
                        number: number as u8,
                    })
                })
                .collect()
        }
        _ => None,
    }
}

fn number(text: &str) -> Option<u32> {
    let number = match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16),
        None => text.parse(),
    };
    number.ok().filter(|&number| number < MAX_POSITION)
}

/// The `var`s that stand for a scalar register.
pub fn variables(subject: DecodedHandler<'_>, place: Place) -> Vec<&str> {
    let Place::Scalar { number, .. } = place else {
        return Vec::new();
    };
    (subject
        .handler
        .image
        .iter()
        .flat_map(|image| image.register_names()))
    .filter(|it| it.register.file() == RegisterFile::Scalar && it.register.count() == 1)
    .filter(|it| it.register.index() == u32::from(number))
    .map(|it| it.name.as_str())
    .collect()
}

/// The instructions at a label, a function, `LINE`, `FILE:LINE` or `*OFFSET`.
pub fn sites(subject: DecodedHandler, location: &str) -> Result<Vec<Site>> {
    let shown = text::excerpt(location);
    if let Some(offset) = location.strip_prefix('*') {
        let wanted = number(offset).map(|bytes| bytes as usize);
        let site = (subject.program.instructions()).find(|site| Some(4 * site.index()) == wanted);
        return Ok(vec![
            site.with_context(|| format!("no instruction starts at {shown}"))?,
        ]);
    }
    let image = (subject.handler.image.as_ref())
        .context("this handler has no source; give an offset in bytes, as in *0x40")?;
    // A label in a function is `function.label`, with a number after it from the second call on.
    let labels = image.labels().iter().filter(|label| {
        label.name == location
            || label.name.split('.').nth(1) == Some(location)
            || label
                .name
                .rsplit_once('.')
                .is_some_and(|(stem, _)| stem == location && stem.contains('.'))
    });
    let labelled: Vec<_> = labels
        .map(|label| Site(label.offset_words as u32))
        .collect();
    if !labelled.is_empty() {
        return Ok(labelled);
    }

    let (file, line) = match location.rsplit_once(':') {
        Some((file, line)) => (Some(file), line.parse::<usize>().ok()),
        None => (
            image.files().next().map(|file| file.0),
            location.parse().ok(),
        ),
    };
    let is_file = |name: &str| file.is_some_and(|file| std::path::Path::new(name).ends_with(file));
    // A line with no instruction stands for the next that has one.
    let origins =
        || (subject.program.instructions()).filter_map(|it| Some((it, image.origin(it.index())?)));
    let lines = origins()
        .filter(|(_, origin)| !origin.is_added)
        .flat_map(|(_, origin)| {
            let calls = origin.calls.into_iter().map(|call| (call.file, call.line));
            calls.chain([(origin.file, origin.line)])
        });
    let next = lines
        .filter(|&(name, number)| is_file(name) && line.is_some_and(|line| number >= line))
        .map(|(_, number)| number)
        .min();
    let is_line = |name: &str, number: usize| next == Some(number) && is_file(name);
    // Only the first instruction of each call, so that `continue` gets past the others.
    let (mut sites, mut previous) = (Vec::new(), None);
    for (site, origin) in origins() {
        let depth = (origin.calls.iter())
            .position(|call| call.function == location || is_line(call.file, call.line));
        let calls = depth.map(|depth| origin.calls[depth..].to_vec());
        if is_line(origin.file, origin.line) || calls.is_some() && calls != previous {
            sites.push(site);
        }
        previous = calls;
    }
    match line {
        _ if !sites.is_empty() => Ok(sites),
        Some(line) => bail!(
            "{} has no instruction from line {line} on",
            text::excerpt(file.unwrap_or_default())
        ),
        None => bail!("there is no label or function `{shown}`"),
    }
}
