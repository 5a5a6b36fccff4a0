//! Which of the unknown values the update may change, and why.
//!
//! A variable's origin leads to a parameter, a resource or an expression. Each of those is compared on both sides, which
//! meets further variables, so the answers are worked out on demand and kept.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::dependencies::{self, Name};
use super::inputs::Inputs;
use super::pair::Pair;
use super::resource;
use super::side::{Side, Stack};
use super::unknowns::Unknowns;
use super::verdict::{Reason, Verdict, worst};
use crate::pattern::RegexSolver;
use crate::template::{Condition, Cursor, INCLUDE, Node, Origin, Parameter, Resource, SymbolicValue, Variable};

/// How long a chain of names that depend on one another is followed.
const MOST_DEPTH: usize = 200;
/// Causes multiply along such a chain.
const MOST_CAUSES: usize = 10;

/// That the update changes a value, or may.
#[derive(Clone, PartialEq, Eq)]
pub struct Change {
    pub is_certain: bool,
    /// Clauses that can follow "because". There is at least one.
    pub causes: Vec<String>,
}

/// What the update does to an unknown value.
#[derive(Clone, Default)]
pub struct Prospect {
    pub change: Option<Change>,
    pub inputs: Inputs,
}

impl Prospect {
    pub fn may_change(cause: impl Into<String>) -> Self {
        Self { change: Some(Change { is_certain: false, causes: vec![cause.into()] }), inputs: Inputs::default() }
    }

    /// The prospect that these differences give. Only those with the worst verdict count as causes.
    pub fn of(differences: Vec<Reason>, inputs: Inputs) -> Self {
        let verdict = worst(&differences);
        let decisive = differences.into_iter().filter(|difference| difference.verdict == verdict);
        let mut causes: Vec<_> = decisive.map(|difference| difference.message).collect();
        if causes.len() > MOST_CAUSES {
            let rest = causes.split_off(MOST_CAUSES - 1);
            causes.push(format!("of {} more changes", rest.len()));
        }
        let change = Change { is_certain: verdict > Verdict::Unknown, causes };
        Self { change: (verdict != Verdict::Unchanged).then_some(change), inputs }
    }
}

/// What is known of a name's prospect.
enum Progress {
    /// It is being worked out. The flag says whether a name that it depends on has asked for it.
    Started {
        is_in_cycle: bool,
    },
    Done(Prospect),
}

pub struct Changes<'a> {
    pub old: &'a Side,
    pub new: &'a Side,
    /// What the `Rules` of both outermost templates assert, in joint variables.
    pub rules: Vec<Condition>,
    /// By the path of the name's stack.
    progress: RefCell<HashMap<(Rc<str>, Name), Progress>>,
    depth: Cell<usize>,
}

impl<'a> Changes<'a> {
    pub fn between(old: &'a Side, new: &'a Side) -> Self {
        let mut changes = Self { old, new, rules: Vec::new(), progress: RefCell::default(), depth: Cell::new(0) };
        let mut rules = Vec::new();
        for (side, mut unknowns) in [(old, Unknowns::before(&changes)), (new, Unknowns::after(&changes))] {
            for assertion in side.root().scope.assertions() {
                rules.push(unknowns.condition(&assertion.holds));
            }
        }
        changes.rules = rules;
        changes
    }

    /// What the update does to a variable of the new side.
    pub fn of_variable(&self, variable: &Variable) -> Prospect {
        match &variable.origin {
            Origin::Outside => Prospect::default(),
            Origin::Parameter { stack, name } => self.of_name(stack, Name::Parameter(name.clone())),
            Origin::Attribute { stack, name } => self.of_name(stack, Name::Attribute(name.clone())),
            Origin::Call { stack, expression } | Origin::Inputs { stack, expression } => {
                self.of_expression(stack, expression)
            }
        }
    }

    /// Whether anything changes that an expression in a stack of the new side depends on.
    pub fn of_expression(&self, stack: &Rc<str>, expression: &Node) -> Prospect {
        self.of_names(stack, dependencies::of(&Cursor::root(expression.clone())))
    }

