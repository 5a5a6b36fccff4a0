//! The value of each argument against its contract: an error if it is wrong, a warning if it can be.

use indexmap::IndexMap;

use super::reading::ParsedArguments;
use super::shape::Form;
use super::{Call, title};
use crate::model::{Argument, Finding, Rule, Severity};
use crate::pattern::{self, Language, Unchecked};
use crate::rules::proof::{self, Question, Witness, quoted};
use crate::template::{Answer, Condition, Text, Undecided, Unknown};

/// A way in which a value can be wrong. Only the first that applies is reported, and its remedy mends all.
#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    Empty,
    Refused,
    Traversal,
}

impl Flaw {
    fn when_certain(self) -> Rule {
        if self == Self::Empty { Rule::EmptyArgument } else { Rule::ArgumentMismatch }
    }

    fn when_possible(self) -> Rule {
        match self {
            Self::Empty => Rule::EmptyArgument,
            Self::Refused => Rule::LoosePattern,
            Self::Traversal => Rule::PathTraversal,
        }
    }
}

/// One form of a word, as the value of one of the contract's arguments.
struct Use<'a> {
    call: &'a Call<'a>,
    argument: &'a Argument,
    form: &'a Form,
    when: Condition,
}

impl Call<'_> {
    pub(super) fn values(&self, readings: &[ParsedArguments]) -> Vec<Finding> {
        let mut uses = IndexMap::<_, (&Form, &Argument, Vec<Condition>)>::new();
        for reading in readings {
            for (word, argument) in &reading.bound {
                for form in word.forms.iter().filter(|form| !form.is_secret()) {
                    let key = (std::ptr::from_ref(form), &argument.name);
                    uses.entry(key).or_insert((form, argument, Vec::new())).2.push(reading.shape.when.clone());
                }
            }
        }
        let judged = uses.into_values().filter_map(|(form, argument, shapes)| {
            Use { call: self, argument, form, when: Condition::any(shapes).and(&form.when) }.judge()
        });
        judged.collect()
    }
}

