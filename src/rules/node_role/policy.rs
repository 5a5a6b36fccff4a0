//! The statements of IAM policies, and what each says about a request.

use super::arn::ArnResolver;
use super::aws_scripts::{EFS_MOUNT, EFS_WRITE, LOGS};
use super::wildcard::{covers, covers_action};
use super::{GET, GET_VERSION};
use crate::model::Gate;
use crate::pattern::RegexSolver;
use crate::template::{Condition, Cursor, PartialText, Scope, Value};

/// AWS's policies that are common on nodes, each with what it allows of all that is ever asked here. Any other policy
/// might allow anything.
const MANAGED_POLICIES: [(&str, &[&str]); 16] = [
    ("AWSPCSComputeNodePolicy", &[]),
    ("AmazonEC2ContainerRegistryPowerUser", &[]),
    ("AmazonEC2ContainerRegistryPullOnly", &[]),
    ("AmazonEC2ContainerRegistryReadOnly", &[]),
    ("AmazonEC2ReadOnlyAccess", &[]),
    ("AmazonElasticFileSystemClientFullAccess", &[EFS_MOUNT, EFS_WRITE]),
    ("AmazonElasticFileSystemClientReadOnlyAccess", &[EFS_MOUNT]),
    ("AmazonElasticFileSystemClientReadWriteAccess", &[EFS_MOUNT, EFS_WRITE]),
    ("AmazonPrometheusRemoteWriteAccess", &[]),
    ("AmazonS3FullAccess", &[GET, GET_VERSION]),
    ("AmazonS3ReadOnlyAccess", &[GET, GET_VERSION]),
    ("AmazonSSMDirectoryServiceAccess", &[]),
    ("AmazonSSMManagedInstanceCore", &[]),
    ("AmazonSSMPatchAssociation", &[]),
    ("CloudWatchAgentServerPolicy", LOGS),
    ("CloudWatchLogsFullAccess", LOGS),
];

pub struct Statement {
    /// When it applies to the role.
    pub when: Condition,
    /// Its text, and the scope of the resource that holds it. `None` if it is not in the template.
    pub written: Option<(Cursor, Scope)>,
    /// What it allows, if it stands for one of AWS's policies. With neither, it cannot be seen and may allow anything.
    pub known_actions: Option<&'static [&'static str]>,
    /// It may be about another principal, so its `Deny` proves nothing.
    pub is_doubtful: bool,
}

/// A node's request, with what is needed to match statements against it.
pub struct Request<'a> {
    pub action: &'a str,
    /// `BUCKET/KEY`, or `None` for a resource of another service, which only `*` is known to cover.
    pub object: Option<&'a PartialText>,
    pub arns: &'a ArnResolver,
    pub solver: &'a RegexSolver,
}

/// When a statement may be about a request, and when it must be.
pub struct Match {
    pub may: Condition,
    pub must: Condition,
}

/// Each value in a list, or the one value, with the `Fn::If`s around both taken off.
pub fn members(at: &Cursor, scope: &Scope) -> Vec<(Condition, Cursor)> {
    let mut members = Vec::new();
    for (gate, value) in Gate::default().values(at) {
        let items = if value.as_list().is_some() { value.items() } else { vec![value] };
        for (gate, member) in items.iter().flat_map(|item| gate.values(item)) {
            members.push((gate.formula(scope), member));
        }
    }
    members
}

impl Statement {
    pub fn unseen(when: Condition) -> Self {
        Self { when, written: None, known_actions: None, is_doubtful: true }
    }

    /// The statements of a `PolicyDocument`. If there is none, an include may supply it.
    pub fn of_document(document: Option<Cursor>, when: &Condition, scope: &Scope) -> Vec<Self> {
        let Some(document) = document else { return vec![Self::unseen(when.clone())] };
        let mut statements = Vec::new();
        for (in_branch, document) in members(&document, scope) {
            let when = when.and(&in_branch);
            let Some(list) = document.get("Statement") else {
                statements.push(Self::unseen(when));
                continue;
            };
            for (is_listed, at) in members(&list, scope) {
                let when = when.and(&is_listed);
                let is_written_out = at.get("Effect").is_some();
                statements.push(if is_written_out {
                    Self { when, written: Some((at, scope.clone())), known_actions: None, is_doubtful: false }
                } else {
                    Self::unseen(when)
                });
            }
        }
        statements
    }

