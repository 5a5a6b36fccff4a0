//! What an item inherits from the conditions and the specs around it.

use std::rc::Rc;

use super::provider::OpenSource;
use super::rebind::Bindings;
use crate::model::{Gate, Name};
use crate::template::{Cursor, Site};

#[derive(Clone, Default)]
pub struct ItemContext {
    pub gate: Gate,
    /// The items that state options for it, outermost first. The last is its own.
    pub items: Vec<Cursor>,
    /// The uses of the enclosing specs, outermost first.
    pub via: Vec<Site>,
    pub specs: Vec<Spec>,
    pub bindings: Option<Rc<Bindings>>,
}

impl ItemContext {
    pub fn behind(&self, gate: Gate) -> Self {
        Self { gate, ..self.clone() }
    }

    /// The manifest that the innermost spec is in. There is none for a spec in the template's settings.
    pub fn manifest(&self) -> Option<&OpenSource> {
        self.specs.last()?.manifest.as_ref()
    }
}

/// A named list of actions.
#[derive(Clone)]
pub struct Spec {
    pub name: Name,
    pub list: Cursor,
    pub manifest: Option<OpenSource>,
}

impl Spec {
    pub fn is(&self, other: &Self) -> bool {
        let catalog = |spec: &Self| spec.manifest.as_ref().map(|manifest| Rc::as_ptr(&manifest.catalog));
        self.name == other.name && catalog(self) == catalog(other)
    }
}
