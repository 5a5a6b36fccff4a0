//! Answers questions about languages, each once and all from one budget.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;

use super::witness::witness;
use super::{Budget, Language, Pattern, Unanalysable};

/// Matches patterns and finds examples. It remembers each answer, and all its questions share one budget.
#[derive(Default)]
pub struct RegexSolver {
    pub budget: Budget,
    members: Memo<(Language, String), bool>,
    witnesses: Memo<(Vec<Language>, Language), Option<Vec<String>>>,
}

type Memo<Question, Answer> = RefCell<HashMap<Question, Result<Answer, Unanalysable>>>;

impl RegexSolver {
    /// Whether the whole value matches, as with Java's `Matcher.matches()`.
    pub fn matches(&self, pattern: &Pattern, value: &str) -> Result<bool, Unanalysable> {
        self.contains(&pattern.exact_language(value.is_ascii())?, value)
    }

    pub fn contains(&self, language: &Language, text: &str) -> Result<bool, Unanalysable> {
        memoised(&self.members, (language.clone(), text.into()), || language.contains_within(text, &self.budget))
    }

    /// One string from each part, such that `target` admits them joined. `None` is a proof that there are none.
    ///
    /// It is the shortest example in printable ASCII or, where there is no such example, the shortest of all.
    pub fn witness(&self, parts: &[Language], target: &Language) -> Result<Option<Vec<String>>, Unanalysable> {
        if matches!(parts, [only] if only.obviously_excludes(target)) {
            return Ok(None);
        }
        memoised(&self.witnesses, (parts.to_vec(), target.clone()), || witness(parts, target, &self.budget))
    }

    /// The shortest string that both admit.
    pub fn common(&self, first: &Language, second: &Language) -> Result<Option<String>, Unanalysable> {
        Ok(self.witness(std::slice::from_ref(first), second)?.map(|parts| parts.concat()))
    }
}

fn memoised<Q: Hash + Eq, A: Clone>(
    memo: &Memo<Q, A>,
    question: Q,
    answer: impl FnOnce() -> Result<A, Unanalysable>,
) -> Result<A, Unanalysable> {
    memo.borrow_mut().entry(question).or_insert_with(answer).clone()
}
