//! The resources of a template, those inside `Fn::ForEach` included.

use std::rc::Rc;

use super::condition::Condition;
use super::cursor::{Cursor, Site};
use super::scope::Scope;
use super::value::{Case, Cases, Text, Value, Variable};

#[derive(Clone)]
pub struct Resource {
    /// The logical id, which inside a loop still holds `${...}`.
    pub name: Rc<str>,
    pub at: Cursor,
    /// The logical id where it is declared.
    pub site: Site,
    pub scope: Scope,
}

pub const NODE_GROUP: &str = "AWS::PCS::ComputeNodeGroup";

impl Resource {
    pub fn kind(&self) -> &str {
        self.at.node.get("Type").and_then(|kind| kind.as_str()).unwrap_or_default()
    }

    pub fn property(&self, name: &str) -> Option<Cursor> {
        self.at.dig(&["Properties", name])
    }

    /// When it is created, which in a nested stack takes the stack to be.
    pub fn when(&self) -> Condition {
        let own = self.at.get("Condition").map_or(Condition::TRUE, |name| self.scope.condition_at(&name));
        self.scope.shared.created.and(&own)
    }
}

impl Scope {
    pub fn resources(&self) -> Vec<Resource> {
        let mut found = Vec::new();
        if let Some(section) = self.template().get("Resources") {
            self.collect_resources(&section, &mut found);
        }
        found
    }

    pub fn node_groups(&self) -> impl Iterator<Item = Resource> + use<> {
        self.resources().into_iter().filter(|resource| resource.kind() == NODE_GROUP)
    }

    fn collect_resources(&self, section: &Cursor, found: &mut Vec<Resource>) {
        for (name, at) in section.entries() {
            match at.tuple().filter(|_| name.starts_with("Fn::ForEach::")) {
                Some([variable, collection, body]) => {
                    let variable = variable.as_str().unwrap_or_default();
                    self.with_local(variable, self.iterations(&name, &collection)).collect_resources(&body, found);
                }
                None => found.push(Resource { site: section.key_site(&name), name, at, scope: self.clone() }),
            }
        }
    }

    /// The loop is left for CloudFormation to run, so its variable has a case for each item and
    /// none of them is the known one.
    fn iterations(&self, name: &str, collection: &Cursor) -> Cases {
        let variable = Rc::new(Variable::unknown(format!("{}{name}", self.shared.prefix)));
        let items: Option<Vec<_>> =
            collection.as_list().and_then(|items| items.iter().map(|item| item.as_scalar()).collect());
        match items.filter(|items| !items.is_empty()) {
            Some(items) => {
                let case = |item: &str| Case {
                    when: Condition::Is(variable.clone(), item.into()),
                    value: Value::Text(Text::literal(item)),
                    at: collection.clone(),
                };
                Cases(items.into_iter().map(case).collect())
            }
            None => Cases::always(Value::Text(Text::variable(variable)), collection),
        }
    }
}
