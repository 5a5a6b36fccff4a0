//! Takes templates through the four steps: resolve, emit, lint and suppress. It does the reading that they need.

mod check;
mod children;
mod fetch;
mod inputs;
mod nested;
mod provider;
mod run;
mod steps;
mod template;

pub use check::{Checked, check, check_manifest};
pub use children::why_unreadable;
pub use inputs::{Engine, NetworkMode};
pub use run::{Expansion, expand};
pub use steps::{Examined, Resolution, examine, resolve};
pub use template::Template;
