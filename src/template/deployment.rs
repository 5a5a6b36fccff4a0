//! What is known about a deployment beyond its template.

use std::collections::BTreeMap;

use super::cursor::Cursor;
use super::parameter::Parameter;
use super::variable::Pseudo;

#[derive(Clone, Default)]
pub struct Deployment {
    /// Parameter values, a list's items joined by commas.
    pub parameters: BTreeMap<String, String>,
    pub region: Option<String>,
    pub account: Option<String>,
    /// The values came from CloudFormation, which may have looked Parameter Store names up.
    pub from_cloudformation: bool,
}

/// Stands for the value of a deployed stack's NoEcho parameter, which CloudFormation does not tell.
pub const MASKED: &str = "{{masked by CloudFormation}}";
/// That, and how a nested change set spells a value that does not exist yet.
const PLACEHOLDERS: [&str; 3] = [MASKED, "{{IntrinsicFunction:", "{{changeSet:"];

/// How a Region's name starts, its partition and its URL suffix. The last row fits every other Region.
const PARTITIONS: [(&str, &str, &str); 8] = [
    ("cn-", "aws-cn", "amazonaws.com.cn"),
    ("us-gov-", "aws-us-gov", "amazonaws.com"),
    ("eusc-", "aws-eusc", "amazonaws.eu"),
    ("us-iso-", "aws-iso", "c2s.ic.gov"),
    ("us-isob-", "aws-iso-b", "sc2s.sgov.gov"),
    ("eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"),
    ("us-isof-", "aws-iso-f", "csp.hci.ic.gov"),
    ("", "aws", "amazonaws.com"),
];

impl Deployment {
    /// The value that was given for a parameter, if it is a real one and may be looked at.
    pub fn given(&self, parameter: &Parameter) -> Option<&str> {
        let value = self.parameters.get(&*parameter.name)?;
        let is_placeholder = PLACEHOLDERS.iter().any(|placeholder| value.contains(placeholder));
        if parameter.is_secret() || is_placeholder { None } else { Some(value) }
    }

    /// A parameter's value: the one given, or else the one that the template's `Rules` demand, or else its default.
    /// The value of a NoEcho parameter, or of one in Parameter Store, counts as unknown.
    pub(super) fn value_of(&self, parameter: &Parameter, template: &Cursor) -> Option<String> {
        if parameter.is_secret() || parameter.is_stored() {
            return None;
        }
        if self.parameters.contains_key(&*parameter.name) {
            return self.given(parameter).map(String::from);
        }
        match demanded_by_rules(&parameter.name, template) {
            Some(demanded) if !matches!(parameter.breach(&demanded), Ok(Some(_))) => Some(demanded),
            _ => parameter.default().map(String::from),
        }
    }

    /// A pseudo parameter's value, if it is known.
    pub fn pseudo(&self, pseudo: Pseudo) -> Option<&str> {
        let partition = || {
            let region = self.region.as_deref()?;
            PARTITIONS.iter().find(|(start, ..)| region.starts_with(start))
        };
        match pseudo {
            Pseudo::Region => self.region.as_deref(),
            Pseudo::AccountId => self.account.as_deref(),
            Pseudo::Partition => Some(partition()?.1),
            Pseudo::UrlSuffix => Some(partition()?.2),
            Pseudo::NotificationArns | Pseudo::StackId | Pseudo::StackName => None,
        }
    }
}

/// The one value that a rule with no `RuleCondition` lets a parameter have.
fn demanded_by_rules(name: &str, template: &Cursor) -> Option<String> {
    for rule in template.get("Rules")?.children() {
        let (None, Some(assertions)) = (rule.get("RuleCondition"), rule.get("Assertions")) else { continue };
        for assertion in assertions.items() {
            let Some([left, right]) = assertion.dig(&["Assert", "Fn::Equals"]).and_then(|sides| sides.tuple()) else {
                continue;
            };
            for (reference, value) in [(&left, &right), (&right, &left)] {
                if reference.as_ref_name() == Some(name)
                    && let Some(value) = value.as_scalar()
                {
                    return Some(value.into());
                }
            }
        }
    }
    None
}
