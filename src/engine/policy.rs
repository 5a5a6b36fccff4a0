//! The stage that holds an expansion against the policy.

use super::{Engine, Purpose};
use crate::model::Finding;
use crate::template::Node;
use crate::{policy, rules};

impl Engine {
    pub(super) async fn apply_policy(
        &self,
        context: &rules::RuleContext<'_>,
        output: &Node,
        purpose: Purpose,
    ) -> Vec<Finding> {
        if purpose == Purpose::TrySpec {
            return Vec::new();
        }
        let rules::RuleContext { scope, groups, pins, .. } = *context;
        self.policy.check(&policy::PolicyContext { scope, groups, pins, output, is_preview: !purpose.expands() }).await
    }
}
