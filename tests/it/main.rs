//! The integration tests, in one program so that they are linked once.

mod arguments;
mod boot_scripts;
mod deployment;
mod examples;
mod explain;
mod faults;
mod formats;
mod golden;
mod inputs;
mod limits;
mod mirror;
mod nested;
mod node_role;
mod parameter_files;
mod patterns;
mod properties;
mod publish;
mod readme;
mod releases;
mod sam;
mod scripts;
mod soak;
mod store;
mod support;
mod transform;
mod verify;
