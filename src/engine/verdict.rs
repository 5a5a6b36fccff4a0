//! Which findings count: `Ignore`, a manifest entry's `ignore`, and `FailOn`.

use std::collections::HashMap;

use super::{Engine, Purpose};
use crate::manifest::{LocalManifest, ManifestEntry};
use crate::model::{Family, Finding, Report, Rule};
use crate::shorthand::{Ignore, Suppressions};
use crate::template::Site;

impl Engine {
    pub(super) fn settle(
        &self,
        mut findings: Vec<Finding>,
        suppressions: &Suppressions,
        purpose: Purpose,
    ) -> Vec<Finding> {
        let is_cut_short = findings.iter().any(|finding| finding.blocking && finding.rule.family() != Family::Policy);
        let mut unused = Vec::new();
        for ignore in &suppressions.ignores {
            let mut matching = findings.iter().filter(|finding| matches(ignore, finding)).peekable();
            let is_refused = matching.peek().is_some();
            if matching.all(|finding| finding.blocking)
                && (is_refused || (!is_cut_short && self.has_run(&ignore.rule, purpose)))
            {
                unused.push(unused_ignore(ignore, is_refused));
            }
        }
        findings.extend(unused);
        findings
            .retain(|finding| finding.blocking || !suppressions.ignores.iter().any(|ignore| matches(ignore, finding)));
        for finding in &mut findings {
            let stated = [&finding.group, &None].into_iter().find_map(|group| suppressions.fail_on.get(group));
            finding.fail_on = stated.copied().or(finding.fail_on);
        }
        self.apply_own_settings(findings)
    }

    /// Runs rules on the local manifest, if there is one.
    pub(super) fn report_on_manifest(&self, rules: fn(&LocalManifest) -> Vec<Finding>) -> Report {
        let findings = self.apply_own_settings(self.local.as_deref().map(rules).unwrap_or_default());
        Report { bucket_checked: self.is_online(), ..Report::of(findings) }
    }

    /// What the flags and the local manifest say.
    pub(super) fn apply_own_settings(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        let entries =
            self.local.iter().flat_map(|local| &local.entries).filter(|entry| !entry.stated.ignore.is_empty());
        let by_place: HashMap<_, _> = entries
            .flat_map(|entry| [entry.file_name(), entry.at.path.to_string()].map(|place| (place, entry)))
            .collect();
        findings.retain(|finding| finding.blocking || !is_ignored_by_entry(finding, &by_place));
        findings.iter_mut().for_each(|finding| finding.fail_on = self.fail_on.or(finding.fail_on));
        findings
    }

    /// An `Ignore` of a rule that has not looked at everything may be needed by another command.
    fn has_run(&self, rule: &Rule, purpose: Purpose) -> bool {
        match (rule, rule.family()) {
            (Rule::UnverifiedScript | Rule::UnusedIgnore, _) | (_, Family::Policy) => false,
            (Rule::MissingTransform, _) => !purpose.expands(),
            (_, Family::Bucket) => self.is_online(),
            (Rule::UnquotedValue, _) | (_, Family::Manifest | Family::NestedStacks | Family::Scripts) => {
                purpose.runs_every_rule()
            }
            _ => true,
        }
    }
}

fn matches(ignore: &Ignore, finding: &Finding) -> bool {
    ignore.rule == finding.rule
        && ignore.group.as_ref().is_none_or(|group| finding.group.as_ref() == Some(group))
        && ignore.action.as_deref().is_none_or(|action| finding.action.as_deref() == Some(action))
        && ignore
            .parameter
            .as_deref()
            .is_none_or(|name| finding.parameters.iter().any(|parameter| **parameter == *name))
}

fn unused_ignore(ignore: &Ignore, is_refused: bool) -> Finding {
    let rule = &ignore.rule;
    let (message, help) = match is_refused {
        true => (
            format!("this `{rule}` cannot be ignored: it stops the expansion, or the deployer imposed it"),
            "mend its cause",
        ),
        false => (
            format!("there is no `{rule}` for this entry to ignore"),
            "remove the entry, or correct its `Action` or `Parameter`",
        ),
    };
    Finding { group: ignore.group.clone(), ..Finding::new(Rule::UnusedIgnore, &ignore.site, message, help) }
}

/// A finding is about an entry if it points into the entry's file, or at the entry in the manifest.
fn is_ignored_by_entry(finding: &Finding, by_place: &HashMap<String, &ManifestEntry>) -> bool {
    let entry_at = |site: &Site| {
        let path = site.path.to_string();
        let in_manifest = path.splitn(3, '/').take(2).collect::<Vec<_>>().join("/");
        by_place.get(site.span.file_name()).or_else(|| by_place.get(&in_manifest))
    };
    let sites = [&finding.site].into_iter().chain(finding.related.iter().map(|(site, _)| site));
    !by_place.is_empty()
        && sites
            .filter_map(entry_at)
            .any(|entry| entry.stated.ignore.iter().any(|ignore| ignore.rule == finding.rule.id()))
}
