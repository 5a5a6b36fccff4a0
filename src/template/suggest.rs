//! Did-you-mean for names that were mistyped.

/// A longer name gets no suggestion, because comparing takes quadratic time.
const MAX_NAME_BYTES: usize = 200;

/// The candidate that `name` is most likely a typing mistake for. Case, `-` and `_` are ignored.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let normalise = |text: &str| text.to_lowercase().replace(['-', '_'], "");
    let wanted = normalise(name);
    if wanted.len() > MAX_NAME_BYTES {
        return None;
    }
    let max_distance = (wanted.len() / 3).clamp(1, 6);
    let mut close = Vec::new();
    for candidate in candidates {
        let normalised = normalise(candidate);
        if normalised.len().abs_diff(wanted.len()) > max_distance {
            continue;
        }
        let distance = strsim::osa_distance(&wanted, &normalised);
        if distance <= max_distance {
            close.push((distance, candidate));
        }
    }
    close.into_iter().min().map(|(_, candidate)| candidate)
}

/// Help that offers the closest candidate, or else the given advice.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>, otherwise: &str) -> String {
    closest(name, candidates).map_or_else(|| otherwise.into(), |close| format!("did you mean `{close}`?"))
}

/// Help for a value outside a short, fixed set.
pub fn one_of(name: &str, allowed: &[&str]) -> String {
    did_you_mean(name, allowed.iter().copied(), &format!("use one of: {}", allowed.join(", ")))
}
