//! `invalid-action`: what PCS itself would refuse, which CloudFormation only finds out while it creates the group.

use super::RuleContext;
use super::settled::{self, shown};
use crate::limits::pcs;
use crate::model::{
    Action, CachingPolicy, Digest, ExecutionPolicy, Finding, Gate, Group, Keyword, OnError, Rule, Severity, Stage,
};
use crate::template::sub::{self, Piece};
use crate::template::suggest::one_of;
use crate::template::{Answer, Cases, Condition, Cursor, Part, Scope, Site, Value};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings: Vec<_> = context.resolved.groups.iter().flat_map(of_group).collect();
    for (action, scope) in context.actions() {
        let faults = [
            name(action, scope),
            arguments(action, scope),
            pin(action, scope),
            keyword::<OnError>(action.on_error.as_ref(), "OnError", &action.when, scope),
            keyword::<ExecutionPolicy>(action.execution_policy.as_ref(), "ExecutionPolicy", &action.when, scope),
        ];
        findings.extend(faults.into_iter().flatten().map(|fault| fault.about(action)));
    }
    findings
}

fn refused(site: impl Into<Site>, message: impl Into<String>, help: impl Into<String>) -> Finding {
    Finding::new(Rule::InvalidAction, site, message, help)
}

fn of_group(group: &Group) -> Vec<Finding> {
    let (scope, when) = (&group.resource.scope, group.resource.when());
    let native =
        Gate::default().values(&group.at).into_iter().filter_map(|(_, block)| block.get("ScriptCachingPolicy"));
    let policies = native.chain(group.caching.clone());
    let mut faults: Vec<_> =
        policies.flat_map(|at| keyword::<CachingPolicy>(Some(&at), "ScriptCachingPolicy", &when, scope)).collect();
    for stage in Stage::ALL {
        let actions: Vec<_> = group.actions.iter().filter(|action| action.stage == *stage).collect();
        let Some(first_extra) = actions.get(pcs::ACTIONS_IN_STAGE) else { continue };
        let what = format!("actions in {stage}");
        let present = actions.iter().map(|action| action.gate.formula(scope));
        let fault = too_many(&when, present, pcs::ACTIONS_IN_STAGE, &what, &first_extra.site, scope);
        faults
            .extend(fault.map(|fault| {
                Finding { help: "merge some of them into one script".into(), ..fault }.about(first_extra)
            }));
    }
    faults.into_iter().map(|fault| fault.in_group(&group.resource.name)).collect()
}

/// Only what can be there together counts.
fn too_many(
    when: &Condition,
    present: impl Iterator<Item = Condition>,
    limit: usize,
    what: &str,
    site: &Site,
    scope: &Scope,
) -> Option<Finding> {
    let excess = Condition::at_least(limit + 1, present);
    let fault =
        |verb: &str| refused(site, format!("there {verb} more {what} than the {limit} that PCS takes"), "use fewer");
    match scope.can_hold(&when.and(&excess)) {
        Answer::No => None,
        Answer::Yes => Some(fault(if matches!(excess, Condition::Constant(true)) { "are" } else { "can be" })),
        Answer::Unknown(undecided) => {
            Some(fault("may be").severity(Severity::Warning).note(format!("this is not certain: {undecided}")))
        }
    }
}

/// The cases of an expression that are no string.
fn not_strings(cases: &Cases, what: &str, may_be_absent: bool) -> Vec<Finding> {
    let wrong = cases.0.iter().filter(|case| match case.value {
        Value::Text(_) => false,
        Value::Absent => !may_be_absent,
        _ => true,
    });
    wrong
        .map(|case| refused(&case.at, format!("{what} must be a string"), "write one; `Fn::Join` makes one of a list"))
        .collect()
}

fn name(action: &Action, scope: &Scope) -> Vec<Finding> {
    let cases = scope.evaluate(&action.name);
    let in_name = |c: char| c.is_ascii_alphanumeric() || " _-".contains(c);
    let fits = |name: &str| {
        name.len() <= pcs::NAME_CHARS
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(in_name)
    };
    let has_unfit_part =
        |parts: &[Part]| parts.iter().any(|part| matches!(part, Part::Literal(text) if !text.chars().all(in_name)));
    let partly_known = cases.texts().filter(|(_, text)| text.known().is_none() && has_unfit_part(text.parts()));
    let unfit = settled::values(&action.name, action, scope).into_iter().filter(|(_, name)| !fits(name));
    let unfit = unfit.chain(partly_known.map(|(case, text)| (case.at.clone(), text.to_string()))).map(|(at, name)| {
        let help = format!(
            "use up to {} letters, digits, spaces, `_` and `-`, starting with a letter or digit",
            pcs::NAME_CHARS
        );
        refused(&at, format!("PCS refuses `{}` as a name", shown(&name)), help)
    });
    unfit.chain(not_strings(&cases, "`Name`", false)).collect()
}

