//! The limits of this tool and of PCS, in one place.

use std::time::Duration;

const MIB: usize = 1024 * 1024;

pub const TEMPLATE_BYTES: usize = 4 * MIB;
pub const MANIFEST_BYTES: usize = 4 * MIB;
pub const LOCK_BYTES: usize = 64 * MIB;
/// What Lambda takes.
pub const EVENT_BYTES: usize = 6 * MIB;
/// The PCS agent enforces this on the node.
pub const SCRIPT_BYTES: usize = 2 * MIB;

/// CloudFormation's limits on a processed template.
pub const OUTPUT_BYTES: usize = 1_000_000;
pub const INLINE_OUTPUT_BYTES: usize = 51_200;
pub const CONDITIONS: usize = 200;

/// All the copies that unrolling makes of the bodies of one template's loops.
pub const UNROLLED_BYTES: usize = 2 * MIB;

pub const TREE_DEPTH: usize = 100;
pub const IF_DEPTH: usize = 16;
pub const SPEC_DEPTH: usize = 8;

pub const SOURCES: usize = 16;
pub const MANIFEST_ENTRIES: usize = 2_000;

/// For one template and all that it nests. A template counts once for each stack that is made from it.
pub const NESTED_STACKS: usize = 500;
pub const NESTED_BYTES: usize = 32 * MIB;
pub const NESTING_DEPTH: usize = 100;

/// The limit, in words, that nested stacks have passed. `depth` counts the stacks above the one to be entered.
pub fn passed_by_nesting(stacks: usize, bytes: usize, depth: usize) -> Option<String> {
    if stacks > NESTED_STACKS {
        Some(format!("{NESTED_STACKS} stacks"))
    } else if bytes > NESTED_BYTES {
        Some(format!("{} MiB of templates", NESTED_BYTES / MIB))
    } else if depth >= NESTING_DEPTH {
        Some(format!("{NESTING_DEPTH} levels"))
    } else {
        None
    }
}

pub const OBJECTS: usize = 500;
pub const FETCHED_BYTES: usize = 128 * MIB;
/// CloudFormation waits two minutes for a transform.
pub const INVOCATION: Duration = Duration::from_secs(90);
pub const FAILURE_LINE_BYTES: usize = 1_000;

pub const PROOF_VARIABLES: usize = 16;

pub const RULE_FILES: usize = 256;
pub const RULE_FILE_BYTES: usize = 256 * 1024;
/// All the cases of one template that a user's rules are run on.
pub const POLICY_BYTES: usize = 32 * MIB;
/// For one file of rules, which gets a second more for each MiB of cases.
pub const RULE_TIME: Duration = Duration::from_secs(10);
pub const RULE_MEMORY: usize = 512 * MIB;

pub mod rehearsal {
    use super::{Duration, MIB};

    /// For one node.
    pub const PROCESSES: usize = 1_024;
    pub const MEMORY_BYTES: u64 = 4 << 30;
    /// For one run of an action.
    pub const LOG_BYTES: usize = 64 * MIB;
    /// The real time of one action that has no network, unless a flag sets another.
    pub const ACTION_TIME: Duration = Duration::from_secs(120);
    /// For a container to start, and for any other request that runs no action.
    pub const SET_UP_TIME: Duration = Duration::from_secs(120);
    /// About how long PCS gives a node to join its cluster.
    pub const JOIN_TIME: Duration = Duration::from_secs(30 * 60);
    pub const SLOW_BOOT: Duration = Duration::from_secs(20 * 60);
    /// An action whose sleeps add up to more than this is taken to hang.
    pub const LONGEST_WAIT: Duration = Duration::from_secs(60 * 60);
    /// How many of one action's mounts, downloads and so on get faults.
    pub const STEPS_OF_A_KIND: usize = 8;
}

/// What the PCS API accepts.
pub mod pcs {
    pub const ACTIONS_IN_STAGE: usize = 20;
    pub const ARGUMENTS: usize = 20;
    pub const ARGUMENT_CHARS: usize = 256;
    pub const NAME_CHARS: usize = 64;
    pub const LOCATION_CHARS: usize = 1_024;
}
