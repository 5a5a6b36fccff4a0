//! Native blocks into shorthand that expands to the same blocks.

mod arguments;
mod comments;
mod item;
mod layout;
mod native;
mod proof;
mod same;
mod script;
mod share;
mod user_data;

use std::rc::Rc;

use crate::engine::{Engine, Template};
use crate::model::Report;
use crate::native::PROPERTY;
use crate::template::{NODE_GROUP, Resource, Scope};
use comments::Comments;
use layout::Layout;
use native::Block;
use proof::Baseline;

pub struct Migration {
    /// The template's text, which is unchanged if nothing could be shortened.
    pub text: String,
    pub shortened: Vec<Rc<str>>,
    /// The node groups that stay native, and why.
    pub kept: Vec<(Rc<str>, String)>,
    /// The shorthand names scripts in a `Source`.
    pub uses_source: bool,
    pub notes: Vec<String>,
}

/// A node group with a native block.
struct Group {
    resource: Resource,
    form: Form,
}

/// The forms to try for a group, from the shortest.
enum Form {
    Names(Block),
    Locations(Block),
    Native(String),
}

impl Group {
    fn block(&self) -> Option<&Block> {
        match &self.form {
            Form::Names(block) | Form::Locations(block) => Some(block),
            Form::Native(_) => None,
        }
    }

    fn give_way(&mut self, reason: &str) {
        self.form = match std::mem::replace(&mut self.form, Form::Native(reason.into())) {
            Form::Names(block) => Form::Locations(block),
            Form::Locations(_) => Form::Native(reason.into()),
            native => native,
        };
    }
}

/// The error is a fault of the template that no node group can be blamed for.
pub async fn migrate(engine: &Engine, template: &Template) -> Result<Migration, Report> {
    let scope = Scope::new(&template.document.root, &engine.deployment);
    let baseline = Baseline::of(engine, template, &scope).await?;
    let mut groups: Vec<_> = scope.written_node_groups().into_iter().filter_map(|it| group(it, &baseline)).collect();
    let layout = loop {
        let layout = Layout::of(&scope, &groups, engine.local.as_deref());
        let objections = baseline.objections(&layout.tree).await?;
        if objections.is_empty() {
            break layout;
        }
        // What a native group or the template objects to comes from the settings, which all the others share.
        let own =
            |group: &Group| objections.get(&Some(group.resource.name.clone())).filter(|_| group.block().is_some());
        let general = objections.values().next().filter(|_| !groups.iter().any(|group| own(group).is_some()));
        if groups.iter().all(|group| group.block().is_none()) {
            break layout;
        }
        for group in &mut groups {
            if let Some(reason) = own(group).or(general) {
                group.give_way(reason);
            }
        }
    };
    let mut migration = Migration {
        text: Comments::of(&template.document, &groups).restore(template.text_of(&layout.tree), &layout),
        shortened: Vec::new(),
        kept: Vec::new(),
        uses_source: layout.uses_source,
        notes: [baseline.notes(&layout.tree), layout.notes, user_data::notes(&scope)].concat(),
    };
    for Group { resource, form } in groups {
        match form {
            Form::Native(reason) => migration.kept.push((resource.name, reason)),
            _ => migration.shortened.push(resource.name),
        }
    }
    Ok(migration)
}

fn group(resource: Resource, baseline: &Baseline) -> Option<Group> {
    let at = resource.property(PROPERTY).filter(|_| resource.kind() == NODE_GROUP)?;
    at.leaves().iter().find(|value| value.as_map().is_some() && !value.is_no_value())?;
    let block = baseline.obstacle(&resource.name).map_or_else(|| Block::read(&at), Err);
    Some(Group { resource, form: block.map_or_else(Form::Native, Form::Names) })
}