fn keyword<K: Keyword>(at: Option<&Cursor>, key: &str, when: &Condition, scope: &Scope) -> Vec<Finding> {
    let Some(at) = at.filter(|at| at.as_str().and_then(K::from_word).is_none()) else { return Vec::new() };
    let cases = scope.evaluate(at);
    let mut faults = not_strings(&cases, &format!("`{key}`"), true);
    for (case, text) in cases.texts() {
        let when = when.and(&case.when);
        let wrong = |word: &str| K::from_word(word).is_none();
        let known =
            text.known().filter(|word| wrong(word) && (text.as_literal().is_some() || when.known() != Some(false)));
        if let Some(word) = known {
            faults.push(refused(
                &case.at,
                format!("`{}` is not a value of `{key}`", shown(&word)),
                one_of(&word, K::WORDS),
            ));
        } else if let Some((variable, parameter)) =
            text.as_variable().and_then(|variable| Some((variable, variable.declarations.first()?)))
        {
            let can_be = |word: &&str| {
                matches!(scope.can_hold(&when.and(&Condition::Is(variable.clone(), (*word).into()))), Answer::Yes)
            };
            let admitted =
                parameter.allowed_values().unwrap_or_default().into_iter().filter(|word| wrong(word)).find(can_be);
            faults.extend(admitted.filter(|_| !parameter.is_secret()).map(|word| {
                let fault = refused(
                    &case.at,
                    format!("`{key}` can be `{}`, which PCS refuses", shown(word)),
                    format!("allow only {}", K::WORDS.join(", ")),
                );
                fault.severity(Severity::Warning).related(&parameter.site, "admits it").parameter(&parameter.name)
            }));
        }
    }
    faults
}

fn pin(action: &Action, scope: &Scope) -> Vec<Finding> {
    let values = |at: &Option<Cursor>| at.iter().flat_map(|at| settled::values(at, action, scope)).collect::<Vec<_>>();
    let checksums =
        values(&action.checksum).into_iter().filter(|(_, text)| Digest::parse(text).is_none()).map(|(at, text)| {
            refused(
                &at,
                format!("`{}` is not a SHA-256", shown(&text)),
                "write the 64 hex digits that `sha256sum` prints",
            )
        });
    let versions =
        values(&action.version_id).into_iter().filter(|(_, id)| id.is_empty() || id.len() > pcs::LOCATION_CHARS);
    let versions = versions.map(|(at, _)| {
        refused(
            &at,
            format!("`S3VersionId` must have 1 to {} characters", pcs::LOCATION_CHARS),
            "give the object's version id",
        )
    });
    let stated = [(&action.checksum, "`Checksum`"), (&action.version_id, "`S3VersionId`")];
    let shapes = stated
        .into_iter()
        .flat_map(|(at, key)| at.iter().flat_map(move |at| not_strings(&scope.evaluate(at), key, true)));
    checksums.chain(versions).chain(shapes).collect()
}

fn arguments(action: &Action, scope: &Scope) -> Vec<Finding> {
    let mut faults = Vec::new();
    for case in action.arguments.iter().flat_map(|at| scope.evaluate(at).0) {
        let (when, site) = (action.when.and(&case.when), case.at.site());
        match &case.value {
            Value::List(items) => {
                let absent = |item: &Cases| {
                    item.0
                        .iter()
                        .filter(|case| matches!(case.value, Value::Absent))
                        .map(|case| case.when.clone())
                        .collect::<Vec<_>>()
                };
                let present = items.iter().map(|item| Condition::any(absent(item)).negated());
                faults.extend(
                    (items.len() > pcs::ARGUMENTS)
                        .then(|| too_many(&when, present, pcs::ARGUMENTS, "arguments", &site, scope))
                        .flatten(),
                );
                faults.extend(items.iter().flat_map(|item| not_strings(item, "an argument", true)));
                let values = case.at.items().into_iter().flat_map(|item| settled::values(&item, action, scope));
                faults.extend(values.filter_map(|(at, value)| argument(&at, &value, scope)));
            }
            Value::Items(list) if when.known() != Some(false) => {
                let values = list.value.as_deref().unwrap_or_default();
                faults.extend(too_many(
                    &when,
                    values.iter().map(|_| Condition::TRUE),
                    pcs::ARGUMENTS,
                    "arguments",
                    &site,
                    scope,
                ));
                faults.extend(values.iter().filter_map(|value| argument(&case.at, value, scope)));
            }
            Value::Text(text) if text.as_variable().is_some_and(|variable| variable.declarations.is_empty()) => {}
            Value::Text(_) | Value::Other => {
                faults.push(refused(site, "`Arguments` must be a list", "put the value in brackets"))
            }
            Value::Items(_) | Value::Absent => {}
        }
    }
    faults
}

fn argument(at: &Cursor, value: &str, scope: &Scope) -> Option<Finding> {
    let length = value.chars().count();
    if length > pcs::ARGUMENT_CHARS {
        let message = format!("an argument has {length} characters, and PCS takes {}", pcs::ARGUMENT_CHARS);
        return Some(refused(at, message, "pass the location of a file that holds the value"));
    }
    let name = sub::pieces(at.as_str()?).into_iter().find_map(|piece| match piece {
        Piece::Name(name) if scope.parameter(name).is_some() || name.starts_with("AWS::") => Some(name),
        _ => None,
    })?;
    let message = format!("the script gets `${{{name}}}` as plain text");
    Some(refused(at, message, "put `!Sub` before it").severity(Severity::Warning))
}
