//! The stage that holds an expansion against the policy.

use super::{Engine, Purpose};
use crate::model::Finding;
use crate::template::Node;
use crate::{policy, rules};

impl Engine {
    pub(super) async fn apply_policy(
        &self,
        subject: &rules::Subject<'_>,
        output: &Node,
        purpose: Purpose,
    ) -> Vec<Finding> {
        if purpose == Purpose::TrySpec {
            return Vec::new();
        }
        let rules::Subject { scope, groups, pins, .. } = *subject;
        self.policy.check(&policy::Subject { scope, groups, pins, output, is_preview: !purpose.expands() }).await
    }
}
