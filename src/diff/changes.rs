//! What the update changes in a template, and so which unknown values may differ between the sides.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::pattern::RegexSolver;
use crate::template::names::{self, NameKind};
use crate::template::{Cursor, INCLUDE, NODE_GROUP, Node, Parameter, Pseudo, Scope, Unknown, Variable};

/// Something that an expression can depend on.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Name {
    Parameter(Rc<str>),
    Resource(Rc<str>),
    Condition(Rc<str>),
    Mapping(Rc<str>),
    /// What includes, and loops that are not unrolled, add to this section.
    Unlisted(&'static str),
    /// Any parameter, condition or mapping, which is what an included text may use.
    AnyInput,
    /// Any resource but a node group.
    AnyResource,
}

pub struct Changes {
    old: Scope,
    new: Scope,
    /// The names that the new template defines.
    defined: HashSet<Name>,
    changed: HashSet<Name>,
    /// The ids of the new side's variables that come of an expression which names nothing that changes.
    stable: HashSet<Rc<str>>,
}

impl Changes {
    pub fn between(old: &Scope, new: &Scope) -> Self {
        let (before, after) = (definitions(old), definitions(new));
        let defined = after.keys().cloned().collect();
        let mut changes =
            Self { old: old.clone(), new: new.clone(), defined, changed: HashSet::new(), stable: HashSet::new() };

        let mut users = HashMap::<Name, Vec<Name>>::new();
        for (name, definition) in &after {
            // A mapping holds plain data, also where it is included, so it uses no more than it names.
            let is_data = matches!(name, Name::Mapping(_) | Name::Unlisted("Mappings"));
            for used in changes.names_in(&Cursor::root(definition.clone())) {
                if !(is_data && used == Name::AnyInput) {
                    users.entry(used).or_default().push(name.clone());
                }
            }
            let is_group = definition.get("Type").and_then(Node::as_str) == Some(NODE_GROUP);
            let wildcard = match name {
                Name::Parameter(_) | Name::Condition(_) | Name::Mapping(_) => Name::AnyInput,
                Name::Resource(_) if !is_group => Name::AnyResource,
                _ => continue,
            };
            if before.contains_key(name) {
                users.entry(name.clone()).or_default().push(wildcard);
            }
        }

        let differs = |name: &&Name| before.get(name) != after.get(name);
        let mut waiting: Vec<_> = before.keys().chain(after.keys()).filter(differs).cloned().collect();
        for parameter in new.parameters() {
            if old.parameter(&parameter.name).is_some_and(|before| have_no_common_value(before, parameter)) {
                waiting.push(Name::Parameter(parameter.name.clone()));
            }
        }
        while let Some(name) = waiting.pop() {
            waiting.extend(users.remove(&name).unwrap_or_default());
            changes.changed.insert(name);
        }
        changes.stable = changes.find_stable();
        changes
    }

    /// Whether an expression of the new template names something that changes.
    pub fn affect(&self, at: &Cursor) -> bool {
        self.any_changes(&self.names_in(at))
    }

    /// Whether the update may give another value to a variable of the new side.
    pub fn affect_variable(&self, variable: &Variable) -> bool {
        match &variable.kind {
            Unknown::Pseudo(_) => false,
            Unknown::Parameter | Unknown::StoredParameter => {
                variable.parameters().any(|parameter| self.changed.contains(&Name::Parameter(parameter.name.clone())))
            }
            // What is computed from an attribute has the same kind, and may depend on more.
            Unknown::Attribute(name) if *name == variable.id => {
                let resource = name.split_once('.').map_or(&**name, |(resource, _)| resource);
                self.any_changes(&self.value_names(resource))
            }
            _ => !self.stable.contains(&variable.id),
        }
    }

