//! A node group that has a native block, and what is to become of it.

use super::block::Block;
use crate::native::PROPERTY;
use crate::shorthand::is_shorthand;
use crate::template::Resource;

const CONDITIONAL_PROPERTIES: &str =
    "`Fn::If` chooses the whole of `Properties`; move it inside `Properties`, then run this again";

pub struct NativeGroup {
    /// As it is written, so a loop's body is one group.
    pub resource: Resource,
    pub plan: Plan,
}

/// The forms to try for a group, starting with the shortest.
pub enum Plan {
    /// Shorthand that names scripts where it can.
    ByName(Block),
    /// Shorthand that gives each script's location.
    ByLocation(Block),
    Keep {
        reason: String,
    },
}

impl NativeGroup {
    /// `None` if the node group has no native block. `obstacle` is a reason to keep it as it is.
    pub fn read(resource: Resource, obstacle: Option<String>) -> Option<Self> {
        let at = resource.property(PROPERTY)?;
        if !at.leaves().iter().any(|value| value.as_map().is_some() && !value.is_no_value()) {
            return None;
        }
        let plan = if let Some(reason) = obstacle {
            Plan::Keep { reason }
        } else if resource.has_conditional_properties() {
            Plan::Keep { reason: CONDITIONAL_PROPERTIES.into() }
        } else if is_shorthand(&at) {
            Plan::Keep { reason: "another branch of its `Fn::If` is shorthand already".into() }
        } else {
            match Block::read(&at) {
                Ok(block) => Plan::ByName(block),
                Err(reason) => Plan::Keep { reason },
            }
        };
        Some(Self { resource, plan })
    }

    /// The block to shorten, unless the group is kept.
    pub fn block(&self) -> Option<&Block> {
        match &self.plan {
            Plan::ByName(block) | Plan::ByLocation(block) => Some(block),
            Plan::Keep { .. } => None,
        }
    }

    pub fn uses_names(&self) -> bool {
        matches!(self.plan, Plan::ByName(_))
    }

    /// Moves on to the next form, because of what is wrong with the present one.
    pub fn fall_back(&mut self, reason: &str) {
        match &self.plan {
            Plan::ByName(block) => self.plan = Plan::ByLocation(block.clone()),
            Plan::ByLocation(_) => self.plan = Plan::Keep { reason: reason.into() },
            Plan::Keep { .. } => {}
        }
    }
}