    /// The prospect of a value that is computed from these names in a way that is not followed.
    pub fn of_names(&self, stack: &Rc<str>, names: impl IntoIterator<Item = Name>) -> Prospect {
        let (mut differences, mut inputs) = (Vec::new(), Inputs::default());
        for name in names {
            let prospect = self.of_name(stack, name);
            inputs.extend(&prospect.inputs);
            for cause in prospect.change.into_iter().flat_map(|change| change.causes) {
                let difference = Verdict::Unknown.because(cause);
                if !differences.contains(&difference) {
                    differences.push(difference);
                }
            }
        }
        Prospect::of(differences, inputs)
    }

    pub fn of_name(&self, stack: &Rc<str>, name: Name) -> Prospect {
        let key = (stack.clone(), name);
        match self.progress.borrow_mut().get_mut(&key) {
            Some(Progress::Done(prospect)) => return prospect.clone(),
            // A cycle changes only if something outside of it does.
            Some(Progress::Started { is_in_cycle }) => {
                *is_in_cycle = true;
                return Prospect::default();
            }
            None => {}
        }
        if let Name::Attribute(name) = &key.1
            && let Some(prospect) = resource::prospect_of_new_id(self, stack, name)
        {
            return prospect;
        }
        let (Some(old), Some(new)) = (self.old.stacks.get(stack), self.new.stacks.get(stack)) else {
            return Prospect::may_change(format!("only one side shows the stack `{}`", stack.trim_end_matches('/')));
        };
        if self.depth.get() >= MOST_DEPTH {
            return Prospect::may_change(format!("it depends on a chain of more than {MOST_DEPTH} names"));
        }
        self.progress.borrow_mut().insert(key.clone(), Progress::Started { is_in_cycle: false });
        self.depth.set(self.depth.get() + 1);
        let prospect = self.work_out(&key.1, old, new);
        self.depth.set(self.depth.get() - 1);

        let mut progress = self.progress.borrow_mut();
        if prospect.change.is_some() && matches!(progress[&key], Progress::Started { is_in_cycle: true }) {
            // The other names of the cycle were told that this one stays the same.
            progress.retain(|_, other| !matches!(other, Progress::Done(Prospect { change: None, .. })));
        }
        progress.insert(key, Progress::Done(prospect.clone()));
        prospect
    }

    fn work_out(&self, name: &Name, old: &Stack, new: &Stack) -> Prospect {
        let path = new.scope.path();
        match name {
            Name::Parameter(name) => self.of_parameter(name, old, new),
            Name::Attribute(name) => resource::prospect_of_attribute(self, name, old, new),
            Name::Value(name) => {
                let [before, after] = [old, new].map(|stack| SymbolicValue::named(name, &stack.scope));
                self.of_values(&format!("`{path}{name}`"), [&before, &after])
            }
            Name::Condition(name) => self.of_condition(name, old, new),
            Name::Mapping(name) => {
                let definition =
                    |stack: &Stack| stack.scope.template().dig(&["Mappings", name]).map(|at| normalized(&at));
                self.of_text(&format!("the mapping `{path}{name}`"), path, definition(old), definition(new), false)
            }
            Name::Unlisted(section) => {
                let what = format!("what includes, modules or loops add to {path}{section}");
                let [before, after] = [old, new].map(|stack| Some(unlisted(stack, section)));
                self.of_text(&what, path, before, after, *section != "Mappings")
            }
            Name::AnyMapping | Name::AnyInput | Name::AnyResource => {
                let change = self.of_names(path, name.members(old, new)).change;
                Prospect { change, inputs: Inputs::default() }
            }
        }
    }

    fn of_values(&self, what: &str, values: [&SymbolicValue; 2]) -> Prospect {
        let mut inputs = Inputs::default();
        let differences = Pair::new(self, values, &Condition::TRUE, &mut inputs).differences(what, Verdict::Drains);
        let mut prospect = Prospect::of(differences, inputs);
        if let Some(change) = &mut prospect.change {
            change.is_certain = false;
        }
        prospect
    }

