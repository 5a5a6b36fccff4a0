//! The values of an expression that can be judged without a proof.

use crate::model::Action;
use crate::template::{Answer, Cursor, Scope};

/// Each literal that an action can be given, and the value in this deployment if the action may run in it.
pub fn values(at: &Cursor, action: &Action, scope: &Scope) -> Vec<(Cursor, String)> {
    if let Some(literal) = at.as_scalar().filter(|text| !text.contains("{{resolve:")) {
        return vec![(at.clone(), literal.into())];
    }
    let cases = scope.evaluate(at);
    let settled = cases.texts().filter_map(|(case, text)| {
        let when = action.when.and(&case.when);
        let value = match text.as_literal() {
            Some(literal) if !matches!(scope.can_hold(&when), Answer::No) => literal.into(),
            _ => text.known().filter(|_| when.known() != Some(false))?,
        };
        Some((case.at.clone(), value))
    });
    settled.collect()
}

/// Enough of a value to recognise it in a message.
pub fn shown(value: &str) -> String {
    const LONGEST: usize = 70;
    match value.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &value[..end]),
        None => value.into(),
    }
}