    /// The declarations that a parameter's value must satisfy: those of both sides, if it stays the same.
    pub fn declarations(&self, parameter: &Rc<Parameter>) -> Vec<Rc<Parameter>> {
        let is_changed = self.changed.contains(&Name::Parameter(parameter.name.clone()));
        match (self.old.parameter(&parameter.name), self.new.parameter(&parameter.name)) {
            (Some(before), Some(after)) if !is_changed => vec![before.clone(), after.clone()],
            _ => vec![parameter.clone()],
        }
    }

    fn any_changes(&self, names: &[Name]) -> bool {
        names.iter().any(|name| self.changed.contains(name))
    }

    /// A variable does not tell all that it is computed from, so this looks at the expressions that give variables.
    fn find_stable(&self) -> HashSet<Rc<str>> {
        let mut variables = Vec::new();
        for section in ["Mappings", "Rules"] {
            if let Some(at) = self.new.template().get(section) {
                self.collect_stable(&at, &self.new, &mut variables);
            }
        }
        for name in self.new.condition_names() {
            if let Some((at, scope)) = self.new.condition_definition(name) {
                self.collect_stable(&at, &scope, &mut variables);
            }
        }
        for group in self.new.node_groups() {
            self.collect_stable(&group.at, &group.scope, &mut variables);
        }
        variables.into_iter().map(|variable| variable.id.clone()).collect()
    }

    fn collect_stable(&self, at: &Cursor, scope: &Scope, variables: &mut Vec<Rc<Variable>>) {
        if let Some(condition) = condition_named_by(at)
            && let Some(name) = condition.as_str()
            && !self.any_changes(&self.condition_names(name))
        {
            variables.extend(scope.condition_at(&condition).variables());
        }
        let is_expression = at.as_scalar().is_some() || (at.as_call().is_some() && at.branches().is_none());
        if is_expression && !self.affect(at) {
            variables.extend(scope.evaluate(at).variables());
            if at.as_call().is_some() {
                variables.extend(scope.formula(at).variables());
            }
        }
        for child in at.children() {
            self.collect_stable(&child, scope, variables);
        }
    }

    /// What an expression of the new template depends on directly.
    fn names_in(&self, at: &Cursor) -> Vec<Name> {
        let mut found = Vec::new();
        names::each(at, &mut |used| {
            if used.kind != NameKind::Condition {
                found.extend(self.value_names(&used.name));
            }
        });
        self.collect_other_names(at, &mut found);
        found
    }

    /// Adds the conditions, the mappings, and what includes and computed names may stand for.
    fn collect_other_names(&self, at: &Cursor, found: &mut Vec<Name>) {
        if let Some(name) = condition_named_by(at).as_ref().and_then(|name| name.as_str()) {
            found.extend(self.condition_names(name));
        }
        if at.get(INCLUDE).is_some() {
            found.push(Name::AnyInput);
        }
        if let Some((function, argument)) = at.as_call() {
            let first = argument.as_list().and_then(<[_]>::first).unwrap_or(argument);
            match (function, first.as_str()) {
                ("Fn::FindInMap", Some(name)) => found.extend([Name::Mapping(name.into()), Name::Unlisted("Mappings")]),
                ("Fn::FindInMap", None) => {
                    found.extend(self.defined.iter().filter(|name| matches!(name, Name::Mapping(_))).cloned());
                    found.push(Name::Unlisted("Mappings"));
                }
                ("Ref" | "Fn::GetAtt" | "Fn::If", None) => found.extend([Name::AnyInput, Name::AnyResource]),
                _ => {}
            }
        }
        for child in at.children() {
            self.collect_other_names(&child, found);
        }
    }

    fn value_names(&self, name: &str) -> Vec<Name> {
        if name == "AWS::NoValue" || Pseudo::named(name).is_some() {
            return Vec::new();
        }
        if self.new.parameter(name).is_some() {
            return vec![Name::Parameter(name.into())];
        }
        self.with_unlisted(Name::Resource(name.into()), name, "Resources")
    }

