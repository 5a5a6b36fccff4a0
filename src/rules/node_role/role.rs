//! Finds a node group's role, and every statement in the template that can apply to it.

use std::rc::Rc;

use super::arn::ArnEncoder;
use super::policy::{Statement, members};
use crate::template::{Condition, Cursor, Resource, Scope, Site, names};

const ROLE: &str = "AWS::IAM::Role";
const MANAGED_POLICY: &str = "AWS::IAM::ManagedPolicy";

pub struct Role {
    pub name: Rc<str>,
    pub site: Site,
    /// When the node group has it.
    pub when: Condition,
    scope: Scope,
    statements: Vec<Statement>,
}

/// The roles in this template that the group's nodes can have.
pub fn of(group: &Resource, resources: &[Resource]) -> Vec<Role> {
    // A loop or a transform can attach policies in ways that are not followed.
    let is_hidden = |resource: &Resource| {
        &*resource.name == "Fn::Transform" || (resource.scope.in_loop() && resource.kind().starts_with("AWS::IAM::"))
    };
    if resources.iter().any(is_hidden) {
        return Vec::new();
    }
    let follow = |from: &Resource, property: &str, kind: &str| {
        let targets = from.property(property).map(|at| members(&at, &from.scope)).unwrap_or_default();
        targets.into_iter().filter_map(|(when, at)| Some((when, named(&at, kind, resources)?))).collect::<Vec<_>>()
    };
    let mut roles = Vec::new();
    for (has_profile, profile) in follow(group, "IamInstanceProfileArn", "AWS::IAM::InstanceProfile") {
        for (has_role, role) in follow(profile, "Roles", ROLE) {
            let (name, site, scope) = (role.name.clone(), role.site.clone(), role.scope.clone());
            let when = Condition::all([has_profile.clone(), has_role, role.when()]);
            let attached = resources.iter().flat_map(|other| attached(other, role, resources));
            let statements = own(role, resources).into_iter().chain(attached).collect();
            roles.push(Role { name, site, when, scope, statements });
        }
    }
    roles
}

impl Role {
    /// When a request may be allowed, and each statement that denies it, with when it does.
    pub fn verdict(&self, action: &str, object: &str, encoder: &ArnEncoder) -> (Condition, Vec<(Condition, Cursor)>) {
        let (mut allowed, mut denials) = (Vec::new(), Vec::new());
        for statement in &self.statements {
            let found = statement.matches(action, object, encoder, &self.scope);
            match &statement.at {
                Some(at) if statement.denies(&self.scope) => denials.push((found.must, at.clone())),
                _ => allowed.push(found.may),
            }
        }
        (Condition::any(allowed), denials)
    }
}

/// The resource of this kind that an expression refers to.
fn named<'a>(at: &Cursor, kind: &str, resources: &'a [Resource]) -> Option<&'a Resource> {
    resources.iter().find(|resource| resource.kind() == kind && mentions(at, resource))
}

fn mentions(at: &Cursor, resource: &Resource) -> bool {
    let mut found = false;
    names::each(at, &mut |used| found |= used.kind != names::NameKind::Condition && used.name == *resource.name);
    found
}

/// What the role's own properties give it.
fn own(role: &Resource, resources: &[Resource]) -> Vec<Statement> {
    let (scope, mut statements) = (&role.scope, Vec::new());
    let listed = |property| role.property(property).map(|at| members(&at, scope)).unwrap_or_default();
    for (when, policy) in listed("Policies") {
        statements.extend(Statement::all(&policy, &when, scope));
    }
    for (when, arn) in listed("ManagedPolicyArns") {
        statements.extend(match named(&arn, MANAGED_POLICY, resources) {
            Some(policy) => document(policy, &when),
            None => Statement::outside(&arn, &when, scope),
        });
    }
    statements.extend(role.property("Fn::Transform").map(|_| Statement::unseen(Condition::TRUE)));
    statements
}

fn document(policy: &Resource, when: &Condition) -> Vec<Statement> {
    let owner = policy.at.get("Properties").unwrap_or_else(|| policy.at.clone());
    Statement::all(&owner, &when.and(&policy.when()), &policy.scope)
}

/// What another resource gives the role.
fn attached(other: &Resource, role: &Resource, resources: &[Resource]) -> Vec<Statement> {
    let can_attach = |kind: &str| {
        kind.starts_with("Custom::") || kind.starts_with("AWS::CloudFormation::") || kind.ends_with("::MODULE")
    };
    match other.kind() {
        "AWS::IAM::Policy" | MANAGED_POLICY => by_name(other, "Roles", role, resources),
        "AWS::IAM::RolePolicy" => by_name(other, "RoleName", role, resources),
        "AWS::S3::BucketPolicy" => {
            let statements = document(other, &Condition::TRUE).into_iter();
            statements.filter_map(|statement| for_principal(statement, role, resources)).collect()
        }
        kind if can_attach(kind) && mentions(&other.at, role) => vec![Statement::unseen(other.when())],
        _ => Vec::new(),
    }
}

/// A name that is no reference may be the role's, if the role states one.
fn by_name(policy: &Resource, property: &str, role: &Resource, resources: &[Resource]) -> Vec<Statement> {
    let of_member = |(when, at): (Condition, Cursor)| {
        let is_doubtful = !mentions(&at, role);
        if is_doubtful && (role.property("RoleName").is_none() || named(&at, ROLE, resources).is_some()) {
            return Vec::new();
        }
        document(policy, &when).into_iter().map(|statement| Statement { is_doubtful, ..statement }).collect()
    };
    policy.property(property).iter().flat_map(|at| members(at, &policy.scope)).flat_map(of_member).collect()
}

/// A bucket policy's statement, unless it is plainly for services or for another role.
fn for_principal(statement: Statement, role: &Resource, resources: &[Resource]) -> Option<Statement> {
    let Some(principal) = statement.at.as_ref().and_then(|at| at.get("Principal")) else {
        return Some(Statement { is_doubtful: true, ..statement });
    };
    let is_mapping = principal.as_map().is_some() && principal.as_call().is_none();
    let stated = if is_mapping { principal.get("AWS")? } else { principal };
    let principals = members(&stated, &role.scope);
    let is_ours = |at: &Cursor| at.as_str() == Some("*") || mentions(at, role);
    let is_doubtful = !principals.iter().any(|(when, at)| is_ours(at) && when.known() == Some(true));
    let may_be_ours = principals.iter().any(|(_, at)| is_ours(at) || named(at, ROLE, resources).is_none());
    may_be_ours.then_some(Statement { is_doubtful, ..statement })
}
