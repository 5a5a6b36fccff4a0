//! Finds a node group's role, and every statement in the template that can apply to it.

use std::rc::Rc;

use super::policy::{Request, Statement, members};
use crate::template::{Condition, Cursor, INCLUDE, Resource, Site, names};

const ROLE: &str = "AWS::IAM::Role";
const MANAGED_POLICY: &str = "AWS::IAM::ManagedPolicy";

pub struct Role {
    pub name: Rc<str>,
    pub site: Site,
    /// When the node group has it.
    pub when: Condition,
    statements: Vec<Statement>,
}

/// The roles that a group's nodes can have.
#[derive(Default)]
pub struct Roles {
    /// Those in this template.
    pub found: Vec<Role>,
    /// Why there may be others, or more to know about these.
    pub unchecked: Option<&'static str>,
}

/// What the statements of a role say about a request.
pub struct Verdict {
    pub may_allow: Condition,
    /// When it is allowed whatever the unknown values are.
    pub must_allow: Condition,
    /// Each statement that denies it, with when it does.
    pub denials: Vec<(Condition, Cursor)>,
}

pub fn roles_of(group: &Resource, resources: &[Resource]) -> Roles {
    const OUTSIDE: &str = "it is outside the template";
    let mut roles = Roles::default();
    let profiles = property_members(group, "IamInstanceProfileArn");
    let may_attach_any_policy = |resource: &Resource| {
        &*resource.name == INCLUDE || (resource.scope.in_loop() && resource.kind().starts_with("AWS::IAM::"))
    };
    if !profiles.is_empty() && resources.iter().any(may_attach_any_policy) {
        roles.unchecked = Some("an include, or a loop with unknown items, may give it policies");
        return roles;
    }
    for (has_profile, at) in profiles {
        let Some(profile) = named(&at, "AWS::IAM::InstanceProfile", resources) else {
            roles.unchecked = Some(OUTSIDE);
            continue;
        };
        let listed = property_members(profile, "Roles");
        if listed.is_empty() {
            roles.unchecked = Some("its instance profile does not name it");
        }
        for (has_role, at) in listed {
            match named(&at, ROLE, resources) {
                Some(role) => {
                    if !property_members(role, "PermissionsBoundary").is_empty() {
                        roles.unchecked = Some("its permissions boundary is not analysed");
                    }
                    roles.found.push(Role::new(role, &has_profile.and(&has_role), resources));
                }
                None => roles.unchecked = Some(OUTSIDE),
            }
        }
    }
    roles
}

fn property_members(resource: &Resource, property: &str) -> Vec<(Condition, Cursor)> {
    resource.property(property).map(|at| members(&at, &resource.scope)).unwrap_or_default()
}

/// Whether an include may add to a resource's properties.
fn has_include(resource: &Resource) -> bool {
    resource.at.get(INCLUDE).is_some() || resource.property(INCLUDE).is_some()
}

impl Role {
    fn new(role: &Resource, when: &Condition, resources: &[Resource]) -> Self {
        let mut statements = own_statements(role, resources);
        statements.extend(resources.iter().flat_map(|other| attached_statements(other, role, resources)));
        Self { name: role.name.clone(), site: role.site.clone(), when: when.and(&role.when()), statements }
    }

    pub fn has_unseen_policy(&self) -> bool {
        self.statements.iter().any(|statement| statement.written.is_none() && statement.known_actions.is_none())
    }

    pub fn verdict(&self, request: &Request) -> Verdict {
        let (mut may_allow, mut must_allow, mut may_deny, mut denials) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for statement in &self.statements {
            let found = statement.matches(request);
            match &statement.written {
                Some((at, _)) if statement.denies() => {
                    may_deny.push(found.may);
                    denials.push((found.must, at.clone()));
                }
                _ => {
                    may_allow.push(found.may);
                    must_allow.push(found.must);
                }
            }
        }
        let must_allow = Condition::any(must_allow).and(&Condition::any(may_deny).negated());
        Verdict { may_allow: Condition::any(may_allow), must_allow, denials }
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
fn own_statements(role: &Resource, resources: &[Resource]) -> Vec<Statement> {
    let (scope, mut statements) = (&role.scope, Vec::new());
    for (when, policy) in property_members(role, "Policies") {
        statements.extend(Statement::of_document(policy.get("PolicyDocument"), &when, scope));
    }
    for (when, arn) in property_members(role, "ManagedPolicyArns") {
        statements.extend(match named(&arn, MANAGED_POLICY, resources) {
            Some(policy) => document(policy, &when),
            None => Statement::of_outside_policy(&arn, &when, scope),
        });
    }
    if has_include(role) {
        statements.push(Statement::unseen(Condition::TRUE));
    }
    statements
}

/// The statements of a policy that is a resource of its own.
fn document(policy: &Resource, when: &Condition) -> Vec<Statement> {
    Statement::of_document(policy.property("PolicyDocument"), &when.and(&policy.when()), &policy.scope)
}

/// What another resource gives the role.
fn attached_statements(other: &Resource, role: &Resource, resources: &[Resource]) -> Vec<Statement> {
    let can_attach = |kind: &str| {
        kind.starts_with("Custom::") || kind.starts_with("AWS::CloudFormation::") || kind.ends_with("::MODULE")
    };
    match other.kind() {
        "AWS::IAM::Policy" | MANAGED_POLICY | "AWS::IAM::RolePolicy" if has_include(other) => {
            vec![Statement::unseen(other.when())]
        }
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

/// The statements of a policy whose `property` names the role.
fn by_name(policy: &Resource, property: &str, role: &Resource, resources: &[Resource]) -> Vec<Statement> {
    let mut statements = Vec::new();
    for (when, at) in property_members(policy, property) {
        let is_doubtful = !mentions(&at, role);
        // A name that is no reference may be the role's, if the role states one.
        if is_doubtful && (role.property("RoleName").is_none() || named(&at, ROLE, resources).is_some()) {
            continue;
        }
        statements.extend(document(policy, &when).into_iter().map(|statement| Statement { is_doubtful, ..statement }));
    }
    statements
}

/// A bucket policy's statement, unless it is plainly for services or for another role.
fn for_principal(statement: Statement, role: &Resource, resources: &[Resource]) -> Option<Statement> {
    let Some(principal) = statement.written.as_ref().and_then(|(at, _)| at.get("Principal")) else {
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
