//! A parent against the template of one of its nested stacks.

mod forwarding;
mod locate;
mod names;
mod values;

pub use locate::{Address, File, addresses, unknown_template};

use crate::model::{Finding, Gate};
use crate::shorthand::Resolved;
use crate::template::{Answer, Case, Cases, Condition, Cursor, Node, Resource, Scope, Site, Value, names as uses};

/// One stack with one of the templates that it can have.
pub struct Nesting<'a> {
    pub stack: &'a Resource,
    /// When the stack is created from this template.
    pub when: Condition,
    pub child: Scope,
    /// The child's file, for messages.
    file: &'a str,
    /// Each mapping that `Parameters` can be.
    forms: Vec<(Condition, Cursor)>,
}

impl<'a> Nesting<'a> {
    pub fn new(stack: &'a Resource, when: Condition, child: &'a Cursor) -> Self {
        let stated = stack.property("Parameters").unwrap_or_else(|| stack.at.holding(Node::no_value()));
        let branches = Gate::default().branches(&stated).into_iter();
        let forms: Vec<_> = branches.map(|(gate, form)| (gate.formula(&stack.scope), form)).collect();
        let scope = stack.scope.nested(&stack.name, &when, child, |parameter| passed(stack, &forms, &parameter.name));
        Self { stack, when, child: scope, file: child.span.file_name(), forms }
    }

    /// `resolved` is the child's.
    pub fn check(&self, resolved: &Resolved) -> Vec<Finding> {
        [self.undeclared(), self.missing(), self.values(), self.not_forwarded(resolved), self.drifts()].concat()
    }

    /// Puts a finding in the child at the parent's line: at the value that led to it, or else at the stack.
    /// No value leads to one that the child has by itself.
    pub fn at_parent(&self, finding: Finding, is_own: bool) -> Finding {
        if finding.site.span.file_name() != self.file {
            return finding;
        }
        let (site, label) = match self.cause(&finding).filter(|_| !is_own) {
            Some(site) => (site, format!("passed to {}", self.file)),
            None => (self.stack.site.clone(), format!("made from {}", self.file)),
        };
        let message = format!("in the stack `{}`, {}", self.stack.name, finding.message);
        Finding { message, ..finding }.moved(site, &label)
    }

    fn cause(&self, finding: &Finding) -> Option<Site> {
        let mut names = Vec::new();
        let mut root = self.child.template().node.clone();
        if let Some(expression) = finding.site.path.follow_mut(&mut root).filter(|node| node.as_call().is_some()) {
            names.extend(values_named(&Cursor::root(expression.clone())));
        }
        names.extend(finding.parameters.iter().map(ToString::to_string));
        names.iter().find_map(|name| self.forms.iter().find_map(|(_, form)| Some(form.get(name)?.site())))
    }

    /// What the parent can pass under this name where the stack is created.
    fn passed(&self, name: &str) -> Vec<Case> {
        let mut cases = passed(self.stack, &self.forms, name).0;
        cases.retain(|case| !matches!(self.stack.scope.can_hold(&self.when.and(&case.when)), Answer::No));
        cases
    }

    /// Where a parameter that is not passed would be written.
    fn parameters_site(&self) -> Site {
        let properties = self.stack.at.get("Properties").filter(|properties| properties.get("Parameters").is_some());
        properties.map_or_else(|| self.stack.site.clone(), |properties| properties.key_site("Parameters"))
    }
}

fn passed(stack: &Resource, forms: &[(Condition, Cursor)], name: &str) -> Cases {
    let of_form = |(when, form): &(Condition, Cursor)| {
        let cases = match form.get(name) {
            Some(value) => stack.scope.evaluate(&value),
            None if is_open(form) => Cases::always(Value::Other, form),
            None => Cases::always(Value::Absent, form),
        };
        cases.0.into_iter().map(|case| Case { when: when.and(&case.when), ..case }).collect::<Vec<_>>()
    };
    Cases(forms.iter().flat_map(of_form).collect())
}

/// A transform or a loop will add keys to this mapping.
fn is_open(mapping: &Cursor) -> bool {
    mapping.as_map().is_some_and(|entries| entries.keys().any(|key| key.starts_with("Fn::")))
}

/// The parameters and resources that an expression refers to.
fn values_named(at: &Cursor) -> Vec<String> {
    let mut names = Vec::new();
    uses::each(at, &mut |used| names.extend((used.kind == uses::NameKind::Value).then_some(used.name)));
    names
}
