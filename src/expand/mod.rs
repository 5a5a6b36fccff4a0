//! The second step, emit: node groups as plain CloudFormation, with their scripts pinned.
//!
//! What this module emits for an input must never change, since a change drains fleets.

mod choice;
mod group;
mod hold;
mod objects;
mod pin;
mod presence;
mod template;
#[cfg(test)]
mod tests;
mod transform;
mod verify;
mod warnings;

pub use objects::{FetchedObjects, ObjectInfo, helpers_of, location_of, node_request, source_of, wanted};
pub use pin::{PinStyle, Pins};
pub use template::emit;
pub use transform::{TRANSFORM, has_transform, is_opaque_transform, transform_entries, transform_names};
pub use verify::object_problem;
pub use warnings::list_warnings;