    /// What a managed policy from outside the template amounts to.
    pub fn of_outside_policy(arn: &Cursor, when: &Condition, scope: &Scope) -> Vec<Self> {
        let mut statements = Vec::new();
        for case in scope.evaluate(arn).0 {
            let known_actions =
                if let Value::Text(text) = &case.value { actions_of_managed(&text.partial()) } else { None };
            statements.push(Self { known_actions, ..Self::unseen(when.and(&case.when)) });
        }
        statements
    }

    pub fn denies(&self) -> bool {
        let effect = self.written.as_ref().and_then(|(at, scope)| scope.evaluate(&at.get("Effect")?).known());
        effect.as_deref() == Some("Deny")
    }

    /// Whether it is about a request. Its `Condition` counts as possible, never as certain.
    pub fn matches(&self, request: &Request) -> Match {
        if let Some(actions) = self.known_actions {
            let when = self.when.and(&Condition::Constant(actions.contains(&request.action)));
            return Match { may: when.clone(), must: when };
        }
        let Some((at, scope)) = &self.written else { return Match { may: self.when.clone(), must: Condition::FALSE } };
        let Request { action, object, arns, solver } = *request;
        let actions = match_element(at, "Action", scope, arns, |wildcard| covers_action(solver, wildcard, action));
        if actions.may.is_false() {
            return actions;
        }
        let objects = match_element(at, "Resource", scope, arns, |wildcard| match object {
            Some(object) => covers(solver, &arns.comparable(wildcard), &arns.s3_arn(object)),
            None if wildcard.as_known() == Some("*") => Some(true),
            None => is_of_other_service(wildcard, action).then_some(false),
        });
        let is_certain = Condition::Constant(!self.is_doubtful && at.get("Condition").is_none());
        Match {
            may: Condition::all([self.when.clone(), actions.may, objects.may]),
            must: Condition::all([self.when.clone(), actions.must, objects.must, is_certain]),
        }
    }
}

/// Whether an ARN names another service than the one that has this action.
fn is_of_other_service(arn: &PartialText, action: &str) -> bool {
    let arn = arn.filled_with("*");
    let service = arn.strip_prefix("arn:").and_then(|rest| rest.split(':').nth(1));
    service.is_some_and(|service| !service.contains(['*', '?']) && !action.starts_with(&format!("{service}:")))
}

fn actions_of_managed(arn: &PartialText) -> Option<&'static [&'static str]> {
    let (_, name) = arn.known_end().rsplit_once('/').filter(|_| arn.contains(":iam::aws:policy/"))?;
    MANAGED_POLICIES.iter().find(|(known, _)| *known == name).map(|(_, actions)| *actions)
}

/// Matches a statement's `Action` or `Resource`, or the same with `Not` before it.
fn match_element(
    statement: &Cursor,
    key: &str,
    scope: &Scope,
    arns: &ArnResolver,
    covers: impl Fn(&PartialText) -> Option<bool>,
) -> Match {
    let match_list = |list: &Cursor| {
        let (mut may, mut must) = (Vec::new(), Vec::new());
        for (is_listed, member) in members(list, scope) {
            for case in scope.evaluate(&member).0 {
                let is_covered = if let Value::Text(text) = &case.value { covers(&arns.resolve(text)) } else { None };
                if is_covered != Some(false) {
                    may.push(is_listed.and(&case.when));
                }
                if is_covered == Some(true) {
                    must.push(is_listed.and(&case.when));
                }
            }
        }
        Match { may: Condition::any(may), must: Condition::any(must) }
    };
    if let Some(list) = statement.get(key) {
        return match_list(&list);
    }
    match statement.get(&format!("Not{key}")).as_ref().map(match_list) {
        Some(excluded) => Match { may: excluded.must.negated(), must: excluded.may.negated() },
        None => Match { may: Condition::TRUE, must: Condition::FALSE },
    }
}
