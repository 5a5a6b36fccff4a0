//! A node together with the path of keys that leads to it.

use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

use super::file::Span;
use super::node::Node;

#[derive(Clone, Debug)]
pub struct Cursor {
    pub node: Node,
    pub path: Path,
}

/// Where a finding points.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub span: Span,
    pub path: Path,
}

/// Keys and indexes from the root, shown as `Resources/Compute/Properties`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path(Option<Rc<(Path, Step)>>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(Rc<str>),
    Index(usize),
}

/// The parts of a well-formed `Fn::If`.
pub struct Branches {
    pub condition: Cursor,
    pub then: Cursor,
    pub otherwise: Cursor,
}

impl Cursor {
    pub fn root(node: Node) -> Self {
        Self { node, path: Path::default() }
    }

    fn child(&self, step: Step, node: &Node) -> Self {
        Self { node: node.clone(), path: self.path.join(step) }
    }

    /// Another value in this one's place.
    pub fn holding(&self, mut node: Node) -> Self {
        if node.span.file.is_none() {
            node.span = self.node.span.clone();
        }
        Self { node, path: self.path.clone() }
    }

    pub fn get(&self, key: &str) -> Option<Self> {
        let (key, entry) = self.as_map()?.get_key_value(key)?;
        Some(self.child(Step::Key(key.clone()), &entry.value))
    }

    pub fn dig(&self, keys: &[&str]) -> Option<Self> {
        keys.iter().try_fold(self.clone(), |at, key| at.get(key))
    }

    /// The entries of a mapping; none for anything else.
    pub fn entries(&self) -> Vec<(Rc<str>, Self)> {
        let entries = self.as_map().into_iter().flatten();
        entries.map(|(key, entry)| (key.clone(), self.child(Step::Key(key.clone()), &entry.value))).collect()
    }

    /// The items of a list; none for anything else.
    pub fn items(&self) -> Vec<Self> {
        let items = self.as_list().into_iter().flatten().enumerate();
        items.map(|(index, item)| self.child(Step::Index(index), item)).collect()
    }

    /// The items of a list that has exactly `N`.
    pub fn tuple<const N: usize>(&self) -> Option<[Self; N]> {
        self.as_list().filter(|items| items.len() == N)?;
        self.items().try_into().ok()
    }

    /// The items of a list or the values of a mapping.
    pub fn children(&self) -> Vec<Self> {
        let mut children = self.items();
        children.extend(self.entries().into_iter().map(|(_, value)| value));
        children
    }

    /// The function and argument of an intrinsic.
    pub fn call(&self) -> Option<(&str, Self)> {
        let (function, _) = self.node.as_call()?;
        Some((function, self.get(function)?))
    }

    pub fn branches(&self) -> Option<Branches> {
        let (_, argument) = self.call().filter(|(function, _)| *function == "Fn::If")?;
        let [condition, then, otherwise] = argument.tuple()?;
        Some(Branches { condition, then, otherwise })
    }

    /// The values that nested `Fn::If`s choose from, or else this one.
    pub fn leaves(&self) -> Vec<Self> {
        self.branches()
            .map_or_else(|| vec![self.clone()], |both| [both.then.leaves(), both.otherwise.leaves()].concat())
    }

    /// The same `Fn::If`s around other values.
    pub fn map_leaves(&self, change: &mut dyn FnMut(&Self) -> Node) -> Node {
        let Some(Branches { condition, then, otherwise }) = self.branches() else { return change(self) };
        let parts = Node::list([condition.node, then.map_leaves(change), otherwise.map_leaves(change)]);
        self.holding(Node::call("Fn::If", parts)).node
    }

    /// This value, with another wherever it would be `AWS::NoValue`.
    pub fn or_else(&self, other: &Node) -> Node {
        self.map_leaves(&mut |leaf| if leaf.is_no_value() { other.clone() } else { leaf.node.clone() })
    }

    pub fn site(&self) -> Site {
        Site { span: self.node.span.clone(), path: self.path.clone() }
    }

    /// The path that a site has in this document. An expression that was rebuilt, as named arguments
    /// are, has a path that leads nowhere, so from where that ends the way is found by the site's span.
    pub fn path_of(&self, site: &Site) -> Path {
        let mut at = self.clone();
        for step in site.path.steps() {
            let next = match step {
                Step::Key(key) => at.get(key),
                Step::Index(index) => at.as_list().and_then(|items| Some(at.child(step.clone(), items.get(*index)?))),
            };
            let Some(next) = next else { return at.around(&site.span).path };
            at = next;
        }
        at.path
    }

    fn around(self, span: &Span) -> Self {
        let holds = |child: &Self| child.span.start <= span.start && span.end <= child.span.end;
        let is_whole = self.span.start == span.start && self.span.end == span.end;
        self.children().into_iter().find(|child| !is_whole && holds(child)).map_or(self, |child| child.around(span))
    }

    /// The site of one of this mapping's keys, as opposed to its value.
    pub fn key_site(&self, key: &str) -> Site {
        let span = self.as_map().and_then(|map| map.get(key)).map(|entry| &entry.key);
        let span = span.filter(|span| span.file.is_some()).unwrap_or(&self.node.span).clone();
        Site { span, path: self.path.join(Step::Key(key.into())) }
    }
}

impl Deref for Cursor {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

impl From<&Cursor> for Site {
    fn from(at: &Cursor) -> Self {
        at.site()
    }
}

impl From<&Site> for Site {
    fn from(site: &Site) -> Self {
        site.clone()
    }
}

impl From<Span> for Site {
    fn from(span: Span) -> Self {
        Self { span, path: Path::default() }
    }
}

impl Path {
    pub fn join(&self, step: Step) -> Self {
        Self(Some(Rc::new((self.clone(), step))))
    }

    pub fn steps(&self) -> Vec<&Step> {
        let links = std::iter::successors(self.0.as_deref(), |(parent, _)| parent.0.as_deref());
        let mut steps: Vec<_> = links.map(|(_, step)| step).collect();
        steps.reverse();
        steps
    }

    /// The node that this path leads to under `root`, for changing it.
    pub fn follow_mut<'a>(&self, root: &'a mut Node) -> Option<&'a mut Node> {
        self.follow_mut_from(&Self::default(), root)
    }

    /// The same, from the node that the first part of this path leads to.
    pub fn follow_mut_from<'a>(&self, start: &Self, node: &'a mut Node) -> Option<&'a mut Node> {
        self.steps().into_iter().skip(start.steps().len()).try_fold(node, |node, step| match step {
            Step::Key(key) => node.get_mut(key),
            Step::Index(index) => node.item_mut(*index),
        })
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.steps().into_iter().enumerate() {
            let separator = if position == 0 { "" } else { "/" };
            match step {
                Step::Key(key) => write!(f, "{separator}{key}")?,
                Step::Index(index) => write!(f, "{separator}{index}")?,
            }
        }
        Ok(())
    }
}
