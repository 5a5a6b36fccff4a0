//! YAML and JSON as one tree with paths and spans; its intrinsics, conditions and edits.

mod alias;
mod condition;
mod cursor;
mod edit;
mod evaluate;
mod file;
mod json;
mod logic;
pub mod names;
mod nested;
mod node;
mod parameter;
mod read;
mod resource;
mod scalar;
mod scope;
mod solve;
pub mod sub;
pub mod suggest;
mod typed;
mod value;
pub mod write;
mod yaml;

pub use alias::aliases;
pub use condition::Condition;
pub use cursor::{Cursor, Path, Site, Step};
pub use edit::rewrite;
pub use file::{Encoding, File, Span};
pub use node::{MapEntry, Node, NodeKind};
pub use parameter::Parameter;
pub use read::{Document, Unreadable};
pub use resource::{NODE_GROUP, Resource};
pub use scope::{Deployment, Scope};
pub use solve::{Choice, Undecided, World};
pub use typed::Mismatch;
pub use value::{Case, Cases, Part, Text, Value, Variable};
