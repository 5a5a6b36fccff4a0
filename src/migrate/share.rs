//! Finds what node groups have in common, so that it is written once.

use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    /// Equal actions have the same index.
    Action(usize),
    Spec(usize),
}

#[derive(Default)]
pub struct Shared {
    pub defaults: Vec<Entry>,
    pub specs: Vec<Vec<Entry>>,
    /// What is left to each group.
    pub lists: Vec<Vec<Entry>>,
}

impl Shared {
    /// Each group gives the actions of each stage.
    pub fn among(mut groups: Vec<[Vec<Entry>; 2]>) -> Self {
        let mut shared = Self::default();
        if groups.len() > 1 {
            for stage in 0..2 {
                shared.defaults.extend(take_common_start(groups.iter_mut().map(|stages| &mut stages[stage]).collect()));
            }
        }
        shared.lists = groups.iter().map(|stages| stages.concat()).collect();
        while let Some(run) = best_run(&shared.lists) {
            for list in &mut shared.lists {
                if let Some(start) = list.windows(run.len()).position(|window| window == run) {
                    list.splice(start..start + run.len(), [Entry::Spec(shared.specs.len())]);
                }
            }
            shared.specs.push(run);
        }
        shared
    }
}

fn take_common_start(mut lists: Vec<&mut Vec<Entry>>) -> Vec<Entry> {
    let mut start = lists.first().map(|first| first.to_vec()).unwrap_or_default();
    for list in &lists {
        start.truncate(start.iter().zip(list.iter()).take_while(|(a, b)| a == b).count());
    }
    lists.iter_mut().for_each(|list| drop(list.drain(..start.len())));
    start
}

/// The run of two or more actions that a spec would save the most copies of.
fn best_run(lists: &[Vec<Entry>]) -> Option<Vec<Entry>> {
    let mut users = BTreeMap::<&[Entry], Vec<usize>>::new();
    for (index, list) in lists.iter().enumerate() {
        for actions in list.split(|entry| matches!(entry, Entry::Spec(_))) {
            for run in (2..=actions.len()).flat_map(|length| actions.windows(length)) {
                let users = users.entry(run).or_default();
                users.extend((users.last() != Some(&index)).then_some(index));
            }
        }
    }
    let savings = users.into_iter().map(|(run, users)| (run.len() * (users.len() - 1), run));
    savings.filter(|(saving, _)| *saving > 0).max().map(|(_, run)| run.to_vec())
}
