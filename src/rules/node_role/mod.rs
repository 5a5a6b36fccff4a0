//! `node-cannot-read`: an instance role in the template that does not let its nodes fetch their scripts.

mod arn;
mod policy;
mod role;

use super::RuleContext;
use crate::expand;
use crate::model::{Action, Finding, Group, Pin, Rule};
use crate::template::{Answer, Condition, Cursor, Scope, Value, Variable};
use arn::ArnEncoder;
use role::Role;

const GET: &str = "s3:GetObject";
const GET_VERSION: &str = "s3:GetObjectVersion";

/// An object that a node fetches with its role.
struct Fetch {
    /// `BUCKET/KEY` and the folder to allow, as a [`ArnEncoder`] spells them.
    object: String,
    folder: String,
    what: &'static str,
    by_version: bool,
}

pub fn check(context: &RuleContext) -> Vec<Finding> {
    if context.resolved.groups.is_empty() {
        return Vec::new();
    }
    let resources: Vec<_> = context.scope.resources().collect();
    let encoder = ArnEncoder::new(&resources);
    let of_group = |group: &Group| {
        let (roles, scope) = (role::of(&group.resource, &resources), &group.resource.scope);
        let judge = |action| Node { context, encoder: &encoder, action, scope }.judge(&roles);
        group.actions.iter().filter(|_| !roles.is_empty()).filter_map(judge).collect::<Vec<_>>()
    };
    context.resolved.groups.iter().flat_map(of_group).collect()
}

/// A node that is about to run one action.
struct Node<'a> {
    context: &'a RuleContext<'a>,
    encoder: &'a ArnEncoder,
    action: &'a Action,
    scope: &'a Scope,
}

impl Node<'_> {
    fn judge(&self, roles: &[Role]) -> Option<Finding> {
        let fetches = self.fetches()?;
        roles.iter().find_map(|role| fetches.iter().find_map(|fetch| self.refusal(role, fetch)))
    }

    /// The expression that says where the script is: its source, or its own location.
    fn place(&self) -> Option<(&Cursor, bool)> {
        let script = &self.action.script;
        let is_in_source = self.action.is_by_content() || script.written.is_none();
        let source = script.written_source().filter(|_| is_in_source);
        source.map(|at| (at, true)).or(script.written.as_ref().map(|at| (at, false)))
    }

    /// Nothing for an `https://` location, which a node reads without its role.
    fn fetches(&self) -> Option<Vec<Fetch>> {
        let (script, (at, is_source)) = (&self.action.script, self.place()?);
        let cases = self.scope.evaluate(at);
        let Value::Text(text) = cases.current()? else { return None };
        let place = self.encoder.spell(text).strip_prefix("s3://")?.to_owned();
        let content = script.publication().map(|publication| publication.content);
        let (object, project) = match content {
            Some(content) if is_source && self.action.is_by_content() => {
                (format!("{place}{}", content.content_key()), Some(&*place))
            }
            Some(content) if is_source => (format!("{place}{}", content.key), Some(&*place)),
            content => (place.clone(), content.and_then(|content| place.strip_suffix(&*content.key))),
        };
        let folder = project.or_else(|| place.get(..=place.rfind('/')?))?;
        let helpers = script.listing().filter(|_| project.is_some()).into_iter().flat_map(|listing| &listing.helpers);
        let helpers = helpers.map(|helper| (format!("{folder}{}", helper.key), "a helper", false));
        let all = [(object, "the script", self.is_by_version())].into_iter().chain(helpers);
        Some(all.map(|(object, what, by_version)| Fetch { object, folder: folder.into(), what, by_version }).collect())
    }

    /// An object that has not been read gets a version id from the macro, if its bucket keeps versions.
    fn is_by_version(&self) -> bool {
        if self.action.pin != Pin::Version || self.action.script.publication().is_none() {
            let stated = self.action.version_id.as_ref().map(|at| self.scope.evaluate(at));
            return stated.is_some_and(|cases| matches!(cases.current(), Some(Value::Text(_))));
        }
        match expand::object_of(self.action, self.scope).and_then(|request| self.context.pins.objects.get(&request)) {
            Some(reading) => reading.as_ref().is_ok_and(|reading| reading.version_id.is_some()),
            None => self.context.names_transform,
        }
    }

    fn refusal(&self, role: &Role, fetch: &Fetch) -> Option<Finding> {
        let needed = if fetch.by_version { &[GET, GET_VERSION][..] } else { &[GET] };
        let (lacking, denial) = needed.iter().find_map(|&permission| {
            let (allowed, denials) = role.verdict(permission, &fetch.object, self.encoder);
            let denial = denials.into_iter().find(|(when, _)| self.happens(role, when)).map(|(_, at)| at);
            (denial.is_some() || self.happens(role, &allowed.negated())).then_some((permission, denial))
        })?;
        let (object, label) = (self.encoder.show(&fetch.object), &self.action.label);
        let verb = if denial.is_some() { "is denied" } else { "lacks" };
        let message =
            format!("the role `{}` {verb} {lacking} on {} of `{label}`, s3://{object}", role.name, fetch.what);
        let mut help = match denial {
            Some(_) => "take the object out of that `Deny`".into(),
            None => self.statement(needed, fetch),
        };
        if lacking == GET_VERSION && self.action.pin == Pin::Version && self.action.version_id.is_none() {
            help.push_str("; or set `Pin: Content`, which uses no version id even where the bucket keeps versions");
        }
        let finding = Finding::new(Rule::NodeCannotRead, &self.action.script.site, message, help);
        let finding = match denial {
            Some(statement) => finding.related(&statement, "denies it"),
            None => finding.related(&role.site, "the node's role"),
        };
        Some(finding.note(self.action.consequence(self.scope)).about(self.action))
    }

    /// Whether the action can run where this holds. Only what switches the action or the role on may differ from this
    /// deployment, since a policy often follows the same parameters as the location.
    fn happens(&self, role: &Role, condition: &Condition) -> bool {
        let runs = self.action.when.and(&role.when);
        let location = self.place().map(|(at, _)| self.scope.evaluate(at).parameters()).unwrap_or_default();
        let switches = runs.variables();
        let is_switch = |variable: &Variable| {
            switches.iter().any(|switch| switch.id == variable.id)
                && !variable.parameters().any(|own| location.iter().any(|other| std::rc::Rc::ptr_eq(own, other)))
        };
        let settled =
            |variable: &Variable, value: &str| Some(variable.known().filter(|_| !is_switch(variable))? == value);
        matches!(self.scope.can_hold(&runs.and(condition).given(&settled)), Answer::Yes)
    }

    fn statement(&self, needed: &[&str], fetch: &Fetch) -> String {
        let arn = format!("'arn:${{AWS::Partition}}:s3:::{}*'", self.encoder.show(&fetch.folder));
        format!("give the role {{Effect: Allow, Action: [{}], Resource: !Sub {arn}}}", needed.join(", "))
    }
}
