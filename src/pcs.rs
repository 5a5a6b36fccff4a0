//! Reads the node groups that really run, through the PCS API.

use std::error::Error;

use aws_config::SdkConfig;
use aws_sdk_pcs::Client;
use aws_sdk_pcs::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_pcs::types::{ComputeNodeGroup, ComputeNodeGroupSummary};
use futures::{StreamExt, stream};
use indexmap::IndexSet;
use tracing::debug;

use crate::model::{Family, Finding, Keyword, OnError, Rule, Severity, Unchecked};
use crate::problem::Problem;
use crate::store::root_cause;
use crate::template::Span;

/// More requests at once would only be throttled.
const AT_ONCE: usize = 8;
const PERMISSIONS: &str = "allow pcs:ListClusters, pcs:ListComputeNodeGroups and pcs:GetComputeNodeGroup";

/// The node groups of one Region.
#[derive(Default)]
pub struct Fleet {
    pub region: String,
    pub clusters: usize,
    /// In the order of their clusters' names, and then of their own.
    pub groups: Vec<DeployedGroup>,
    /// One for each cluster or group that could not be read.
    pub findings: Vec<Finding>,
}

pub struct DeployedGroup {
    pub cluster: String,
    pub name: String,
    /// In the order that they run.
    pub actions: Vec<DeployedAction>,
}

pub struct DeployedAction {
    pub name: String,
    pub location: String,
    pub version_id: Option<String>,
    pub checksum: Option<String>,
    pub on_error: Option<OnError>,
}

struct Cluster {
    name: String,
    /// Its name or its id.
    identifier: String,
}

/// Reads the clusters with these names or ids, or else all. It fails only if the clusters cannot be listed.
pub async fn read(config: &SdkConfig, named: &[String]) -> Result<Fleet, Problem> {
    let client = Client::new(config);
    let region = config.region().map(ToString::to_string).unwrap_or_default();
    let clusters = if named.is_empty() {
        list_clusters(&client, &region).await?
    } else {
        let distinct = IndexSet::<_>::from_iter(named).into_iter();
        distinct.map(|name| Cluster { name: name.clone(), identifier: name.clone() }).collect()
    };
    let mut fleet = Fleet { region, clusters: clusters.len(), ..Fleet::default() };

    let listings = stream::iter(&clusters).map(|cluster| list_groups(&client, cluster, &fleet.region));
    let listings: Vec<_> = listings.buffered(AT_ONCE).collect().await;
    let mut listed = Vec::new();
    for (cluster, (groups, failure)) in clusters.iter().zip(listings) {
        listed.extend(groups.into_iter().map(|group| (cluster, group)));
        fleet.findings.extend(failure);
    }
    let reads = stream::iter(&listed).map(|(cluster, group)| read_group(&client, cluster, group, &fleet.region));
    for result in reads.buffer_unordered(AT_ONCE).collect::<Vec<_>>().await {
        match result {
            Ok(group) => fleet.groups.push(group),
            Err(finding) => fleet.findings.push(*finding),
        }
    }
    fleet.groups.sort_by(|a, b| (&a.cluster, &a.name).cmp(&(&b.cluster, &b.name)));
    Ok(fleet)
}

async fn list_clusters(client: &Client, region: &str) -> Result<Vec<Cluster>, Problem> {
    debug!("listing the clusters in {region}");
    let listed = client.list_clusters().into_paginator().items().send().try_collect().await.map_err(|error| {
        let Problem { cause, remedy } = explain(&error, region);
        Problem::new(format!("the clusters cannot be listed: {cause}"), remedy)
    })?;
    Ok(listed.into_iter().map(|cluster| Cluster { name: cluster.name, identifier: cluster.id }).collect())
}

