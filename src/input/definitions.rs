//! The named constants that an instruction's source uses, and where they get their values.

use cwsr_assembler::{Image, Origin};
use memchr::{memchr_iter, memmem};

use crate::input::machine_code::Place;
use crate::input::text;

pub struct Definition<'a> {
    pub name: &'a str,
    /// A number, or the text of a macro.
    pub value: String,
    pub place: Place<'a>,
}

/// Those on the instruction's line, and then those that the calls above it pass in.
pub fn used_by<'a>(image: &'a Image, origin: &Origin<'a>) -> Vec<Definition<'a>> {
    let mut used = Vec::from_iter(names(origin.text));
    let mut last_line = used.clone();
    for call in &origin.calls {
        let is_heading = |place: &Place| names_at(*place).take(2).eq(["function", call.function]);
        let heading = lines_with(image, call.function).find(is_heading);
        let parameters = Vec::from_iter(heading.into_iter().flat_map(names_at).skip(2));
        if !parameters.iter().any(|name| last_line.contains(name)) {
            break;
        }
        used.retain(|name| !parameters.contains(name));
        last_line = names(call.text).collect();
        used.extend(&last_line);
    }
    let mut found: Vec<Definition> = Vec::new();
    for name in used {
        if !origin.is_added && found.iter().all(|known| known.name != name) {
            found.extend(variable(image, name).or_else(|| only_macro(image, name)));
        }
    }
    found
}

fn names(line: &str) -> impl Iterator<Item = &str> {
    names_at(Place::new("", 0, line))
}

fn names_at(place: Place<'_>) -> impl Iterator<Item = &str> {
    let parts = |word| str::split(word, |c: char| !c.is_alphanumeric() && c != '_');
    place.words().flat_map(parts).filter(|it| !it.is_empty())
}

fn lines_with<'a>(image: &'a Image, name: &'a str) -> impl Iterator<Item = Place<'a>> {
    image.files().flat_map(move |(file, source)| {
        let mut line = 1;
        let mut end = 0;
        memmem::find_iter(source.as_bytes(), name).filter_map(move |at| {
            let passed = source.get(end..at)?;
            line += memchr_iter(b'\n', passed.as_bytes()).count();
            let start = source[..at].rfind('\n').map_or(0, |before| before + 1);
            let text = source[start..].lines().next()?;
            end = start + text.len();
            Some(Place::new(file, line, text))
        })
    })
}

fn variable<'a>(image: &'a Image, name: &'a str) -> Option<Definition<'a>> {
    let constant = image.constant(name)?;
    let value = match constant.value {
        value @ ..=64 => value.to_string(),
        value => format!("{value:#x}"),
    };
    let place = Place::new(constant.file, constant.line, constant.text);
    Some(Definition { name, value, place })
}

/// With several definitions, the text does not say which one held.
fn only_macro<'a>(image: &'a Image, name: &'a str) -> Option<Definition<'a>> {
    let mut definitions =
        lines_with(image, "#define").filter(|place| place.words().take(2).eq(["#define", name]));
    let place = definitions
        .next()
        .filter(|_| definitions.next().is_none())?;
    let value = text::excerpt(&Vec::from_iter(place.words().skip(2)).join(" "));
    Some(Definition { name, value, place })
}
