//! A loopback server that stands for the PCS API, which no emulator has. It gives two items a page.

use std::sync::{Arc, Mutex};

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::stub::{Answer, Request, Stub};

const PAGE: usize = 2;

#[derive(Clone)]
struct Group {
    cluster: String,
    name: String,
    /// Its `NodeLifecycleActions`, as a template has them.
    block: Value,
}

pub struct Pcs {
    pub stub: Stub,
    groups: Arc<Mutex<Vec<Group>>>,
}

impl Pcs {
    pub fn start() -> Self {
        let pcs = Self { stub: Stub::in_memory(), groups: Arc::default() };
        let groups = pcs.groups.clone();
        pcs.stub.script(move |request| Some(answer(request, &groups.lock().unwrap())));
        pcs
    }

    /// Creates or updates a group, given its actions as an expansion has them.
    pub fn deploy(&self, cluster: &str, name: &str, actions: &[Value]) {
        let block = if actions.is_empty() { Value::Null } else { json!({"Stages": {"NodeBootstrapped": actions}}) };
        self.deploy_block(cluster, name, block);
    }

    pub fn deploy_block(&self, cluster: &str, name: &str, block: Value) {
        let mut groups = self.groups.lock().unwrap();
        groups.retain(|group| (&*group.cluster, &*group.name) != (cluster, name));
        groups.push(Group { cluster: cluster.into(), name: name.into(), block });
    }
}

/// The operation that a request names, such as `ListClusters`.
pub fn operation(request: &Request) -> &str {
    request.header("x-amz-target").unwrap().rsplit('.').next().unwrap()
}

pub fn error(status: u16, code: &str) -> Answer {
    Answer::json(status, &json!({"__type": code, "message": "the reason"}))
}

fn id(name: &str) -> String {
    format!("pcs_{name}")
}

fn summary(name: &str) -> Value {
    let arn = format!("arn:aws:pcs:us-east-1:111122223333:cluster/{}", id(name));
    let time = "2026-01-01T00:00:00Z";
    json!({"name": name, "id": id(name), "arn": arn, "createdAt": time, "modifiedAt": time, "status": "ACTIVE"})
}

fn answer(request: &Request, groups: &[Group]) -> Answer {
    let body = request.json();
    let is_asked_for = |field: &str, name: &str| body[field] == name || body[field] == id(name);
    let in_cluster: Vec<_> = groups.iter().filter(|group| is_asked_for("clusterIdentifier", &group.cluster)).collect();
    let describe = |group: &Group| {
        let mut described = summary(&group.name);
        described["clusterId"] = id(&group.cluster).into();
        described
    };
    match operation(request) {
        "ListClusters" => {
            let names = IndexSet::<_>::from_iter(groups.iter().map(|group| &group.cluster));
            page("clusters", names.into_iter().map(|name| summary(name)).collect(), &body)
        }
        _ if in_cluster.is_empty() => error(404, "ResourceNotFoundException"),
        "ListComputeNodeGroups" => page("computeNodeGroups", in_cluster.into_iter().map(describe).collect(), &body),
        "GetComputeNodeGroup" => {
            let group =
                in_cluster.iter().find(|group| is_asked_for("computeNodeGroupIdentifier", &group.name)).unwrap();
            let mut described = describe(group);
            if !group.block.is_null() {
                described["nodeLifecycleActions"] = as_the_api_spells_it(&group.block);
            }
            Answer::json(200, &json!({"computeNodeGroup": described}))
        }
        _ => error(400, "UnknownOperationException"),
    }
}

fn page(key: &str, items: Vec<Value>, body: &Value) -> Answer {
    let start = body["nextToken"].as_str().map_or(0, |token| token.parse().unwrap());
    let mut page = json!({key: items.iter().skip(start).take(PAGE).collect::<Vec<_>>()});
    if start + PAGE < items.len() {
        page["nextToken"] = (start + PAGE).to_string().into();
    }
    Answer::json(200, &page)
}

/// The API's keys are CloudFormation's, with a first letter in lower case.
fn as_the_api_spells_it(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(as_the_api_spells_it).collect(),
        Value::Object(map) => {
            map.iter().map(|(key, value)| (key[..1].to_lowercase() + &key[1..], as_the_api_spells_it(value))).collect()
        }
        scalar => scalar.clone(),
    }
}
