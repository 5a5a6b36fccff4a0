//! This macro's entry in a template's `Transform` section.

use crate::template::Node;

pub const TRANSFORM: &str = "PcsLifecycle";
const SECTION: &str = "Transform";

/// The section is one entry or a list, and an entry is a name or a mapping with `Name`.
pub fn transform_entries(template: &Node) -> &[Node] {
    match template.get(SECTION) {
        Some(section) => section.as_list().unwrap_or(std::slice::from_ref(section)),
        None => &[],
    }
}

fn name_of(entry: &Node) -> Option<&str> {
    entry.get("Name").unwrap_or(entry).as_str()
}

pub fn transform_names(template: &Node) -> impl Iterator<Item = &str> {
    transform_entries(template).iter().filter_map(name_of)
}

pub fn has_transform(template: &Node) -> bool {
    transform_names(template).any(|name| name == TRANSFORM)
}

/// Whether a transform may add or change node groups out of sight. AWS's own, but for its include, add none and change
/// none in a way that is not followed.
pub fn is_opaque_transform(name: &str) -> bool {
    name == "AWS::Include" || (name != TRANSFORM && !name.starts_with("AWS::"))
}

pub(super) fn remove_transform(template: &mut Node) {
    if !has_transform(template) {
        return;
    }
    let others: Vec<_> =
        transform_entries(template).iter().filter(|entry| name_of(entry) != Some(TRANSFORM)).cloned().collect();
    if others.is_empty() { template.remove(SECTION) } else { template.set(SECTION, Node::list(others)) }
}
