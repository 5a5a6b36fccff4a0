//! What a proof is about.

use crate::pattern::Language;
use crate::template::{Condition, Scope, Text};

/// Can `text` be one of the `bad` strings in a deployment where `when` holds?
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub scope: &'a Scope,
    pub when: &'a Condition,
    pub text: &'a Text,
    pub bad: &'a Language,
}
