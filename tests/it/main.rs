//! The integration tests, in one program so that they are linked once.

mod arguments;
mod boot_scripts;
mod deployment;
mod explain;
mod faults;
mod formats;
mod parameter_files;
mod patterns;
mod support;
