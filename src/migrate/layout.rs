//! The template's tree with its node groups as shorthand, and the settings that they need.

use indexmap::IndexMap;

use super::item::Item;
use super::native::{Block, CACHING, POLICIES};
use super::script::Namer;
use super::share::{Entry, Shared};
use super::{Form, Group};
use crate::expand::{TRANSFORM, has_transform, transform_entries};
use crate::manifest::LocalManifest;
use crate::model::{Keyword, Pin};
use crate::native::PROPERTY;
use crate::shorthand::{SETTINGS, is_shorthand};
use crate::template::{Cursor, Node, Scope, write};

/// What is left of a line after `PcsLifecycle:`.
const ROOM: usize = 104;

pub struct Layout {
    pub tree: Node,
    pub uses_source: bool,
    /// For each item, where the actions start that it stands for. It has the span of the first.
    pub origins: Vec<Vec<usize>>,
    pub notes: Vec<String>,
}

impl Layout {
    pub fn of(scope: &Scope, groups: &[Group], local: Option<&LocalManifest>) -> Self {
        let root = scope.template();
        let mut layout = Self { tree: root.node.clone(), uses_source: false, origins: Vec::new(), notes: Vec::new() };
        let groups: Vec<_> = groups.iter().filter_map(|group| Some((group, group.block()?))).collect();
        if groups.is_empty() {
            return layout;
        }
        if settings_are_free(scope) {
            layout.shorten(root, root, &groups, local);
        } else {
            groups.iter().for_each(|one| layout.shorten(root, &one.0.resource.at, &[*one], local));
        }
        layout.add_transform();
        layout
    }

    /// Shortens groups whose settings go into the metadata of `owner`.
    fn shorten(&mut self, root: &Cursor, owner: &Cursor, groups: &[(&Group, &Block)], local: Option<&LocalManifest>) {
        let present = |key| [owner, root].iter().find_map(|at| at.dig(&["Metadata", SETTINGS, key]));
        let source = present("Source").map(|at| at.node).or_else(|| commonest_folder(groups, local));
        let (items, shared) = self.items(groups, source.as_ref(), local);
        let is_named = items.iter().any(|item| item.script.listing.is_some());
        self.uses_source |= is_named;

        let mut settings = Node::map::<&str>([]);
        if let Some(source) = source.filter(|_| present("Source").is_none()) {
            settings.set("Source", source);
        }
        settings.set("Pin", Node::text(Pin::None.word()));
        self.place_caching(groups, present(CACHING).map(|at| at.node), &mut settings);
        for key in POLICIES {
            general_policy(key, &items, &shared).into_iter().for_each(|policy| settings.set(key, policy));
        }
        let names = spec_names(shared.specs.len(), local);
        let policies = settings.clone();
        let list = |entries: &Vec<Entry>| {
            Node::list(entries.iter().map(|entry| match entry {
                Entry::Action(index) => items[*index].write(&policies),
                Entry::Spec(index) => Node::text(names[*index].as_str()),
            }))
        };
        if !shared.defaults.is_empty() || present("Defaults").is_some() {
            settings.set("Defaults", list(&shared.defaults));
        }
        if !shared.specs.is_empty() {
            settings.set("Specs", Node::map(names.iter().map(String::as_str).zip(shared.specs.iter().map(list))));
        }
        for ((_, block), entries) in groups.iter().zip(&shared.lists) {
            block.at.path.follow_mut(&mut self.tree).into_iter().for_each(|value| *value = list(entries));
        }
        self.add_settings(owner, &settings);
    }

    /// Each distinct action once, and the lists that hold them.
    fn items(
        &mut self,
        groups: &[(&Group, &Block)],
        source: Option<&Node>,
        local: Option<&LocalManifest>,
    ) -> (Vec<Item>, Shared) {
        let (mut items, mut lists) = (IndexMap::<_, (Item, Vec<usize>)>::new(), Vec::new());
        for (group, block) in groups {
            let (namer, by_name) =
                (Namer { scope: &group.resource.scope, local }, matches!(group.form, Form::Names(_)));
            let mut stages = [Vec::new(), Vec::new()];
            for action in &block.actions {
                let entry = items.entry((action.identity(), by_name));
                stages[action.stage as usize].push(Entry::Action(entry.index()));
                let item = || Item { action: action.clone(), script: namer.script(action, source, by_name) };
                entry.or_insert_with(|| (item(), Vec::new())).1.push(action.at.span.start);
            }
            if by_name && source.is_none() && block.actions.iter().any(|action| namer.is_listed(action)) {
                self.notes.push(format!(
                    "`{}` keeps its locations: for names, set the manifest's `project` to the folder that they start with",
                    group.resource.name
                ));
            }
            lists.push(stages);
        }
        let (items, origins): (_, Vec<_>) = items.into_values().unzip();
        self.origins.extend(origins);
        (items, Shared::among(lists))
    }

