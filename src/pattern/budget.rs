//! The steps that many questions share, so that a template full of hard ones still ends.

use std::cell::Cell;

/// Steps that each question has to itself. Hard questions then cannot starve ordinary ones.
const OWN: usize = 4_000;
const SHARED: usize = 2_500_000;

#[derive(Default)]
pub struct Budget {
    drawn: Cell<usize>,
}

/// Counts the steps of one question, and draws them from the budget when it is dropped.
pub struct Meter<'a> {
    budget: &'a Budget,
    steps: usize,
    limit: usize,
}

impl Budget {
    pub fn meter(&self, most: usize) -> Meter<'_> {
        Meter { budget: self, steps: 0, limit: most.min(OWN + SHARED.saturating_sub(self.drawn.get())) }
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
        self.budget.drawn.update(|drawn| drawn.saturating_add(self.steps.saturating_sub(OWN)));
    }
}
