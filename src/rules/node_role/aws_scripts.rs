//! What the scripts that AWS maintains do with the node's role, once they run.

use super::policy::members;
use crate::model::{Action, Target};
use crate::template::{Condition, Resource, Scope};

pub const EFS_MOUNT: &str = "elasticfilesystem:ClientMount";
pub const EFS_WRITE: &str = "elasticfilesystem:ClientWrite";
pub const LOGS: &[&str] = &["logs:CreateLogGroup", "logs:CreateLogStream", "logs:PutLogEvents"];
const SECRET: &str = "secretsmanager:GetSecretValue";

/// Permissions that a script needs on something other than its own object.
pub struct Need {
    pub permissions: &'static [&'static str],
    /// What they are needed on, as in "the file system".
    pub target: &'static str,
    pub when: Condition,
}

pub fn need_of(action: &Action, scope: &Scope) -> Option<Need> {
    let Target::Aws { name, .. } = &action.script.target else { return None };
    let words = action.arguments.as_ref().map(|at| members(at, scope)).unwrap_or_default();
    let flag = |flag: &str| words.iter().position(|(_, word)| word.as_str() == Some(flag));
    match &**name {
        "mount-efs" | "configure-efs-homes" => {
            // The default options have `iam`. Without it, the node mounts as an anonymous client.
            let options = flag("--options").and_then(|index| scope.evaluate(&words.get(index + 1)?.1).known());
            let uses_role = options.is_none_or(|options| options.split(',').any(|option| option == "iam"));
            uses_role.then_some(Need {
                permissions: &[EFS_MOUNT, EFS_WRITE],
                target: "the file system",
                when: Condition::TRUE,
            })
        }
        "configure-ldaps" => {
            Some(Need { permissions: &[SECRET], target: "the secret", when: words[flag("--secret-arn")?].0.clone() })
        }
        "configure-cloudwatch-logs" => Some(Need { permissions: LOGS, target: "the log group", when: Condition::TRUE }),
        _ => None,
    }
}

impl Need {
    /// Whether a resource has a policy of its own that may grant this in place of the role's.
    pub fn may_be_granted_by(&self, resource: &Resource) -> bool {
        match resource.kind() {
            "AWS::EFS::FileSystem" => {
                self.permissions.contains(&EFS_MOUNT) && resource.property("FileSystemPolicy").is_some()
            }
            "AWS::SecretsManager::ResourcePolicy" => self.permissions.contains(&SECRET),
            _ => false,
        }
    }
}
