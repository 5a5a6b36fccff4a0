//! The statements of IAM policies, and what each says about a request.

use super::arn::ArnEncoder;
use crate::model::Gate;
use crate::template::{Case, Condition, Cursor, Scope, Value};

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
    /// Nothing for what cannot be seen, which may allow anything.
    pub at: Option<Cursor>,
    /// It may be about another principal, so its `Deny` proves nothing.
    pub is_doubtful: bool,
}

/// When something can be so, and when it must be.
pub struct Match {
    pub may: Condition,
    pub must: Condition,
}

/// Each value in a list, or the one value, with the `Fn::If`s around both taken off.
pub fn members(at: &Cursor, scope: &Scope) -> Vec<(Condition, Cursor)> {
    let in_branch = |(gate, value): (Gate, Cursor)| match value.as_list() {
        Some(_) => value.items().iter().flat_map(|item| gate.values(item)).collect(),
        None => vec![(gate, value)],
    };
    Gate::default()
        .values(at)
        .into_iter()
        .flat_map(in_branch)
        .map(|(gate, value)| (gate.formula(scope), value))
        .collect()
}

impl Statement {
    pub fn unseen(when: Condition) -> Self {
        Self { when, at: None, is_doubtful: true }
    }

    /// Those of `owner`, which has a `PolicyDocument`.
    pub fn all(owner: &Cursor, when: &Condition, scope: &Scope) -> Vec<Self> {
        let inside = |(when, at): (Condition, Option<Cursor>), key| match at.and_then(|at| at.get(key)) {
            Some(inner) => members(&inner, scope).into_iter().map(|(also, at)| (when.and(&also), Some(at))).collect(),
            None => vec![(when, None)],
        };
        let documents = inside((when.clone(), Some(owner.clone())), "PolicyDocument");
        let statements = documents.into_iter().flat_map(|document| inside(document, "Statement"));
        let read = |(when, at): (_, Option<Cursor>)| Self {
            when,
            at: at.filter(|at| at.get("Effect").is_some()),
            is_doubtful: false,
        };
        statements.map(read).collect()
    }

    /// What a managed policy from outside the template amounts to.
    pub fn outside(arn: &Cursor, when: &Condition, scope: &Scope) -> Vec<Self> {
        let is_harmless = |case: &Case| {
            let Value::Text(text) = &case.value else { return false };
            let arn = text.with_gaps(|_| "?".into());
            let name = arn.split_once(":iam::aws:policy/").and_then(|(_, path)| path.rsplit('/').next());
            name.is_some_and(|name| WITHOUT_S3.contains(&name))
        };
        let others = scope.evaluate(arn).0.into_iter().filter(|case| !is_harmless(case));
        others.map(|case| Self::unseen(when.and(&case.when))).collect()
    }

    pub fn denies(&self, scope: &Scope) -> bool {
        let effect = self.at.as_ref().and_then(|at| scope.evaluate(&at.get("Effect")?).known());
        effect.as_deref() == Some("Deny")
    }

    /// Whether it is about this action on this object. Its `Condition` is taken as possible, never as certain.
    pub fn matches(&self, action: &str, object: &str, encoder: &ArnEncoder, scope: &Scope) -> Match {
        let Some(at) = &self.at else { return Match { may: self.when.clone(), must: Condition::FALSE } };
        let actions = element(at, "Action", scope, encoder, |wildcard| encoder.covers_action(wildcard, action));
        if actions.may.is_false() {
            return actions;
        }
        let objects = element(at, "Resource", scope, encoder, |wildcard| encoder.covers_object(wildcard, object));
        let is_certain = Condition::Constant(!self.is_doubtful && at.get("Condition").is_none());
        Match {
            may: Condition::all([self.when.clone(), actions.may, objects.may]),
            must: Condition::all([self.when.clone(), actions.must, objects.must, is_certain]),
        }
    }
}

/// `Action` or `Resource`, or the same with `Not` before it.
fn element(
    at: &Cursor,
    key: &str,
    scope: &Scope,
    encoder: &ArnEncoder,
    covers: impl Fn(&str) -> Option<bool>,
) -> Match {
    let listed = |list: &Cursor| {
        let (mut may, mut must) = (Vec::new(), Vec::new());
        for (when, member) in members(list, scope) {
            for case in scope.evaluate(&member).0 {
                let answer = if let Value::Text(text) = &case.value { covers(&encoder.spell(text)) } else { None };
                may.extend((answer != Some(false)).then(|| when.and(&case.when)));
                must.extend((answer == Some(true)).then(|| when.and(&case.when)));
            }
        }
        Match { may: Condition::any(may), must: Condition::any(must) }
    };
    match (at.get(key), at.get(&format!("Not{key}")).as_ref().map(listed)) {
        (Some(list), _) => listed(&list),
        (None, Some(Match { may, must })) => Match { may: must.negated(), must: may.negated() },
        (None, None) => Match { may: Condition::TRUE, must: Condition::FALSE },
    }
}