    fn condition_names(&self, name: &str) -> Vec<Name> {
        self.with_unlisted(Name::Condition(name.into()), name, "Conditions")
    }

    /// A name, and if the template does not define it, what may define it.
    fn with_unlisted(&self, name: Name, spelling: &str, section: &'static str) -> Vec<Name> {
        let mut names = Vec::new();
        if !self.defined.contains(&name) {
            names.push(Name::Unlisted(section));
        }
        let has_loop_variable = spelling.contains('{');
        if has_loop_variable {
            names.extend([Name::AnyInput, Name::AnyResource]);
        }
        names.push(name);
        names
    }
}

/// The name of the condition that a `Fn::If` tests, or that stands under `Condition`.
fn condition_named_by(at: &Cursor) -> Option<Cursor> {
    match at.branches() {
        Some(branches) => Some(branches.condition),
        None => at.get("Condition"),
    }
}

/// What each name stands for, in a form that is equal on both sides if it stays the same.
fn definitions(scope: &Scope) -> HashMap<Name, Node> {
    let template = scope.template();
    let mut all = HashMap::new();
    for parameter in scope.parameters() {
        all.insert(Name::Parameter(parameter.name.clone()), parameter_value(parameter, scope));
    }
    for (name, at) in template.get("Mappings").map(|section| section.entries()).unwrap_or_default() {
        if &*name != INCLUDE {
            all.insert(Name::Mapping(name), normalized(&at));
        }
    }
    for name in scope.condition_names().filter(|name| &***name != INCLUDE) {
        if let Some((at, _)) = scope.condition_definition(name) {
            all.insert(Name::Condition(name.clone()), normalized(&at));
        }
    }
    for resource in scope.resources() {
        let at = resource.iteration.literal().apply(&resource.at);
        let fields = ["Type", "Properties", INCLUDE].map(|key| (key, at.node.get(key).map(normalized)));
        all.insert(Name::Resource(resource.name), Node::fields(fields));
    }
    for section in ["Mappings", "Conditions", "Resources"] {
        let mut unlisted = template.get(section).map(|section| section.entries()).unwrap_or_default();
        unlisted.retain(|(key, _)| &**key == INCLUDE || (key.starts_with("Fn::") && !scope.open_loops().is_empty()));
        all.insert(Name::Unlisted(section), Node::map(unlisted.into_iter().map(|(key, at)| (key, normalized(&at)))));
    }
    all
}

/// The value that is stated for a parameter, even if it is a secret or a name in Parameter Store, and how it is read.
fn parameter_value(parameter: &Parameter, scope: &Scope) -> Node {
    let given = scope.deployment().parameters.get(&*parameter.name).map(String::as_str);
    let stated = given.or(parameter.default()).map(|value| parameter.split(value));
    let items = scope.value_of(parameter).or(stated);
    let value = items.map(|items| Node::list(items.into_iter().map(Node::text)));
    Node::fields([("Value", value), ("IsStored", Some(Node::text(parameter.is_stored().to_string())))])
}

/// Whether the declarations are known to admit no value in common, so that the update must change the value.
fn have_no_common_value(old: &Parameter, new: &Parameter) -> bool {
    if old.at.node == new.at.node {
        return false;
    }
    let (Ok(old), Ok(new)) = (old.language(), new.language()) else { return false };
    matches!(RegexSolver::default().common(&old, &new), Ok(None))
}

/// The tree without the differences of spelling between a template and its processed form.
pub fn normalized(node: &Node) -> Node {
    if let Some(text) = node.as_scalar() {
        return Node::text(text);
    }
    if let Some(("Fn::GetAtt", argument)) = node.as_call()
        && let Some((resource, attribute)) = argument.as_str().and_then(|name| name.split_once('.'))
    {
        return Node::call("Fn::GetAtt", Node::list([Node::text(resource), Node::text(attribute)]));
    }
    node.map_children(normalized)
}
