//! Counts output and work while expanding, so that specs which fan out are refused before they fill memory.

use crate::limits;

/// No action is written in fewer bytes.
pub const LEAST_ACTION_BYTES: usize = 56;
/// The work of visiting an item, and of keeping a finding. Copying a value costs one for each node.
pub const VISIT: usize = 32;
pub const FINDING: usize = 512;
const WORK: usize = 4 * limits::OUTPUT_BYTES;

#[derive(Default)]
pub struct Budget {
    /// Never more than the output will have.
    bytes: usize,
    work: usize,
}

impl Budget {
    pub fn write(&mut self, bytes: usize) {
        self.bytes = self.bytes.saturating_add(bytes);
    }

    pub fn work(&mut self, units: usize) {
        self.work = self.work.saturating_add(units);
    }

    pub fn is_spent(&self) -> bool {
        self.bytes > limits::OUTPUT_BYTES || self.work > WORK
    }
}
