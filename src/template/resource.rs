//! The resources and outputs of a template, and the nested stacks among them.

use std::rc::Rc;

use super::condition::Condition;
use super::cursor::{Cursor, Site};
use super::iteration::Iteration;
use super::node::Node;
use super::scope::Scope;
use super::unrolled::Definition;

pub const NODE_GROUP: &str = "AWS::PCS::ComputeNodeGroup";
pub const NESTED_STACK: &str = "AWS::CloudFormation::Stack";

/// Each type of resource that makes a nested stack, with the property that says where its template is.
const STACK_TYPES: [(&str, &str); 2] = [(NESTED_STACK, "TemplateURL"), ("AWS::Serverless::Application", "Location")];

/// A resource, or an output.
#[derive(Clone)]
pub struct Resource {
    /// The logical id. It still holds `${...}` inside a loop that is not unrolled.
    pub name: Rc<str>,
    /// Its definition. The path and the spans are those of the text, also for a copy that a loop has made.
    pub at: Cursor,
    /// The logical id where it is declared.
    pub site: Site,
    pub scope: Scope,
    /// The round of the loops that made it.
    pub iteration: Iteration,
    /// Whether it is in a loop or has a loop in it, so that its written and unrolled forms differ.
    pub has_loop: bool,
}

impl Resource {
    pub fn kind(&self) -> &str {
        self.at.node.get("Type").and_then(Node::as_str).unwrap_or_default()
    }

    /// Whether it stands for other resources, whose logical ids start with its own.
    pub fn is_module(&self) -> bool {
        self.kind().ends_with("::MODULE")
    }

    /// The logical id, after those of the nested stacks that it is in.
    pub fn full_name(&self) -> String {
        format!("{}{}", self.scope.path(), self.name)
    }

    /// A property's value. Where `Fn::If` chooses among whole sets of properties, the same `Fn::If` is put
    /// around the property's value in each, so that callers need not tell the two forms apart.
    pub fn property(&self, name: &str) -> Option<Cursor> {
        let properties = self.at.get("Properties")?;
        if !self.has_conditional_properties() {
            return properties.get(name);
        }
        self.property_site(name)?;
        let value = properties.map_leaves(&mut |branch| match branch.node.get(name) {
            Some(value) => value.clone(),
            None => branch.holding(Node::no_value()).node,
        });
        Some(properties.holding(value))
    }

    /// The first place where a property's key is written.
    pub fn property_site(&self, name: &str) -> Option<Site> {
        let branches = self.at.get("Properties")?.leaves();
        branches.iter().find(|branch| branch.get(name).is_some()).map(|branch| branch.key_site(name))
    }

    pub fn has_conditional_properties(&self) -> bool {
        self.at.get("Properties").is_some_and(|properties| properties.branches().is_some())
    }

    /// When it is created. In a nested stack that includes when the stack is.
    pub fn when(&self) -> Condition {
        let own = self.at.get("Condition").map_or(Condition::TRUE, |name| self.scope.condition_at(&name));
        self.scope.created().and(&own)
    }

    /// For a nested stack, the expression that says where its template is.
    pub fn template_location(&self) -> Option<Cursor> {
        let (_, property) = STACK_TYPES.iter().find(|(kind, _)| *kind == self.kind())?;
        self.property(property)
    }
}

impl Scope {
    /// The resources, with loops unrolled.
    pub fn resources(&self) -> impl Iterator<Item = Resource> {
        let definitions = self.stack.unrolled.get().map_or(&[][..], |unrolled| &unrolled.resources);
        definitions.iter().map(|definition| self.resource(definition.clone()))
    }

    /// The outputs, with loops unrolled.
    pub fn outputs(&self) -> impl Iterator<Item = Resource> {
        let definitions = self.stack.unrolled.get().map_or(&[][..], |unrolled| &unrolled.outputs);
        definitions.iter().map(|definition| self.resource(definition.clone()))
    }

    pub fn node_groups(&self) -> impl Iterator<Item = Resource> {
        self.resources().filter(|resource| resource.kind() == NODE_GROUP)
    }

    pub fn nested_stacks(&self) -> impl Iterator<Item = Resource> {
        self.resources().filter(|resource| STACK_TYPES.iter().any(|(kind, _)| *kind == resource.kind()))
    }

    /// The node groups as they are written, with one for each loop's body. This is for code that edits the template.
    pub fn written_node_groups(&self) -> Vec<Resource> {
        let Some(section) = self.template().get("Resources") else { return Vec::new() };
        let resources = self.written_definitions(&section).into_iter().map(|definition| self.resource(definition));
        resources.filter(|resource| resource.kind() == NODE_GROUP).collect()
    }

    fn resource(&self, definition: Definition) -> Resource {
        let scope = self.for_definition(&definition);
        let Definition { name, at, site, locals, has_loop } = definition;
        Resource { name, at, site, scope, iteration: locals.iteration, has_loop }
    }
}
