//! The request that CloudFormation sends to a macro.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::expand::TRANSFORM;
use crate::template::{Deployment, Node, Parameter, Scope};

/// A macro's event. The macro keeps the fragment as raw JSON, so that its numbers are returned exactly as they came.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request<Fragment> {
    pub region: Option<String>,
    pub account_id: Option<String>,
    pub request_id: Option<String>,
    pub transform_id: Option<String>,
    pub params: Option<BTreeMap<String, Value>>,
    pub template_parameter_values: Option<BTreeMap<String, Value>>,
    pub fragment: Fragment,
}

impl Request<&RawValue> {
    pub fn deployment(&self) -> Deployment {
        let values = self.template_parameter_values.iter().flatten();
        Deployment {
            parameters: values.filter_map(|(name, value)| Some((name.clone(), value_text(value)?))).collect(),
            region: self.region.clone(),
            account: self.account_id.clone(),
            from_cloudformation: true,
        }
    }
}

/// A parameter's value as text. A list arrives as an array, and a number may arrive as a JSON number.
fn value_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Array(items) => Some(items.iter().map(value_text).collect::<Option<Vec<_>>>()?.join(",")),
        Value::Null | Value::Object(_) => None,
    }
}

impl Request<Node> {
    /// What CloudFormation would send for this deployment. A NoEcho value, or one that is not known, is left out.
    pub fn sample(scope: &Scope) -> Self {
        const ACCOUNT: &str = "111122223333";
        let mut fragment = scope.template().node.clone();
        fragment.remove("Transform");
        let value = |parameter: &Parameter| {
            let stored = || {
                scope
                    .deployment()
                    .given(parameter)
                    .filter(|_| parameter.is_stored())
                    .map(|value| parameter.split(value))
            };
            let items = scope.value_of(parameter).or_else(stored)?;
            Some(if parameter.is_list() { items.into() } else { items.concat().into() })
        };
        let values = scope.parameters().filter_map(|parameter| Some((parameter.name.to_string(), value(parameter)?)));
        Self {
            region: Some(scope.deployment().region.clone().unwrap_or_else(|| "us-east-1".into())),
            account_id: Some(ACCOUNT.into()),
            request_id: Some("00000000-0000-0000-0000-000000000000".into()),
            transform_id: Some(format!("{ACCOUNT}::{TRANSFORM}")),
            params: Some(BTreeMap::new()),
            template_parameter_values: Some(values.collect()),
            fragment,
        }
    }
}
