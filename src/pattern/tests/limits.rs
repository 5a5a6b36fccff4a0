//! Hostile input gets an answer or a named limit, on a test thread's small stack.

use super::{language, pattern, witness};
use crate::pattern::{AnalysisLimit, Language, MAX_DEPTH, RegexSolver};

const MIB: usize = 1024 * 1024;

#[test]
fn huge_counts_are_not_unrolled() {
    assert_eq!(pattern("a{1000}{1000}").matches(&"a".repeat(1_000)), Ok(true));
    let huge = [language("((a{1000}){1000}){2000000000}")];
    assert_eq!(huge[0].contains("aaa"), Ok(false));
    assert_eq!(witness(&huge, &Language::length(0, Some(256))), Ok(None));
    assert_eq!(witness(&huge, &Language::any()), Err(AnalysisLimit::States.into()));
    assert_eq!(pattern("((a?){2000000000}){2000000000}").matches("aaa"), Ok(true));
}

#[test]
fn an_exponential_automaton_is_answered_or_unchecked() {
    let hard = [language("(a|b)*a(a|b){200}")];
    assert_eq!(hard[0].contains(&"ab".repeat(300)), Ok(false));
    assert_eq!(witness(&hard, &Language::any()), Ok(Some(vec!["a".repeat(201)])));
    assert!(witness(&hard, &Language::dot_dot_segment()).is_err());
}

#[test]
fn a_large_state_runs_out_of_effort() {
    let product: String = (1..40).map(|gap| format!("(?=.{{{gap}}}a|.{{{gap}}}b)")).collect();
    assert_eq!(pattern(&format!("{product}.*")).matches(&"a".repeat(50)), Err(AnalysisLimit::Effort.into()));
}

#[test]
fn hard_questions_share_a_budget_and_leave_ordinary_ones_their_answer() {
    let solver = RegexSolver::default();
    let ask = |text: &str| solver.common(&language(text), &Language::dot_dot_segment());
    let answers: Vec<_> = (100..300).map(|count| ask(&format!("(a|b)*a(a|b){{{count}}}"))).collect();
    assert_eq!(answers.last(), Some(&Err(AnalysisLimit::Budget.into())));
    assert_eq!(ask("[a-z./]+"), Ok(Some("..".into())));
}

#[test]
fn nesting_is_limited() {
    let nest = |open: &str, close: &str, depth| pattern(&(open.repeat(depth) + "a" + &close.repeat(depth)));
    assert_eq!(nest("(b|c?", ")+d?", MAX_DEPTH).matches("a"), Ok(true));
    assert_eq!(nest("(?!c?(?=", ")a|b)a?", MAX_DEPTH / 2).matches(""), Ok(true));
    for (open, close) in [("(", ")"), ("[", "]")] {
        assert_eq!(nest(open, close, 10_000).matches("a"), Err(AnalysisLimit::Depth.into()));
    }
    assert_eq!(pattern(&format!("[{}a]", "a&&".repeat(10_000))).matches("a"), Err(AnalysisLimit::Depth.into()));
}

#[test]
fn long_text_is_answered_or_unchecked() {
    let text = "a".repeat(4 * MIB);
    assert_eq!(pattern(&text).matches("a"), Err(AnalysisLimit::Length.into()));
    assert_eq!(pattern("(a+)+b").matches(&text), Ok(false));
    assert_eq!(pattern(&"a?".repeat(10_000)).matches("a"), Ok(true));
}

#[test]
fn combinations_are_limited() {
    let word = |index: usize| Language::literal(&index.to_string());
    let wide = (0..500).map(word).reduce(|all, next| all.or(&next)).unwrap();
    assert_eq!(wide.contains("499"), Ok(true));
    let deep = (0..20_000).fold(word(0), |all, index| all.or(&word(index)).complement());
    assert_eq!(deep.contains("1"), Err(AnalysisLimit::Depth.into()));
    let doubled = (0..80).fold(word(0), |all, _| all.and(&all));
    assert_eq!(doubled.contains("0"), Err(AnalysisLimit::States.into()));
}
