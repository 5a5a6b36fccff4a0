//! Publishing, verifying and mirroring a project's folder.
//!
//! Publishing and mirroring differ only in where their [`Bundle`] comes from. The bundle is compared with the
//! destination to make a [`Plan`], which writes nothing, and the plan is then applied.
//!
//! A script is published twice. Its *plain key* is the one that the manifest gives, and each publish overwrites it.
//! Its *content key* holds its SHA-256 and is written once, so that is what stacks are pinned to. A *companion* is
//! the `.sha256` file beside a plain key, and a *helper* is a file that a script fetches from its plain key.

mod apply;
mod bundle;
mod effects;
mod helpers;
mod history;
mod index;
mod lost;
mod mirror;
mod object_ref;
mod obsolete;
mod plan;
pub mod progress;
mod release;
mod remote;
mod step;
mod template_pins;
mod verify;

pub use bundle::{Bundle, companion_bytes};
pub use index::FolderIndex;
pub use plan::Plan;
pub use step::Change;
pub use verify::verify;
