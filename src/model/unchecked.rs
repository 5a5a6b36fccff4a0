//! Something that a run could not check, which its summary names so that a pass never stands for "did not look".

use std::fmt::Display;

use super::rule::Family;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unchecked {
    /// A noun phrase, such as "the arguments of `mount`".
    pub what: String,
    /// A clause. The text summary lists together the items that have the same one.
    pub why: String,
    /// The families of rules that might have found something there. An `Ignore` of one of them is not called unused.
    pub hides: &'static [Family],
}

impl Unchecked {
    pub fn new(what: impl Display, why: impl Display, hides: &'static [Family]) -> Self {
        Self { what: what.to_string(), why: why.to_string(), hides }
    }
}
