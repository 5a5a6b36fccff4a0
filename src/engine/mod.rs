//! Takes templates through the four steps: resolve, emit, lint and suppress. It does the reading that they need.

mod check;
mod children;
mod fetch;
mod inputs;
mod lock;
mod nested;
mod pins;
mod provider;
mod run;
mod spec;
pub mod stack_template;
mod steps;
mod template;

pub use check::{Checked, check, check_manifest, report_outside_templates};
pub use inputs::{Engine, NetworkMode};
pub use lock::lock;
pub use pins::TemplatePin;
pub use run::{Expansion, expand};
pub use spec::preview_spec;
pub use steps::{Examined, Resolution, examine, resolve};
pub use template::Template;
