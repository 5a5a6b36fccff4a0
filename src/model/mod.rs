//! What the stages hand on to one another.

mod action;
mod contract;
mod digest;
mod finding;
mod gate;
mod location;
mod name;
mod object;
mod options;
mod rule;
mod script;

pub use action::{Action, Form, Group};
pub use contract::{Argument, Contract};
pub use digest::Digest;
pub use finding::{Finding, Report};
pub use gate::{Gate, Test};
pub use location::{Folder, Key, Location, Object, encode_key};
pub use name::{Name, Version, file_name};
pub use object::{Fetched, Principal, Request, StoreError};
pub use options::{CachingPolicy, ExecutionPolicy, Keyword, OnError, Pin, Stage};
pub use rule::{Family, Rule, Severity};
pub use script::{Body, Content, PublishedScript, Script, Source, Target};