    /// In the settings if all groups agree, and otherwise on each group.
    fn place_caching(&mut self, groups: &[(&Group, &Block)], present: Option<Node>, settings: &mut Node) {
        let agreed = groups.array_windows().all(|[(_, a), (_, b)]| a.caching == b.caching);
        for (group, block) in groups.iter().filter(|(_, block)| block.caching != present) {
            let policy = block.caching.clone().unwrap_or_else(Node::no_value);
            match agreed {
                true => settings.set(CACHING, policy),
                false => self.add_settings(&group.resource.at, &Node::map([(CACHING, policy)])),
            }
        }
    }

    fn add_settings(&mut self, owner: &Cursor, added: &Node) {
        let Some(node) = owner.path.follow_mut(&mut self.tree) else { return };
        let mut metadata = node.get("Metadata").cloned().unwrap_or_else(|| Node::map::<&str>([]));
        let mut settings = metadata.get(SETTINGS).cloned().unwrap_or_else(|| Node::map::<&str>([]));
        added.as_map().into_iter().flatten().for_each(|(key, entry)| settings.set(key, entry.value.clone()));
        let has_actions = ["Defaults", "Specs"].iter().any(|key| settings.get(key).is_some());
        metadata.set(SETTINGS, if has_actions { settings } else { write::one_line_within(settings, ROOM) });
        set_after(node, "Metadata", metadata, &["AWSTemplateFormatVersion", "Description", "Transform", "Type"]);
    }

    /// AWS advises a macro to come before its own transforms.
    fn add_transform(&mut self) {
        let ours = Node::text(TRANSFORM);
        let all = match self.tree.get("Transform").filter(|others| !others.is_null()) {
            _ if has_transform(&self.tree) => return,
            Some(_) => Node::list([&[ours], transform_entries(&self.tree)].concat()),
            None => ours,
        };
        set_after(&mut self.tree, "Transform", all, &["AWSTemplateFormatVersion", "Description"]);
    }
}

/// Whether new settings on the template would reach nothing but the groups that are shortened now.
fn settings_are_free(scope: &Scope) -> bool {
    let stated = scope.template().dig(&["Metadata", SETTINGS]).map(|at| at.entries()).unwrap_or_default();
    let has_shorthand = scope.node_groups().filter_map(|group| group.property(PROPERTY)).any(|at| is_shorthand(&at));
    stated.iter().all(|(key, _)| matches!(&**key, "Source" | "Sources" | "Ignore" | "FailOn")) && !has_shorthand
}

fn commonest_folder(groups: &[(&Group, &Block)], local: Option<&LocalManifest>) -> Option<Node> {
    let folders = groups.iter().filter(|(group, _)| matches!(group.form, Form::Names(_))).flat_map(|(group, block)| {
        let namer = Namer { scope: &group.resource.scope, local };
        block.actions.iter().filter_map(move |action| {
            namer.folder(action).filter(|folder| namer.script(action, Some(folder), true).listing.is_some())
        })
    });
    commonest(folders)
}

fn commonest(nodes: impl Iterator<Item = Node>) -> Option<Node> {
    let mut counts = IndexMap::new();
    nodes.for_each(|node| counts.entry(node.to_json()).or_insert((0, node)).0 += 1);
    counts.into_values().rev().max_by_key(|(count, _)| *count).map(|(_, node)| node)
}

/// A policy for the settings, if that saves lines. The settings fill every gap, and beat what a spec states.
fn general_policy(key: &str, items: &[Item], shared: &Shared) -> Option<Node> {
    let policy = commonest(items.iter().filter_map(|item| Some(item.action.stated(key)?.node)))?;
    let lines = |general| items.iter().filter(|item| item.policy(key, general).is_some()).count();
    let departs = |entry: &Entry| matches!(entry, Entry::Action(at) if items[*at].policy(key, Some(&policy)).is_some());
    let fits = items.iter().all(|item| item.action.always_states(key)) && !shared.specs.iter().flatten().any(departs);
    (fits && lines(Some(&policy)) + 1 < lines(None)).then(|| policy.clone())
}

/// A spec would hide a script of the same name.
fn spec_names(count: usize, local: Option<&LocalManifest>) -> Vec<String> {
    let is_free = |name: &String| local.is_none_or(|local| local.catalog().names().all(|taken| taken != name));
    let numbered = (2..).map(|number| format!("shared-{number}"));
    ["shared".into()].into_iter().chain(numbered).filter(is_free).take(count).collect()
}

/// A new key goes behind the given ones that open the mapping.
fn set_after(map: &mut Node, key: &str, value: Node, opening: &[&str]) {
    let Some(entries) = map.as_map().filter(|entries| !entries.contains_key(key)) else { return map.set(key, value) };
    let mut entries: Vec<_> = entries.iter().map(|(key, entry)| (key.clone(), entry.value.clone())).collect();
    let place = entries.iter().take_while(|(key, _)| opening.contains(&&**key)).count();
    entries.insert(place, (key.into(), value));
    *map = Node::map(entries);
}
