//! What unrolling makes of a template's loops.

use std::rc::Rc;

use indexmap::IndexMap;

use super::cursor::{Cursor, Site};
use super::iteration::Iteration;
use super::parameter::Parameter;
use super::value::Cases;

/// The variables of the enclosing loops that are left in a definition.
#[derive(Clone, Default)]
pub(super) struct Locals {
    /// What each can be, outermost first.
    pub bindings: Vec<(Rc<str>, Cases)>,
    /// Whether one of the loops is not unrolled.
    pub in_open_loop: bool,
    /// The round of those that are.
    pub iteration: Iteration,
}

/// The sections of a template that can have loops, with those loops unrolled.
#[derive(Default)]
pub(super) struct Unrolled {
    pub conditions: IndexMap<Rc<str>, Definition>,
    pub resources: Vec<Definition>,
    pub outputs: Vec<Definition>,
    pub open_loops: Vec<OpenLoop>,
    /// Each loop whose items a parameter decides, with that parameter.
    pub loop_parameters: Vec<(Rc<str>, Rc<Parameter>)>,
}

/// A condition, a resource or an output.
#[derive(Clone)]
pub(super) struct Definition {
    pub name: Rc<str>,
    /// Its path is that of the text which it was made from.
    pub at: Cursor,
    pub site: Site,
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