    /// Compares a definition as it is written, and then what it names. Plain data uses no more than it names.
    fn of_text(&self, what: &str, stack: &Rc<str>, old: Option<Node>, new: Option<Node>, is_code: bool) -> Prospect {
        if old != new {
            return Prospect::may_change(format!("{what} is edited"));
        }
        let mut names = new.map(|text| dependencies::of(&Cursor::root(text))).unwrap_or_default();
        names.retain(|name| is_code || !matches!(name, Name::AnyInput | Name::AnyResource));
        self.of_names(stack, names)
    }

    fn of_parameter(&self, name: &str, old: &Stack, new: &Stack) -> Prospect {
        let what = format!("the value of `{}{name}`", new.scope.path());
        let (Some(before), Some(after)) = (old.scope.parameter(name), new.scope.parameter(name)) else {
            return Prospect::may_change(format!("{what} is new"));
        };
        if before.is_stored() != after.is_stored() || have_no_common_value(before, after) {
            return Prospect::may_change(format!("{what} is declared in another way"));
        }
        let mut prospect = match (old.given.get(name), new.given.get(name)) {
            (None, None) => Prospect::default(),
            (Some(before), Some(after)) => self.of_values(&what, [&before.value, &after.value]),
            _ => Prospect::may_change(format!("{what} is known on one side only")),
        };
        if (before.is_secret() || after.is_secret()) && prospect.change.is_some() {
            prospect = Prospect::may_change(format!("{what}, which is NoEcho, is not known to stay the same"));
        }
        prospect
    }

    fn of_condition(&self, name: &str, old: &Stack, new: &Stack) -> Prospect {
        let path = new.scope.path();
        let what = format!("the condition `{path}{name}`");
        match [old, new].map(|stack| stack.scope.condition_definition(name).map(|(at, _)| normalized(&at))) {
            [None, None] => self.of_names(path, Name::undefined(name, "Conditions")),
            [Some(before), Some(after)] if before == after && new.scope.condition(name).known().is_none() => {
                self.of_text(&what, path, Some(before), Some(after), true)
            }
            _ => {
                let word = |word: &str| SymbolicValue::Plain(Node::text(word));
                let truth =
                    |stack: &Stack| SymbolicValue::either(stack.scope.condition(name), word("true"), word("false"));
                self.of_values(&what, [&truth(old), &truth(new)])
            }
        }
    }

    /// The declarations that a variable must satisfy: those of both sides, if its parameter stays the same.
    /// A nested stack's are left out, since they hold only where that stack is created.
    pub fn declarations(&self, variable: &Variable) -> Vec<Rc<Parameter>> {
        let is_outermost = |parameter: &&Rc<Parameter>| self.old.declares(parameter) || self.new.declares(parameter);
        let Some(own) = variable.declarations.iter().find(is_outermost) else { return Vec::new() };
        if self.of_name(&Rc::default(), Name::Parameter(own.name.clone())).change.is_some() {
            return vec![own.clone()];
        }
        [self.old, self.new].iter().filter_map(|side| side.root().scope.parameter(&own.name)).cloned().collect()
    }
}

/// The entries of a section that make further entries.
fn unlisted(stack: &Stack, section: &str) -> Node {
    let mut entries = stack.scope.template().get(section).map(|section| section.entries()).unwrap_or_default();
    entries.retain(|(key, _)| {
        let is_open_loop = key.starts_with("Fn::") && !stack.scope.open_loops().is_empty();
        &**key == INCLUDE
            || is_open_loop
            || (section == "Resources" && stack.resources.get(key).is_some_and(Resource::is_module))
    });
    Node::map(entries.into_iter().map(|(key, at)| (key, normalized(&at))))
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
    let mut node = node.map_children(normalized);
    node.sort_keys();
    node
}
