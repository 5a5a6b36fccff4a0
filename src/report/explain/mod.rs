//! One text for each rule, which feeds `explain`, SARIF and docs/rules.md.
//!
//! A family's file has a section `## id` for each rule: a paragraph of one sentence, more on what it
//! means, a paragraph that opens with [`REMEDY`], and after [`EXAMPLE`] an example that runs as a test.

use crate::model::{Family, Rule, Severity};
use crate::policy;

/// Stands for every Guard rule.
pub const ANY_GUARD_RULE: &str = "guard:NAME";
const REMEDY: &str = "**What to do.** ";
const EXAMPLE: &str = "**Example.**";

pub struct Text(&'static str);

impl Text {
    pub fn of(rule: &Rule) -> Self {
        let id = if rule.family() == Family::Policy { ANY_GUARD_RULE } else { rule.id() };
        let mut sections = family(rule.family()).1.split("\n## ");
        Self(sections.find_map(|section| section.strip_prefix(id)?.strip_prefix('\n')).unwrap_or_default().trim())
    }

    pub fn summary(&self) -> String {
        unwrapped(self.0.split("\n\n").next().unwrap_or_default())
    }

    pub fn meaning(&self) -> String {
        unwrapped(self.prose().0)
    }

    pub fn remedy(&self) -> String {
        unwrapped(self.prose().1)
    }

    fn prose(&self) -> (&str, &str) {
        self.0.split(EXAMPLE).next().and_then(|prose| prose.split_once(REMEDY)).unwrap_or_default()
    }
}

/// Its title, and the texts of its rules.
fn family(family: Family) -> (&'static str, &'static str) {
    match family {
        Family::Shape => ("Shape", include_str!("shape.md")),
        Family::Manifest => ("Manifest", include_str!("manifest.md")),
        Family::Bucket => ("Bucket", include_str!("bucket.md")),
        Family::Patterns => ("Patterns", include_str!("patterns.md")),
        Family::Arguments => ("Arguments", include_str!("arguments.md")),
        Family::NestedStacks => ("Nested stacks", include_str!("nested_stacks.md")),
        Family::Scripts => ("Scripts", include_str!("scripts.md")),
        Family::Rehearsal => ("Rehearsal", include_str!("rehearsal.md")),
        Family::Policy => ("Policy", include_str!("policy.md")),
    }
}

fn unwrapped(prose: &str) -> String {
    prose.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The rule's whole text, in Markdown.
pub fn page(rule: &Rule) -> String {
    let text = Text::of(rule).0.replace(EXAMPLE, &format!("{EXAMPLE} Lines marked `-` fail; those marked `+` pass."));
    let severity = if policy::is_baseline_rule(rule) { Severity::Note } else { rule.severity() };
    format!("# {} ({severity})\n\n{text}\n", super::printable(rule.id()))
}

/// A line for each rule, under the titles of the families.
pub fn list() -> String {
    let rules = [Rule::ALL, &[Rule::Guard(ANY_GUARD_RULE.into())]].concat();
    let width = Rule::ids().map(str::len).max().unwrap_or_default();
    let row = |rule: &Rule| {
        format!("  {:width$}  {:7}  {}\n", rule.id(), rule.severity().to_string(), Text::of(rule).summary())
    };
    let groups = rules.chunk_by(|a, b| a.family() == b.family());
    let groups =
        groups.map(|rules| format!("{}\n{}", family(rules[0].family()).0, String::from_iter(rules.iter().map(row))));
    groups.collect::<Vec<_>>().join("\n")
}
