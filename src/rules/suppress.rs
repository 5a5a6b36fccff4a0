//! The fourth step, suppress: which findings count, by `Ignore`, a manifest entry's `ignore`, and `FailOn`.

use std::collections::HashSet;
use std::path::Path;

use super::lint::Linted;
use crate::manifest::{LocalManifest, ManifestEntry};
use crate::model::{Family, Finding, Report, Rule, Severity};
use crate::shorthand::{Ignore, Suppressions};
use crate::template::{Site, Step};

/// What applies to findings from outside the template.
#[derive(Clone, Copy, Default)]
pub struct Overrides<'a> {
    /// Its entries may each have an `ignore`.
    pub local: Option<&'a LocalManifest>,
    /// Beats the template's `FailOn`.
    pub fail_on: Option<Severity>,
}

pub fn suppress(linted: Linted, suppressions: &Suppressions, overrides: Overrides) -> Report {
    let Linted { mut findings, ran, unchecked } = linted;
    findings.extend(unused_ignores(&findings, &ran, &suppressions.ignores));
    findings.retain(|finding| {
        let is_ignored = || {
            suppressions.ignores.iter().any(|ignore| matches(ignore, finding))
                || overrides.local.is_some_and(|local| is_ignored_by_entry(finding, local))
        };
        finding.blocking || !is_ignored()
    });
    for finding in &mut findings {
        let stated = suppressions.fail_on.get(&finding.group).or(suppressions.fail_on.get(&None));
        finding.fail_on = overrides.fail_on.or(stated.copied()).or(finding.fail_on);
    }
    Report { findings, unchecked, ..Report::default() }
}

fn unused_ignores(findings: &[Finding], ran: &HashSet<Rule>, ignores: &[Ignore]) -> Vec<Finding> {
    // An error that stops the expansion also leaves actions out, whose findings an entry may be there for.
    let is_cut_short = findings.iter().any(|finding| finding.blocking && finding.rule.family() != Family::Policy);
    let suppresses = |ignore: &&Ignore| findings.iter().any(|finding| !finding.blocking && matches(ignore, finding));
    // A loop makes several entries of one, which is used if any of them is.
    let used: HashSet<_> = ignores.iter().filter(suppresses).map(|ignore| &ignore.site.path).collect();

    let mut unused = Vec::new();
    for ignore in ignores.iter().filter(|ignore| !used.contains(&ignore.site.path)) {
        let rule = &ignore.rule;
        let (message, help) = if findings.iter().any(|finding| matches(ignore, finding)) {
            let message =
                format!("this `{rule}` cannot be ignored: it stops the expansion, or the deployer imposed it");
            (message, "fix its cause")
        } else if ran.contains(rule) && !is_cut_short {
            let message = format!("there is no `{rule}` for this entry to ignore");
            (message, "remove the entry, or correct its `Action` or `Parameter`")
        } else {
            continue;
        };
        unused.push(Finding {
            group: ignore.group.clone(),
            ..Finding::new(Rule::UnusedIgnore, &ignore.site, message, help)
        });
    }
    unused
}

fn matches(ignore: &Ignore, finding: &Finding) -> bool {
    let has_parameter = |name: &str| finding.parameters.iter().any(|parameter| **parameter == *name);
    ignore.rule == finding.rule
        && ignore.group.as_ref().is_none_or(|group| finding.group.as_ref() == Some(group))
        && ignore.action.as_deref().is_none_or(|action| finding.action.as_deref() == Some(action))
        && ignore.parameter.as_deref().is_none_or(has_parameter)
}

fn is_ignored_by_entry(finding: &Finding, local: &LocalManifest) -> bool {
    let ignores_rule =
        |entry: &ManifestEntry| entry.stated.ignore.iter().any(|ignore| ignore.rule == finding.rule.id());
    if !local.entries.iter().any(ignores_rule) {
        return false;
    }
    let sites = [&finding.site].into_iter().chain(finding.related.iter().map(|(site, _)| site));
    sites.filter_map(|site| entry_at(site, local)).any(ignores_rule)
}

/// The entry that a place is about: the one whose file it is in, or the one that it points at in the manifest.
fn entry_at<'a>(site: &Site, local: &'a LocalManifest) -> Option<&'a ManifestEntry> {
    if let [Step::Key(section), Step::Index(index), ..] = site.path.steps()[..]
        && &**section == "entries"
    {
        return local.entries.get(*index);
    }
    local.entry_for_file(Path::new(site.span.file_name()))
}
