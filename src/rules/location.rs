//! `invalid-action`: a location that is well formed, and that the pattern of the PCS API still refuses.

use super::context::RuleContext;
use super::known_values::shown;
use crate::model::{Finding, Location, Rule, Severity, Target};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (action, scope) in context.actions() {
        let Some(at) = action.script.written.as_ref().or(action.script.written_source()) else { continue };
        if matches!(action.script.target, Target::Unresolved) || action.is_idle() {
            continue;
        }
        let cases = scope.evaluate(at);
        // Resolving reports what is no location at all.
        let Some(url) = cases.known().filter(|url| Location::parse(url).is_ok()) else { continue };
        let Some(demand) = unmet_demand(&url) else { continue };

        // A default is often a placeholder that every deployer replaces.
        let is_given = cases.parameters().iter().all(|parameter| scope.deployment().given(parameter).is_some());
        let is_certain = is_given && action.when.known() == Some(true);
        let message = format!("PCS refuses the location `{}`", shown(&url));
        let finding = Finding::new(Rule::InvalidAction, at, message, demand).about(action);
        findings.push(finding.severity(if is_certain { Severity::Error } else { Severity::Warning }));
    }
    findings
}

/// What PCS demands of a location's bucket or host, if this one falls short of it.
fn unmet_demand(url: &str) -> Option<&'static str> {
    let (scheme, rest) = url.split_once("://")?;
    let name = rest.split(['/', '?', '#', ':']).next().unwrap_or_default();
    if scheme == "s3" && !is_bucket(name) {
        return Some(
            "use a bucket whose name has 3 to 63 lower-case letters, digits, `.` and `-`, with a letter or digit at each end",
        );
    }
    if scheme == "https" && !is_host(name) {
        return Some("use a full host name that ends in a dot and letters, such as files.example.com");
    }
    None
}

fn is_bucket(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    (3..=63).contains(&name.len())
        && name.starts_with(is_plain)
        && name.ends_with(is_plain)
        && name.chars().all(|c| is_plain(c) || ".-".contains(c))
}

fn is_host(name: &str) -> bool {
    let Some((labels, last)) = name.rsplit_once('.') else { return false };
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    let is_label = |label: &str| label.len() <= 63 && label.starts_with(is_plain) && label.ends_with(is_plain);
    labels.split('.').all(is_label) && (2..=63).contains(&last.len()) && last.chars().all(|c| c.is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern::{Pattern, RegexSolver};

    /// `ScriptLocation` in the service model of PCS.
    const API_PATTERN: &str = r"(s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]/.+|https://([a-zA-Z0-9](?:[a-zA-Z0-9_-]{0,61}[a-zA-Z0-9])?\.)+[a-zA-Z]{2,63}(?::[0-9]{1,5})?(?:[/?#][^\s]*)?)";

    #[test]
    fn a_location_passes_if_and_only_if_the_api_takes_it() {
        let (pattern, solver) = (Pattern::parse(API_PATTERN).unwrap(), RegexSolver::default());
        let long = "a".repeat(62);
        let pieces = ["a", "ab", "B", "1", "-", "_", ".", ".", ".com", ".com", "@", &long];
        let (mut random, mut taken) = (fastrand::Rng::with_seed(10), 0);
        for _ in 0..3_000 {
            let name: String = (0..random.usize(1..5)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let ends = ["/a.sh", ":8443/a.sh", "?x=1", "#x", ""];
            let url = match random.usize(..2) {
                0 => format!("s3://{name}/a.sh"),
                _ => format!("https://{name}{}", ends[random.usize(..ends.len())]),
            };
            let passes = Location::parse(&url).is_ok() && unmet_demand(&url).is_none();
            assert_eq!(Ok(passes), RegexSolver::matches(&solver, &pattern, &url), "{url}");
            taken += usize::from(passes);
        }
        assert!(taken > 100, "only {taken} of the locations were valid");
    }
}
