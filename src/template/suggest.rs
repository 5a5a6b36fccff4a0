//! Did-you-mean for names that were mistyped.

/// Longer text is no slip of the finger, and comparing it takes quadratic time.
const LONGEST: usize = 200;

/// The candidate that `name` is most likely a slip for. Case and separators count for nothing.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |text: &str| text.to_lowercase().replace(['-', '_'], "");
    let wanted = Some(fold(name)).filter(|name| name.len() <= LONGEST)?;
    let allowed = (wanted.len() / 3).clamp(1, 6);
    let scored = candidates.into_iter().filter_map(|candidate| {
        let folded = Some(fold(candidate)).filter(|folded| folded.len().abs_diff(wanted.len()) <= allowed)?;
        Some((strsim::osa_distance(&wanted, &folded), candidate))
    });
    scored.filter(|(distance, _)| *distance <= allowed).min().map(|(_, candidate)| candidate)
}

/// Help that offers the closest candidate, or else the given advice.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>, otherwise: &str) -> String {
    closest(name, candidates).map_or_else(|| otherwise.into(), |close| format!("did you mean `{close}`?"))
}

/// Help for a value outside a short, fixed set.
pub fn one_of(name: &str, allowed: &[&str]) -> String {
    did_you_mean(name, allowed.iter().copied(), &format!("use one of: {}", allowed.join(", ")))
}
