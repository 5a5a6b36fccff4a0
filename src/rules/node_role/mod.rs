//! `node-cannot-read`: an instance role in the template that does not let its nodes fetch their scripts.

mod arn;
mod download;
mod policy;
mod role;
mod wildcard;

use std::rc::Rc;

use super::context::RuleContext;
use super::undecided;
use crate::expand;
use crate::model::{Action, Family, Finding, Pin, Rule, Unchecked};
use crate::pattern::RegexSolver;
use crate::template::{Answer, Condition, Cursor, Scope, Variable};
use arn::ArnResolver;
use download::Download;
use policy::Request;
use role::Role;

const GET: &str = "s3:GetObject";
const GET_VERSION: &str = "s3:GetObjectVersion";
const HIDES: &[Family] = &[Family::Bucket];

pub fn check(context: &RuleContext) -> Vec<Finding> {
    if context.resolved.groups.is_empty() {
        return Vec::new();
    }
    let resources: Vec<_> = context.scope.resources().collect();
    let (arns, solver) = (&ArnResolver::new(&resources, context.scope.deployment()), &RegexSolver::default());
    let mut findings = Vec::new();
    for group in &context.resolved.groups {
        let (roles, scope) = (role::roles_of(&group.resource, &resources), &group.resource.scope);
        if roles.found.is_empty() && roles.unchecked.is_none() {
            continue;
        }
        for action in &group.actions {
            let downloads = download::downloads(context, action, scope, arns);
            if downloads.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            if let Some(why) = roles.unchecked {
                context.not_checked(Unchecked::new(format!("the node role of `{}`", action.group), why, HIDES));
            }
            for role in &roles.found {
                let access = Access { context, action, scope, role, arns, solver };
                if let Some(finding) = access.check(downloads.as_deref()) {
                    findings.push(finding);
                    break;
                }
            }
        }
    }
    findings
}

/// One role's access to the objects of one action.
struct Access<'a> {
    context: &'a RuleContext<'a>,
    action: &'a Action,
    scope: &'a Scope,
    role: &'a Role,
    arns: &'a ArnResolver,
    solver: &'a RegexSolver,
}

impl Access<'_> {
    /// Reports the first download that the role does not allow. `downloads` is `None` if they are not known.
    fn check(&self, downloads: Option<&[Download]>) -> Option<Finding> {
        if self.role.has_unseen_policy() {
            self.not_checked("some of its policies cannot be seen");
        }
        let Some(downloads) = downloads else {
            self.not_checked("the location of a script is not known");
            return None;
        };
        for download in downloads {
            for permission in permissions_for(download) {
                if let Some(finding) = self.check_permission(permission, download) {
                    return Some(finding);
                }
            }
        }
        None
    }

    fn check_permission(&self, permission: &str, download: &Download) -> Option<Finding> {
        let request = Request { action: permission, object: &download.object, arns: self.arns, solver: self.solver };
        let verdict = self.role.verdict(&request);
        if let Some((_, denial)) = verdict.denials.iter().find(|(when, _)| self.certainly_runs_where(when)) {
            return Some(self.finding(permission, download, Some(denial)));
        }
        if self.certainly_runs_where(&verdict.may_allow.negated()) {
            return Some(self.finding(permission, download, None));
        }
        if !self.role.has_unseen_policy() && self.certainly_runs_where(&verdict.must_allow.negated()) {
            self.not_checked("a statement has a `Condition`, or parts that are not known");
        }
        None
    }

    /// Whether some deployment runs the action where a condition holds. If that is undecided, the summary says so.
    ///
    /// Only what switches the action or the role on may differ from this deployment, since a policy often follows the
    /// same parameters as the location.
    fn certainly_runs_where(&self, condition: &Condition) -> bool {
        let runs = self.action.when.and(&self.role.when);
        let location = expand::location_of(self.action);
        let in_location = location.map(|at| self.scope.evaluate(at).parameters()).unwrap_or_default();
        let switches = runs.variables();
        let is_switch = |variable: &Variable| {
            switches.iter().any(|switch| switch.id == variable.id)
                && !variable.parameters().any(|own| in_location.iter().any(|other| Rc::ptr_eq(own, other)))
        };
        let as_deployed = |variable: &Variable, value: &str| {
            if is_switch(variable) { None } else { Some(variable.known()? == value) }
        };
        match self.scope.can_hold(&runs.and(condition).given(&as_deployed)) {
            Answer::Yes => true,
            Answer::No => false,
            Answer::Unknown(reason) => {
                self.context.not_checked(undecided::unchecked(self.describe_role(), &reason, HIDES));
                false
            }
        }
    }

    fn describe_role(&self) -> String {
        format!("the node role `{}`", self.role.name)
    }

    fn not_checked(&self, why: &str) {
        self.context.not_checked(Unchecked::new(self.describe_role(), why, HIDES));
    }

    /// The finding for a permission that the role lacks, or that a statement denies.
    fn finding(&self, permission: &str, download: &Download, denial: Option<&Cursor>) -> Finding {
        let Self { action, role, .. } = self;
        let (verb, mut help, related, label) = match denial {
            Some(statement) => {
                ("is denied", "take the object out of that `Deny`".into(), statement.site(), "denies it")
            }
            None => ("lacks", suggested_statement(download), role.site.clone(), "the node's role"),
        };
        if permission == GET_VERSION && action.pin == Pin::Version && action.version_id.is_none() {
            help.push_str("; or set `Pin: Content`, which uses no version id even where the bucket keeps versions");
        }
        let Download { what, object, .. } = download;
        let message =
            format!("the role `{}` {verb} {permission} on {what} of `{}`, s3://{object}", role.name, action.label);
        let finding = Finding::new(Rule::NodeCannotRead, &action.script.site, message, help);
        finding.related(related, label).note(action.consequence(self.scope)).about(action)
    }
}

fn permissions_for(download: &Download) -> &'static [&'static str] {
    if download.by_version { &[GET, GET_VERSION] } else { &[GET] }
}

fn suggested_statement(download: &Download) -> String {
    let actions = permissions_for(download).join(", ");
    let arn = format!("'arn:${{AWS::Partition}}:s3:::{}*'", download.folder);
    format!("give the role {{Effect: Allow, Action: [{actions}], Resource: !Sub {arn}}}")
}
