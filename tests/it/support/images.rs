//! The Docker images that rehearsals run on, which `scripts/build-test-images` makes once and Docker keeps.

use std::sync::OnceLock;

use super::cli::Cli;
use super::{repository, tools};

/// What the manual calls the image of `images/ubuntu-node`.
pub const IN_THE_MANUAL: &str = "pcs-node";
/// These exist once [`node`] has given an image.
pub const BARE: &str = "pcs-lifecycle-test-bare";
pub const NO_BASH: &str = "pcs-lifecycle-test-no-bash";

/// The image of `images/ubuntu-node`, on a Debian base. Without it the test is skipped, and should return.
pub fn node() -> Option<&'static str> {
    static BUILT: OnceLock<Result<String, String>> = OnceLock::new();
    tools::find("docker")?;
    let built = BUILT.get_or_init(|| {
        let run = Cli::program(repository("scripts/build-test-images"), "").run();
        if run.code == 0 {
            Ok(run.stdout.trim().into())
        } else {
            Err(run.stderr.lines().last().unwrap_or_default().into())
        }
    });
    built.as_deref().inspect_err(|said| tools::skip(&format!("its images cannot be built: {said}"))).ok()
}