impl Use<'_> {
    fn judge(&self) -> Option<Finding> {
        let Argument { path, pattern, values, .. } = self.argument;
        let flaws = [
            (!self.argument.accepts_empty()).then_some(Flaw::Empty),
            (pattern.is_some() || values.is_some()).then_some(Flaw::Refused),
            path.then_some(Flaw::Traversal),
        ];
        let flaws: Vec<_> = flaws.into_iter().flatten().collect();
        self.is_wrong(&flaws).or_else(|| self.can_be_wrong(&flaws))
    }

    /// The value is a literal that can be passed, or is known in this deployment.
    fn is_wrong(&self, flaws: &[Flaw]) -> Option<Finding> {
        let (text, scope) = (&self.form.text, self.call.scope);
        let value = text.known()?;
        let flaw = *flaws.iter().find(|flaw| self.has(**flaw, &value) == Ok(true))?;
        match text.as_literal() {
            Some(_) => matches!(scope.can_hold(&self.when), Answer::Yes).then_some(())?,
            None => proof::deployed(scope, &self.when, text).map(drop)?,
        }
        let help = self.guard(flaw).unwrap_or_else(|| self.advice(flaw));
        let mut finding = self.finding(flaw.when_certain(), flaw, "is", &value, help);
        for variable in text.variables() {
            if let Some((parameter, value)) = variable.parameters().next().zip(variable.known()) {
                let label = if variable.declarations.is_empty() {
                    "comes from this".into()
                } else {
                    format!("is {}", quoted(value))
                };
                finding = finding.related(&parameter.site, label);
            }
            finding = variable.parameters().fold(finding, |finding, parameter| finding.parameter(&parameter.name));
        }
        Some(finding)
    }

    fn can_be_wrong(&self, flaws: &[Flaw]) -> Option<Finding> {
        let mut doubt = None;
        for &flaw in flaws {
            let answer =
                self.bad(flaw).map_err(Undecided::from).and_then(|bad| self.call.prover.prove(self.question(&bad)));
            match answer {
                Ok(Some(witness)) => return Some(self.admitted(flaw, flaws, &witness)),
                Ok(None) => {}
                Err(Undecided::Unknown(_)) if flaw == Flaw::Empty && is_looked_up(&self.form.text) => {}
                Err(reason) => doubt = doubt.or(Some(reason)),
            }
        }
        let finding = self.call.unchecked(&self.form.at, &format!("the {}", title(self.argument)), doubt?);
        Some(self.form.text.parameters().iter().fold(finding, |finding, parameter| finding.parameter(&parameter.name)))
    }

    fn admitted(&self, flaw: Flaw, flaws: &[Flaw], witness: &Witness) -> Finding {
        let any_flaw =
            flaws.iter().try_fold(Language::one_of([""; 0]), |all, flaw| Some(all.or(&self.bad(*flaw).ok()?)));
        if any_flaw.as_ref().is_some_and(|bad| self.is_always(bad)) {
            let finding = self.finding(flaw.when_certain(), flaw, "can be", &witness.text, self.advice(flaw));
            let message = format!("{}, and never one that it accepts", finding.message);
            return witness.cite(Finding { message, ..finding });
        }
        let mend = any_flaw.and_then(|bad| self.mend(&bad, witness));
        let help = mend.or_else(|| self.guard(flaw)).unwrap_or_else(|| self.advice(flaw));
        witness
            .cite(self.finding(flaw.when_possible(), flaw, "can be", &witness.text, help))
            .severity(Severity::Warning)
    }

    /// No deployment passes a good value. A number has more spellings than proofs consider.
    fn is_always(&self, bad: &Language) -> bool {
        self.form.text.parameters().iter().all(|parameter| !parameter.is_number())
            && matches!(self.call.prover.prove(self.question(&bad.complement())), Ok(None))
    }

    fn finding(&self, rule: Rule, flaw: Flaw, verb: &str, value: &str, help: String) -> Finding {
        let name = title(self.argument);
        let given = format!("{verb} given {} as its {name}", quoted(value));
        let (predicate, label) = match flaw {
            Flaw::Empty => (format!("{verb} given an empty {name}"), "the script needs a value here".into()),
            Flaw::Refused => (given, format!("it must {}", self.argument.demand())),
            Flaw::Traversal => (given, "the script puts this in a path or URL, where `..` leads elsewhere".into()),
        };
        self.call.failure(rule, &self.form.at, predicate, help).label(label)
    }

    fn question<'q>(&'q self, bad: &'q Language) -> Question<'q> {
        Question { scope: self.call.scope, when: &self.when, text: &self.form.text, bad }
    }

    fn bad(&self, flaw: Flaw) -> Result<Language, Unchecked> {
        Ok(match flaw {
            Flaw::Empty => Language::literal(""),
            Flaw::Refused => {
                self.argument.language()?.unwrap_or_else(Language::any).complement().and(&Language::length(1, None))
            }
            Flaw::Traversal => Language::dot_dot_segment(),
        })
    }

    /// Some patterns can be matched against a value although nothing can be proved about them.
    fn has(&self, flaw: Flaw, value: &str) -> Result<bool, Unchecked> {
        let solver = &self.call.prover.solver;
        match (flaw, self.argument.compiled()) {
            (Flaw::Refused, Some(Ok(pattern))) if !value.is_empty() && !solver.matches(pattern, value)? => Ok(true),
            _ => solver.contains(&self.bad(flaw)?, value),
        }
    }

    fn mend(&self, bad: &Language, witness: &Witness) -> Option<String> {
        let quote =
            |values: &Vec<String>| values.iter().map(|value| pattern::quote(value)).collect::<Vec<_>>().join("|");
        let listed = self.argument.values.as_ref().map(quote);
        let hints: Vec<_> = self.argument.pattern.iter().chain(&listed).map(String::as_str).collect();
        Some(self.call.prover.mend(self.question(bad), witness, &hints)?.to_string())
    }

    fn guard(&self, flaw: Flaw) -> Option<String> {
        let bad = self.bad(flaw).ok().filter(|_| flaw == Flaw::Empty)?;
        let condition = self.call.prover.guard(self.question(&bad))?;
        Some(match self.call.action.is_native() {
            true => format!("put the action inside `!If [{condition}, ..., !Ref AWS::NoValue]`"),
            false => format!("run the action only `If: {condition}`"),
        })
    }

    fn advice(&self, flaw: Flaw) -> String {
        let name = title(self.argument);
        match flaw {
            Flaw::Empty => match self.form.text.parameters().first() {
                Some(parameter) => {
                    format!("give `{}` a value, or skip the action when it is empty", parameter.name)
                }
                None => format!("give the {name} a value"),
            },
            Flaw::Refused => {
                let usage = self.call.contract().filter(|contract| contract.arguments.len() > 1);
                let order =
                    usage.map(|contract| format!("; the script takes {}", contract.usage())).unwrap_or_default();
                format!("the {name} must {}{order}", self.argument.demand())
            }
            Flaw::Traversal => format!("the {name} must have no `..` segment"),
        }
    }
}

/// An id, an export or a stored value, which CloudFormation would not leave empty.
fn is_looked_up(text: &Text) -> bool {
    text.variables()
        .filter(|variable| variable.declarations.is_empty())
        .any(|variable| variable.kind == Unknown::Import || variable.inputs.iter().all(|input| input.is_stored()))
}
