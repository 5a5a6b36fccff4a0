//! The steps that many questions share, so that a template full of hard ones still ends.

use std::cell::Cell;

/// The steps that each question may take without using the shared ones, so that hard questions cannot starve ordinary
/// ones.
const FREE_STEPS: usize = 4_000;
const SHARED_STEPS: usize = 2_500_000;

/// Counts the steps that all the questions of one solver share.
#[derive(Default)]
pub struct Budget {
    shared_steps_used: Cell<usize>,
}

/// Counts the steps of one question, and draws them from the budget when it is dropped.
pub struct Meter<'a> {
    budget: &'a Budget,
    steps: usize,
    limit: usize,
}

impl Budget {
    /// A meter for one question. Its limit is `most`, or less if the shared steps are running out.
    pub fn meter(&self, most: usize) -> Meter<'_> {
        Meter {
            budget: self,
            steps: 0,
            limit: most.min(FREE_STEPS + SHARED_STEPS.saturating_sub(self.shared_steps_used.get())),
        }
    }
}

impl Meter<'_> {
    pub fn add(&mut self, steps: usize) {
        self.steps += steps;
    }

    pub fn is_spent(&self) -> bool {
        self.steps > self.limit
    }

    pub fn limit(&self) -> usize {
        self.limit
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        self.budget
            .shared_steps_used
            .update(|shared_steps_used| shared_steps_used.saturating_add(self.steps.saturating_sub(FREE_STEPS)));
    }
}
