//! Reads a deployed stack, and those below it, from CloudFormation. Only the command line uses this.

mod error;

use std::collections::BTreeMap;

use aws_sdk_cloudformation::Client;
use aws_sdk_cloudformation::types::{ResourceStatus, Stack, TemplateStage};
use tracing::debug;

use crate::problem::Problem;
use crate::template::{Document, NESTED_STACK};
use crate::{limits, store};

/// What CloudFormation gives in place of a NoEcho value.
const MASK: &str = "****";

pub struct DeployedStack {
    pub name: String,
    pub id: String,
    pub region: String,
    pub account: Option<String>,
    pub is_nested: bool,
    /// As its transforms left it.
    pub template: Document,
    pub parameters: BTreeMap<String, DeployedParameter>,
    /// By logical id, as are the children.
    pub resources: BTreeMap<String, DeployedResource>,
    pub children: BTreeMap<String, DeployedStack>,
}

pub struct DeployedParameter {
    /// `None` if it is masked.
    pub value: Option<String>,
    /// What Parameter Store held when the stack last read it.
    pub resolved: Option<String>,
}

pub struct DeployedResource {
    pub kind: String,
    pub physical_id: Option<String>,
}

struct Reader {
    client: Client,
    region: String,
    stacks_read: usize,
}

/// Reads the stack with this name or ARN. `region` beats the usual AWS settings, and an ARN's own Region beats both.
pub async fn read(name: &str, region: Option<&str>) -> Result<DeployedStack, Problem> {
    let mut reader = Reader::connect(arn_field(name, 3).or(region)).await?;
    let before = reader.describe(name).await?;
    let stack = reader.read_tree(&before).await?;
    let after = reader.describe(&stack.id).await?;
    if after.last_updated_time() != before.last_updated_time() {
        return Err(Problem::new(format!("the stack `{name}` was updated while it was being read"), "run this again"));
    }
    Ok(stack)
}

/// One of the fields that colons separate in an ARN.
fn arn_field(text: &str, index: usize) -> Option<&str> {
    text.split(':').nth(index).filter(|field| text.starts_with("arn:") && !field.is_empty())
}

impl Reader {
    async fn connect(region: Option<&str>) -> Result<Self, Problem> {
        let config = store::regional_sdk_config("CloudFormation", region).await?;
        let region = config.region().map(ToString::to_string).unwrap_or_default();
        Ok(Self { client: Client::new(&config), region, stacks_read: 0 })
    }

    /// Describes a stack, which must be at rest.
    async fn describe(&self, name: &str) -> Result<Stack, Problem> {
        debug!("describing the stack {name}");
        let pages = self.client.describe_stacks().stack_name(name).into_paginator().items().send();
        let stacks =
            pages.try_collect().await.map_err(|it| error::of_request(&it, "DescribeStacks", name, &self.region))?;
        let stack = stacks.into_iter().next().ok_or_else(|| error::missing(name, &self.region))?;
        let status = stack.stack_status().map_or("unknown", |status| status.as_str());
        match error::of_status(stack.stack_name().unwrap_or(name), status) {
            Some(problem) => Err(problem),
            None => Ok(stack),
        }
    }

    async fn read_tree(&mut self, stack: &Stack) -> Result<DeployedStack, Problem> {
        let (name, id) = (stack.stack_name().unwrap_or_default(), stack.stack_id().unwrap_or_default());
        if self.stacks_read > limits::NESTED_STACKS {
            let cause = format!("there are more than {} nested stacks", limits::NESTED_STACKS);
            return Err(Problem::new(cause, "compare each child of the outermost stack by itself"));
        }
        self.stacks_read += 1;
        let (template, resources) = (self.template(name, id).await?, self.resources(name, id).await?);
        let mut children = BTreeMap::new();
        for (logical_id, resource) in &resources {
            if let (NESTED_STACK, Some(child)) = (resource.kind.as_str(), &resource.physical_id) {
                let child = self.describe(child).await?;
                children.insert(logical_id.clone(), Box::pin(self.read_tree(&child)).await?);
            }
        }
        let mut parameters = BTreeMap::new();
        for parameter in stack.parameters() {
            let unmasked = |value: Option<&str>| value.filter(|value| *value != MASK).map(String::from);
            let value = unmasked(parameter.parameter_value().or(Some("")));
            let resolved = unmasked(parameter.resolved_value());
            parameters
                .insert(parameter.parameter_key().unwrap_or_default().into(), DeployedParameter { value, resolved });
        }
        let (region, account) = (self.region.clone(), arn_field(id, 4).map(String::from));
        Ok(DeployedStack {
            name: name.into(),
            id: id.into(),
            region,
            account,
            is_nested: stack.parent_id().is_some(),
            template,
            parameters,
            resources,
            children,
        })
    }

    async fn template(&self, name: &str, id: &str) -> Result<Document, Problem> {
        debug!("reading the processed template of {name}");
        let request = self.client.get_template().stack_name(id).template_stage(TemplateStage::Processed);
        let answer = request.send().await.map_err(|it| error::of_request(&it, "GetTemplate", name, &self.region))?;
        let bytes = answer.template_body().unwrap_or_default().as_bytes();
        let unreadable = |cause: &str| {
            Problem::new(format!("the template of the stack `{name}` cannot be read: {cause}"), "please report this")
        };
        let document = Document::read(name, bytes, limits::TEMPLATE_BYTES).map_err(|it| unreadable(&it.message))?;
        if document.root.get("Resources").is_none() {
            return Err(unreadable("it has no `Resources`"));
        }
        Ok(document)
    }

    async fn resources(&self, name: &str, id: &str) -> Result<BTreeMap<String, DeployedResource>, Problem> {
        debug!("listing the resources of {name}");
        let pages = self.client.list_stack_resources().stack_name(id).into_paginator().items().send();
        let summaries =
            pages.try_collect().await.map_err(|it| error::of_request(&it, "ListStackResources", name, &self.region))?;
        let mut resources = BTreeMap::new();
        for summary in summaries.iter().filter(|it| it.resource_status() != Some(&ResourceStatus::DeleteComplete)) {
            let resource = DeployedResource {
                kind: summary.resource_type().unwrap_or_default().into(),
                physical_id: summary.physical_resource_id().map(String::from),
            };
            resources.insert(summary.logical_resource_id().unwrap_or_default().into(), resource);
        }
        Ok(resources)
    }
}
