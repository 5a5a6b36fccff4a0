//! Tells the function's events apart.

use std::collections::HashMap;

use aws_lambda_events::eventbridge::EventBridgeEvent;
use aws_lambda_events::s3::{S3Bucket, S3Event, S3EventRecord, S3Object};
use percent_encoding::percent_decode_str;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::model::Object;

/// An event with any of these keys gets a macro's reply, even if it is malformed, since CloudFormation shows no other
/// kind of error.
const MACRO_KEYS: [&str; 4] = ["fragment", "requestId", "transformId", "templateParameterValues"];

pub enum EventKind {
    Transform,
    Watch(Trigger),
}

/// Why the watch runs.
pub enum Trigger {
    Schedule,
    Changed(Vec<Object>),
}

#[derive(Debug, thiserror::Error)]
#[error("the event is of no known kind")]
pub struct UnknownEvent;

impl UnknownEvent {
    pub const REMEDY: &str = "send a macro request from CloudFormation (`pcs-lifecycle event TEMPLATE` prints one), \
        a scheduled event, or an object's event from S3 or EventBridge";
}

/// What S3 tells EventBridge about an object.
#[derive(Serialize, Deserialize)]
struct ObjectDetail {
    bucket: S3Bucket,
    object: S3Object,
}

impl EventKind {
    pub fn of(event: &str) -> Result<Self, UnknownEvent> {
        let keys: HashMap<String, IgnoredAny> = serde_json::from_str(event).map_err(|_| UnknownEvent)?;
        if MACRO_KEYS.iter().any(|key| keys.contains_key(*key)) {
            return Ok(Self::Transform);
        }
        from_event_bridge(event).or_else(|| from_s3_notification(event)).map(Self::Watch).ok_or(UnknownEvent)
    }
}

fn from_event_bridge(event: &str) -> Option<Trigger> {
    let event: EventBridgeEvent = serde_json::from_str(event).ok()?;
    if event.detail_type == "Scheduled Event" {
        return Some(Trigger::Schedule);
    }
    if event.source != "aws.s3" {
        return None;
    }
    let ObjectDetail { bucket, object } = serde_json::from_value(event.detail).ok()?;
    Some(Trigger::Changed(possible_objects(&bucket, &object)?.into()))
}

fn from_s3_notification(event: &str) -> Option<Trigger> {
    let event: S3Event = serde_json::from_str(event).ok()?;
    let mut objects = Vec::new();
    for S3EventRecord { s3, .. } in &event.records {
        objects.extend(possible_objects(&s3.bucket, &s3.object)?);
    }
    if objects.is_empty() { None } else { Some(Trigger::Changed(objects)) }
}

/// The object with its key as written, and with its key URL-decoded. Only some senders encode the key, and one check
/// too many does no harm.
fn possible_objects(bucket: &S3Bucket, object: &S3Object) -> Option<[Object; 2]> {
    let (bucket, key) = (bucket.name.as_deref()?, object.key.as_deref()?);
    let spaced = key.replace('+', " ");
    Some([Object::new(bucket, key), Object::new(bucket, &percent_decode_str(&spaced).decode_utf8_lossy())])
}
