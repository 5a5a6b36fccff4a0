//! What the scripts that AWS maintains do with the node's role, once they run.

use super::policy::members;
use crate::model::{Action, Gate, Target};
use crate::template::{Condition, Cursor, Resource, Scope};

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
            let when = action.arguments.as_ref().map_or(Condition::TRUE, |at| without_iam(at, scope).negated());
            (!when.is_false()).then_some(Need { permissions: &[EFS_MOUNT, EFS_WRITE], target: "the file system", when })
        }
        "configure-ldaps" => {
            Some(Need { permissions: &[SECRET], target: "the secret", when: words[flag("--secret-arn")?].0.clone() })
        }
        "configure-cloudwatch-logs" => Some(Need { permissions: LOGS, target: "the log group", when: Condition::TRUE }),
        _ => None,
    }
}

/// When `--options` certainly leaves out `iam`, which the default has. The node then mounts as an anonymous client.
fn without_iam(arguments: &Cursor, scope: &Scope) -> Condition {
    let lacks_iam = |options: &str| options.split(',').all(|option| option != "iam");
    let mut ways = Vec::new();
    for (gate, list) in Gate::default().values(arguments) {
        for pair in list.items().windows(2) {
            let flags = gate.values(&pair[0]).into_iter().filter(|(_, word)| word.as_str() == Some("--options"));
            for (gate, _) in flags {
                for (case, text) in scope.evaluate(&pair[1]).texts() {
                    if text.known().is_some_and(|options| lacks_iam(&options)) {
                        ways.push(gate.formula(scope).and(&case.when));
                    }
                }
            }
        }
    }
    Condition::any(ways)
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
