//! What unrolling makes of a template's loops.

use std::rc::Rc;

use indexmap::IndexMap;

use super::cursor::{Cursor, Site};
use super::iteration::Iteration;
use super::value::Cases;

/// What the variable of each loop that is not unrolled can be, outermost first.
pub(super) type Locals = Vec<(Rc<str>, Cases)>;

/// The sections of a template that can have loops, with those loops unrolled.
#[derive(Default)]
pub(super) struct Unrolled {
    pub conditions: IndexMap<Rc<str>, Definition>,
    pub resources: Vec<Definition>,
    pub outputs: Vec<Definition>,
    pub open_loops: Vec<OpenLoop>,
}

/// A condition, a resource or an output.
#[derive(Clone)]
pub(super) struct Definition {
    pub name: Rc<str>,
    /// Its path is that of the text which it was made from.
    pub at: Cursor,
    pub site: Site,
    pub iteration: Iteration,
    /// The variables of the enclosing loops that were not unrolled.
    pub locals: Locals,
    /// Whether it is in a loop or has a loop in it.
    pub has_loop: bool,
}

/// A loop that could not be unrolled. Its body stands once, with a variable for the item.
#[derive(Clone)]
pub struct OpenLoop {
    pub name: Rc<str>,
    pub why: &'static str,
}
