//! `pattern-mismatch` and `parent-looser`: what a parent passes against the constraints of its child.

use super::Nesting;
use crate::model::{Finding, Rule};
use crate::pattern::{Language, Pattern, Unchecked};
use crate::rules::proof::{self, Prover, Question, Witness, quoted};
use crate::template::{Case, Condition, Cursor, Parameter, Text, Undecided, Value};

/// One value that can be passed to one of the child's parameters.
struct Passing<'a> {
    nesting: &'a Nesting<'a>,
    prover: &'a Prover,
    parameter: &'a Parameter,
    at: &'a Cursor,
    text: &'a Text,
    when: Condition,
}

impl Nesting<'_> {
    pub(super) fn values(&self) -> Vec<Finding> {
        let (prover, mut findings) = (Prover::default(), Vec::new());
        for parameter in self.child.parameters() {
            for Case { when, value, at } in &self.passed(&parameter.name) {
                if let Value::Text(text) = value {
                    let passing =
                        Passing { nesting: self, prover: &prover, parameter, at, text, when: self.when.and(when) };
                    let finding = passing.is_refused().or_else(|| passing.can_be_refused());
                    findings.extend(finding.map(|finding| finding.parameter(&parameter.name)));
                }
            }
        }
        findings
    }
}

impl Passing<'_> {
    fn is_refused(&self) -> Option<Finding> {
        let value = match self.text.as_literal() {
            _ if self.parameter.is_secret() => None,
            Some(literal) => Some(literal.into()),
            None => proof::deployed(&self.nesting.stack.scope, &self.when, self.text),
        }?;
        let help = "pass a value that the constraint admits, or change the constraint";
        let finding = match self.refusal(Rule::PatternMismatch, "passes", &value, help.into()) {
            Ok(finding) => finding?,
            Err(reason) => return Some(self.unchecked(&reason.into())),
        };
        let from = self.text.parameters().into_iter();
        Some(from.fold(finding, |finding, own| finding.related(&own.site, "comes from this").parameter(&own.name)))
    }

    fn can_be_refused(&self) -> Option<Finding> {
        // The literal parts of a secret would show in the example.
        let is_hidden = self.parameter.is_secret() && self.text.as_variable().is_none();
        if self.text.as_literal().is_some() || is_hidden || self.parameter.constraints().next().is_none() {
            return None;
        }
        match self.example() {
            Ok(finding) => finding,
            // An output or an attribute. CloudFormation holds it against the child's constraints before any node boots.
            Err(Undecided::Unknown(_)) => None,
            Err(reason) => Some(self.unchecked(&reason)),
        }
    }

    fn example(&self) -> Result<Option<Finding>, Undecided> {
        let bad = self.refused()?;
        let question = Question { scope: &self.nesting.stack.scope, when: &self.when, text: self.text, bad: &bad };
        let Some(witness) = self.prover.prove(question)? else { return Ok(None) };
        if let Some(own) = self.text.parameters().iter().find(|own| names_something_in_the_account(own)) {
            return Err(Undecided::Unknown(format!("`{}`", own.name)));
        }
        let finding = self.refusal(Rule::ParentLooser, "can pass", &witness.text, self.remedy(question, &witness))?;
        let finding = finding.ok_or_else(|| Undecided::Other("the child's type is not analysed".into()))?;
        Ok(Some(witness.cite(finding)))
    }

    /// Strings that the child refuses. For a list they have one item, and for a range they lie at its ends.
    fn refused(&self) -> Result<Language, Unchecked> {
        if self.parameter.kind().contains("Number") && self.parameter.allowed_values().is_none() {
            let is_refused = |value: &String| matches!(self.parameter.breach(value), Ok(Some(_)));
            return Ok(Language::one_of(self.telling_numbers().into_iter().filter(is_refused)));
        }
        let refused = self.parameter.language()?.complement();
        Ok(match Pattern::parse(r"[^,\s]*") {
            Ok(item) if self.parameter.is_list() => refused.and(&item.language()?),
            _ => refused,
        })
    }

    /// Each number that a constraint on either side names, and its neighbours.
    fn telling_numbers(&self) -> Vec<String> {
        let parents = self.text.parameters();
        let constraints = parents.iter().map(|own| &**own).chain([self.parameter]).flat_map(Parameter::constraints);
        let named = constraints.flat_map(|at| [at.items(), vec![at]].concat());
        let numbers = named.filter_map(|at| at.as_scalar()?.parse::<f64>().ok());
        numbers.flat_map(|number| [number - 1.0, number, number + 1.0]).map(|number| number.to_string()).collect()
    }

    fn refusal(&self, rule: Rule, verb: &str, value: &str, help: String) -> Result<Option<Finding>, Unchecked> {
        let (Self { nesting, parameter, .. }, is_split) = (self, !self.parameter.is_stored());
        let items = if is_split { parameter.split(value) } else { vec![value.into()] };
        let breach = items.iter().find_map(|item| parameter.breach(item).transpose()).transpose()?;
        Ok(breach.map(|breach| {
            let subject = if items.len() > 1 { "an item" } else { "it" };
            let (stack, name, value) = (&nesting.stack.name, &parameter.name, quoted(value));
            let message =
                format!("`{stack}` {verb} {value} as `{name}`, and in {} {subject} {}", nesting.file, breach.reason);
            let finding = Finding::new(rule, self.at, message, help).note(
                "CloudFormation would refuse it only on reaching this stack, after creating what the stack depends on",
            );
            // A report prints the whole line, and with it any default.
            if parameter.is_secret() { finding } else { finding.related(&breach.constraint, "the child's constraint") }
        }))
    }

    fn remedy(&self, question: Question, witness: &Witness) -> String {
        let pattern = self.parameter.pattern_text().filter(|_| !self.parameter.is_list());
        let own = self.text.as_variable().and_then(|variable| variable.declarations.first());
        let mend = || self.prover.mend(question, witness, pattern.as_slice()).map(|mend| mend.to_string());
        let copy = own.filter(|_| !self.parameter.is_list()).map(|own| {
            let stated = self
                .parameter
                .constraints()
                .filter_map(|at| Some(format!("{}: {}", at.path.to_string().rsplit('/').next()?, at.to_json())));
            format!("give `{}` {}", own.name, stated.collect::<Vec<_>>().join(" and "))
        });
        let remedy = if pattern.is_some() { mend().or(copy) } else { copy.or_else(mend) };
        remedy.unwrap_or_else(|| "constrain the parent's parameters so that the child accepts every value".into())
    }

    fn unchecked(&self, reason: &Undecided) -> Finding {
        let (stack, name) = (&self.nesting.stack.name, &self.parameter.name);
        let message =
            format!("what `{stack}` passes as `{name}` was not checked against the child's constraints: {reason}");
        Finding::new(Rule::UncheckedPattern, self.at, message, "CloudFormation checks it when it reaches this stack")
    }
}

/// CloudFormation admits only a name that exists, such as a key pair's or a zone's, so an example would be made up.
fn names_something_in_the_account(parameter: &Parameter) -> bool {
    let kind = parameter.kind();
    kind.contains("AWS::") && !(kind.contains("AWS::EC2::") && kind.contains("::Id"))
}
