//! Arguments whose stated bounds let them grow past what PCS accepts.

use std::collections::HashSet;

use super::Call;
use super::shape::{Form, Shape};
use crate::limits::pcs::ARGUMENT_CHARS;
use crate::model::{Finding, Rule};
use crate::pattern::Language;
use crate::rules::proof::Question;
use crate::template::{Condition, Part, Variable};

impl Call<'_> {
    pub(super) fn lengths(&self, shapes: &[Shape]) -> Vec<Finding> {
        let (mut findings, mut reported) = (Vec::new(), HashSet::new());
        for shape in shapes {
            for form in shape.words.iter().flat_map(|word| &word.forms[..]) {
                if !reported.contains(&std::ptr::from_ref(form))
                    && let Some(finding) = self.too_long(form, &shape.when)
                {
                    reported.insert(std::ptr::from_ref(form));
                    findings.push(finding);
                }
            }
        }
        findings
    }

    /// A parameter with no bound counts for nothing, or every plain `String` would be reported.
    fn too_long(&self, form: &Form, when: &Condition) -> Option<Finding> {
        let bounded: Vec<_> = form.text.variables().filter_map(|variable| Some((bound(variable)?, variable))).collect();
        let &(widest, variable) = bounded.iter().max_by_key(|(most, _)| *most)?;
        let literal = |part: &Part| if let Part::Literal(text) = part { text.chars().count() } else { 0 };
        let fixed: usize = form.text.parts().iter().map(literal).sum();
        let total = bounded.iter().fold(fixed, |total, (most, _)| total.saturating_add(*most));
        let is_known_to = form.text.known().is_some_and(|text| text.chars().count() > ARGUMENT_CHARS);
        if total <= ARGUMENT_CHARS || is_known_to || form.is_secret() {
            return None;
        }
        let (when, bad) = (when.and(&form.when), Language::length(ARGUMENT_CHARS + 1, None));
        if let Err(reason) =
            self.prover.prove(Question { scope: self.scope, when: &when, text: &form.text, bad: &bad }).transpose()?
        {
            return Some(self.unchecked(&form.at, "the length of an argument", reason));
        }
        let parameter = variable.declarations.first()?;
        let help = match ARGUMENT_CHARS.checked_sub(total - widest).filter(|room| *room > 0 && !parameter.is_list()) {
            Some(room) => format!("give `{}` MaxLength: {room}", parameter.name),
            None => format!("narrow its parameters until they come to at most {ARGUMENT_CHARS} characters"),
        };
        let predicate = format!("can be given an argument of more than {ARGUMENT_CHARS} characters");
        let finding =
            self.finding(Rule::LoosePattern, &form.at, predicate, help).note("PCS would refuse the node group");
        Some(finding.related(&parameter.site, format!("admits up to {widest} characters")).parameter(&parameter.name))
    }
}

fn bound(variable: &Variable) -> Option<usize> {
    variable.declarations.iter().filter_map(|parameter| parameter.language().ok()?.longest()).min()
}
