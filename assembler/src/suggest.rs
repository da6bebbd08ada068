//! Near names, for "did you mean".

/// Keeps a source with very many names from making its errors slow.
const CANDIDATES: usize = 5_000;
const LONGEST_NAME: usize = 80;

/// A note that names the candidate closest to `name`, if one is close.
pub(crate) fn did_you_mean<S: AsRef<str>>(
    name: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Option<String> {
    if name.len() > LONGEST_NAME {
        return None;
    }
    let allowed = (name.len() / 3).min(3);
    let lower = name.to_ascii_lowercase();
    let (_, best) = candidates
        .into_iter()
        .filter(|other| {
            other.as_ref().len().abs_diff(name.len()) <= allowed && other.as_ref() != name
        })
        .take(CANDIDATES)
        .map(|other| {
            let other = other.as_ref();
            (
                strsim::osa_distance(&lower, &other.to_ascii_lowercase()),
                other.to_owned(),
            )
        })
        .filter(|(distance, _)| *distance <= allowed)
        .min()?;
    Some(format!("did you mean `{best}`?"))
}