/// A cluster's groups as far as they can be listed, and a finding if that is not to the end.
async fn list_groups(
    client: &Client,
    cluster: &Cluster,
    region: &str,
) -> (Vec<ComputeNodeGroupSummary>, Option<Finding>) {
    debug!("listing the node groups of {}", cluster.name);
    let request = client.list_compute_node_groups().cluster_identifier(&cluster.identifier);
    let (mut items, mut groups) = (request.into_paginator().items().send(), Vec::new());
    while let Some(item) = items.next().await {
        match item {
            Ok(group) => groups.push(group),
            Err(error) => {
                let what = format!("the node groups of the cluster `{}`", cluster.name);
                return (groups, Some(unread(&cluster.name, what, explain(&error, region)).outage()));
            }
        }
    }
    (groups, None)
}

async fn read_group(
    client: &Client,
    cluster: &Cluster,
    listed: &ComputeNodeGroupSummary,
    region: &str,
) -> Result<DeployedGroup, Box<Finding>> {
    let path = format!("{}/{}", cluster.name, listed.name);
    debug!("reading the node group {path}");
    let request = client.get_compute_node_group().cluster_identifier(&cluster.identifier);
    let failed = |problem| unread(&path, format!("the node group `{path}`"), problem).in_group(&path.as_str().into());
    let finding = match request.compute_node_group_identifier(&listed.id).send().await {
        Ok(answer) => match answer.compute_node_group {
            Some(group) => {
                return Ok(DeployedGroup {
                    cluster: cluster.name.clone(),
                    name: listed.name.clone(),
                    actions: actions_of(&group),
                });
            }
            None => failed(Problem::new("PCS answered with no node group", "run this again")).outage(),
        },
        Err(error) if error.code() == Some("ResourceNotFoundException") => {
            failed(Problem::new("it has been deleted since it was listed", "run this again"))
                .severity(Severity::Warning)
        }
        Err(error) => failed(explain(&error, region)).outage(),
    };
    Err(finding.into())
}

fn actions_of(group: &ComputeNodeGroup) -> Vec<DeployedAction> {
    let Some(stages) = group.node_lifecycle_actions().and_then(|actions| actions.stages()) else { return Vec::new() };
    let mut actions = Vec::new();
    for script in stages.node_bootstrapped().iter().chain(stages.node_ready()) {
        let source = script.script_source();
        actions.push(DeployedAction {
            name: script.name.clone(),
            location: source.map(|source| source.script_location.clone()).unwrap_or_default(),
            version_id: source.and_then(|source| source.s3_version_id.clone()),
            checksum: source.and_then(|source| source.checksum.clone()),
            on_error: OnError::from_word(script.on_error.as_str()),
        });
    }
    actions
}

fn unread(place: &str, what: String, Problem { cause, remedy }: Problem) -> Finding {
    let finding =
        Finding::new(Rule::UnreadableObject, Span::whole(place), format!("{what} could not be read: {cause}"), remedy);
    finding.not_checked(Unchecked::new(what, "PCS did not give it", &[Family::Bucket]))
}

/// What a failed request means. The SDK has made its retries by now.
fn explain<E: ProvideErrorMetadata + Error + 'static>(error: &SdkError<E>, region: &str) -> Problem {
    // The SDK reports an answer that it cannot parse as an error of the service, with the status 200.
    let Some(answer) = error.raw_response().filter(|answer| !answer.status().is_success()) else {
        let cause = format!("PCS in {region} gave no usable answer ({})", root_cause(error));
        return Problem::new(cause, "check the network, that PCS is offered in the Region, and AWS_ENDPOINT_URL");
    };
    let (status, code) = (answer.status().as_u16(), error.code().unwrap_or("no error code"));
    let remedy = match (status, code) {
        (_, "UnrecognizedClientException" | "InvalidSignatureException" | "ExpiredTokenException") => {
            "sign in again, or check AWS_PROFILE and this machine's clock"
        }
        (403, _) | (_, "AccessDeniedException") => PERMISSIONS,
        (_, "ResourceNotFoundException" | "ValidationException") => {
            "check the cluster's name and the account, or pass --region"
        }
        _ => "try again later, or raise AWS_MAX_ATTEMPTS",
    };
    let message = error.message().map(|message| format!(": {message}")).unwrap_or_default();
    Problem::new(format!("PCS in {region} answered {status} ({code}{message})"), remedy)
}
