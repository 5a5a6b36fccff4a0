//! `node-cannot-read`: an instance role in the template that does not let its nodes fetch their scripts, or
//! lacks what one of AWS's scripts needs.

mod arn;
mod aws_scripts;
mod download;
mod policy;
mod role;
mod wildcard;

use super::context::RuleContext;
use super::undecided;
use crate::expand;
use crate::model::{Action, Family, Finding, Pin, Rule, Unchecked};
use crate::pattern::RegexSolver;
use crate::template::{Answer, Condition, Cursor, PartialText, Resource, Scope, Variable};
use arn::ArnResolver;
use aws_scripts::Need;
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
            let need = aws_scripts::need_of(action, scope);
            if need.is_none() && downloads.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            if let Some(why) = roles.unchecked {
                context.not_checked(Unchecked::new(format!("the node role of `{}`", action.group), why, HIDES));
            }
            for role in &roles.found {
                let access = Access { context, action, scope, role, arns, solver };
                let count = findings.len();
                findings.extend(access.check(downloads.as_deref()));
                findings.extend(need.as_ref().and_then(|need| access.check_need(need, &resources)));
                if findings.len() > count {
                    break;
                }
            }
        }
    }
    findings
}

/// Why a role does not allow a request.
enum Refusal {
    NotAllowed,
    Denied(Cursor),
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
                if let Some(refusal) = self.refusal(permission, Some(&download.object), &Condition::TRUE) {
                    return Some(self.finding(permission, download, &refusal));
                }
            }
        }
        None
    }

    /// Reports the first permission that one of AWS's scripts needs, and that the role does not have.
    fn check_need(&self, need: &Need, resources: &[Resource]) -> Option<Finding> {
        if resources.iter().any(|resource| need.may_be_granted_by(resource)) {
            self.not_checked(&format!("{} has a policy of its own", need.target));
            return None;
        }
        let refused = |permission: &&'static str| Some((*permission, self.refusal(permission, None, &need.when)?));
        let (permission, refusal) = need.permissions.iter().find_map(refused)?;
        let what = format!("{permission}, which `{}` needs on {}", self.action.label, need.target);
        let help = format!("allow the role {} on {}", need.permissions.join(", "), need.target);
        Some(self.describe(&refusal, &what, help))
    }

    /// Why the role does not allow a request that is made `when` a condition holds, if that is certain.
    fn refusal(&self, permission: &str, object: Option<&PartialText>, when: &Condition) -> Option<Refusal> {
        let verdict = self.role.verdict(&Request { action: permission, object, arns: self.arns, solver: self.solver });
        let happens = |condition: &Condition| self.certainly_runs_where(when, condition);
        if let Some((_, denial)) = verdict.denials.iter().find(|(denies, _)| happens(denies)) {
            return Some(Refusal::Denied(denial.clone()));
        }
        if happens(&verdict.may_allow.negated()) {
            return Some(Refusal::NotAllowed);
        }
        if !self.role.has_unseen_policy() && happens(&verdict.must_allow.negated()) {
            self.not_checked(match object {
                Some(_) => "a statement has a `Condition`, or parts that are not known",
                None => "a statement has a `Condition`, or a `Resource` other than `*`",
            });
        }
        None
    }

    /// Whether some deployment makes a request, which it does `when` the action runs with certain arguments, where a
    /// condition holds. If that is undecided, the summary says so.
    ///
    /// Only what switches the request or the role on may differ from this deployment, since a policy often follows the
    /// same parameters as the location.
    fn certainly_runs_where(&self, when: &Condition, condition: &Condition) -> bool {
        let runs = self.action.when.and(&self.role.when).and(when);
        let location = expand::location_of(self.action);
        let in_location = location.map(|at| self.scope.evaluate(at).parameters()).unwrap_or_default();
        let switches = runs.variables();
        let is_switch = |variable: &Variable| {
            switches.iter().any(|switch| switch.id == variable.id)
                && !variable.parameters().any(|own| own.is_among(&in_location))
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

    /// The finding for a download that the role does not allow.
    fn finding(&self, permission: &str, download: &Download, refusal: &Refusal) -> Finding {
        let Self { action, .. } = self;
        let what = format!("{permission} on {} of `{}`, s3://{}", download.what, action.label, download.object);
        let mut finding = self.describe(refusal, &what, suggested_statement(download));
        if permission == GET_VERSION && action.pin == Pin::Version && action.version_id.is_none() {
            finding.help += "; or set `Pin: Content`, which uses no version id even where the bucket keeps versions";
        }
        finding
    }

    /// The finding for `what` the role lacks or is denied. `grant` says how to allow it.
    fn describe(&self, refusal: &Refusal, what: &str, grant: String) -> Finding {
        let Self { action, role, .. } = self;
        let (verb, help, related, label) = match refusal {
            Refusal::Denied(statement) => {
                ("is denied", "take the object out of that `Deny`".into(), statement.site(), "denies it")
            }
            Refusal::NotAllowed => ("lacks", grant, role.site.clone(), "the node's role"),
        };
        let message = format!("the role `{}` {verb} {what}", role.name);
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
