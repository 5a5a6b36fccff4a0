//! The values of an expression that can be checked without a proof.

use crate::model::Action;
use crate::password::hide_passwords;
use crate::template::{Answer, Cursor, Scope, Undecided};

/// A string that an action can be given.
pub struct KnownValue {
    pub at: Cursor,
    pub text: String,
    /// Why it is not certain that any deployment gives it.
    pub doubt: Option<Undecided>,
}

/// Each literal that an action can be given, and the value in this deployment if the action may run in it.
pub fn known_values(at: &Cursor, action: &Action, scope: &Scope) -> Vec<KnownValue> {
    if let Some(literal) = at.as_scalar()
        && !literal.contains("{{resolve:")
    {
        return vec![KnownValue { at: at.clone(), text: literal.into(), doubt: None }];
    }
    let mut values = Vec::new();
    for (case, text) in scope.evaluate(at).texts() {
        let Some(known) = text.known() else { continue };
        let when = action.when.and(&case.when);
        if text.as_literal().is_none() && when.known() == Some(false) {
            continue;
        }
        let doubt = match scope.can_hold(&when) {
            Answer::Yes => None,
            Answer::No => continue,
            Answer::Unknown(reason) => Some(reason),
        };
        values.push(KnownValue { at: case.at.clone(), text: known, doubt });
    }
    values
}

/// Enough of a value to recognise it in a message.
pub fn shown(value: &str) -> String {
    const LONGEST: usize = 70;
    let value = hide_passwords(value);
    match value.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &value[..end]),
        None => value,
    }
}
