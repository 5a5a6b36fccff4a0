//! What a plan does to one object.

use super::bundle::{BundleObject, Phase};
use super::remote::ObjectState;
use crate::store::Precondition;

#[derive(PartialEq, Eq)]
pub enum Change {
    Create,
    Replace(Precondition),
    /// Removes these delete markers, which brings the object back with its version id.
    Restore(Vec<String>),
    Delete,
}

pub struct Step {
    pub object: BundleObject,
    /// `None` if the destination already has these bytes.
    pub change: Option<Change>,
    /// The object is not written, but its ACL is set so that anyone can read it.
    pub makes_public: bool,
}

impl Step {
    /// The step that takes a key from its `current` state to holding `object`.
    pub(super) fn new(object: BundleObject, current: &ObjectState) -> Self {
        let has_same_bytes = current.found().is_some_and(|found| found.digest == object.digest);
        let is_write_once = matches!(object.phase, Phase::Content | Phase::Release);
        let change = match current {
            ObjectState::Deleted { markers, .. } if has_same_bytes && is_write_once => {
                Some(Change::Restore(markers.clone()))
            }
            ObjectState::Present { .. } if has_same_bytes => None,
            ObjectState::Present { .. } | ObjectState::Unreadable => Some(Change::Replace(current.precondition())),
            ObjectState::Deleted { .. } | ObjectState::Absent => Some(Change::Create),
        };
        Self { object, change, makes_public: false }
    }

    /// Whether it uploads bytes.
    pub fn writes(&self) -> bool {
        matches!(self.change, Some(Change::Create | Change::Replace(_)))
    }

    pub fn changes_anything(&self) -> bool {
        self.change.is_some() || self.makes_public
    }
}
