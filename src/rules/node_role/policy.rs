//! The statements of IAM policies, and what each says about a request.

use super::arn::ArnResolver;
use super::wildcard::{covers, covers_action};
use crate::model::Gate;
use crate::pattern::RegexSolver;
use crate::template::{Condition, Cursor, PartialText, Scope, Value};

/// AWS's policies that are common on nodes and let them read no script. Any other might.
const WITHOUT_S3: [&str; 14] = [
    "AWSPCSComputeNodePolicy",
    "AmazonEC2ContainerRegistryPowerUser",
    "AmazonEC2ContainerRegistryPullOnly",
    "AmazonEC2ContainerRegistryReadOnly",
    "AmazonEC2ReadOnlyAccess",
    "AmazonElasticFileSystemClientFullAccess",
    "AmazonElasticFileSystemClientReadOnlyAccess",
    "AmazonElasticFileSystemClientReadWriteAccess",
    "AmazonPrometheusRemoteWriteAccess",
    "AmazonSSMDirectoryServiceAccess",
    "AmazonSSMManagedInstanceCore",
    "AmazonSSMPatchAssociation",
    "CloudWatchAgentServerPolicy",
    "CloudWatchLogsFullAccess",
];

pub struct Statement {
    /// When it applies to the role.
    pub when: Condition,
    /// Its text, and the scope of the resource that holds it. `None` if it cannot be seen, and so may allow anything.
    pub written: Option<(Cursor, Scope)>,
    /// It may be about another principal, so its `Deny` proves nothing.
    pub is_doubtful: bool,
}

/// A node's request to S3, with what is needed to match statements against it.
pub struct Request<'a> {
    pub action: &'a str,
    /// `BUCKET/KEY`.
    pub object: &'a PartialText,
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
        Self { when, written: None, is_doubtful: true }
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
                    Self { when, written: Some((at, scope.clone())), is_doubtful: false }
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
            if !matches!(&case.value, Value::Text(text) if is_without_s3(&text.partial())) {
                statements.push(Self::unseen(when.and(&case.when)));
            }
        }
        statements
    }

    pub fn denies(&self) -> bool {
        let effect = self.written.as_ref().and_then(|(at, scope)| scope.evaluate(&at.get("Effect")?).known());
        effect.as_deref() == Some("Deny")
    }

    /// Whether it is about a request. Its `Condition` counts as possible, never as certain.
    pub fn matches(&self, request: &Request) -> Match {
        let Some((at, scope)) = &self.written else { return Match { may: self.when.clone(), must: Condition::FALSE } };
        let Request { action, object, arns, solver } = *request;
        let actions = match_element(at, "Action", scope, arns, |wildcard| covers_action(solver, wildcard, action));
        if actions.may.is_false() {
            return actions;
        }
        let arn = arns.s3_arn(object);
        let objects =
            match_element(at, "Resource", scope, arns, |wildcard| covers(solver, &arns.comparable(wildcard), &arn));
        let is_certain = Condition::Constant(!self.is_doubtful && at.get("Condition").is_none());
        Match {
            may: Condition::all([self.when.clone(), actions.may, objects.may]),
            must: Condition::all([self.when.clone(), actions.must, objects.must, is_certain]),
        }
    }
}

fn is_without_s3(arn: &PartialText) -> bool {
    let name = arn.known_end().rsplit_once('/').map(|(_, name)| name);
    arn.contains(":iam::aws:policy/") && name.is_some_and(|name| WITHOUT_S3.contains(&name))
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
