//! What the stages hand on to one another.

mod action;
mod action_list;
mod contract;
mod digest;
mod fetched;
mod finding;
mod gate;
mod location;
mod name;
mod object;
mod options;
mod report;
mod route;
mod rule;
mod script;
mod unchecked;

pub use action::{Action, Form, Group};
pub use action_list::ActionList;
pub use contract::{Argument, Contract};
pub use digest::Digest;
pub use fetched::{Collector, Fetched, ReadOptions};
pub use finding::Finding;
pub use gate::{Gate, Test};
pub use location::{Folder, Key, Location, Object, S3Host, encode_key};
pub use name::{Name, Version, file_name};
pub use object::{Principal, Reader, Request, StoreError};
pub use options::{CachingPolicy, ExecutionPolicy, Keyword, OnError, Pin, Stage};
pub use report::Report;
pub use route::Route;
pub use rule::{Family, InSpec, Needs, Rule, Severity};
pub use script::{Body, Content, ManifestOrigin, Publication, PublishedScript, Script, Source, Target};
pub use unchecked::Unchecked;
