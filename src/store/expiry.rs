//! The lifecycle rules that take current objects away from nodes.

use aws_sdk_s3::primitives::{DateTime, DateTimeFormat};
use aws_sdk_s3::types::{ExpirationStatus, LifecycleRule, TransitionStorageClass};

use crate::model::Folder;

pub struct Expiry {
    pub id: String,
    /// Such as `deletes`.
    pub verb: &'static str,
    /// Such as `after 30 days`.
    pub when: String,
    /// What a key relative to the folder must start with.
    start: String,
    larger_than: Option<i64>,
    smaller_than: Option<i64>,
}

impl Expiry {
    /// Rules for old versions do not count, since a content key is written once. Nor do rules for
    /// tagged objects, since nothing is published with a tag.
    pub(super) fn of(rule: &LifecycleRule, folder: &Folder) -> Option<Self> {
        let (filter, all) = (rule.filter(), rule.filter().and_then(|filter| filter.and()));
        let tagged = filter.is_some_and(|one| one.tag.is_some()) || all.is_some_and(|all| !all.tags().is_empty());
        if tagged || rule.status != ExpirationStatus::Enabled {
            return None;
        }
        #[expect(deprecated, reason = "S3 still returns it for rules that were written with it")]
        let prefix = [rule.prefix(), filter.and_then(|one| one.prefix()), all.and_then(|all| all.prefix())];
        let prefix = prefix.into_iter().flatten().find(|prefix| !prefix.is_empty()).unwrap_or_default();
        let start = prefix.strip_prefix(&folder.prefix).or_else(|| folder.prefix.starts_with(prefix).then_some(""))?;
        let (verb, when) = effect(rule)?;
        Some(Self {
            id: rule.id().unwrap_or("without an id").into(),
            verb,
            when,
            start: start.into(),
            larger_than: filter.and_then(|one| one.object_size_greater_than).or_else(|| all?.object_size_greater_than),
            smaller_than: filter.and_then(|one| one.object_size_less_than).or_else(|| all?.object_size_less_than),
        })
    }

    pub fn covers(&self, key: &str, size: usize) -> bool {
        key.starts_with(&self.start)
            && self.larger_than.is_none_or(|bound| size as i64 > bound)
            && self.smaller_than.is_none_or(|bound| (size as i64) < bound)
    }
}

fn effect(rule: &LifecycleRule) -> Option<(&'static str, String)> {
    let deletion = rule.expiration().and_then(|expiration| when(expiration.days, expiration.date));
    let needs_restoring = [TransitionStorageClass::Glacier, TransitionStorageClass::DeepArchive];
    let archiving = (rule.transitions().iter())
        .filter(|transition| transition.storage_class().is_some_and(|class| needs_restoring.contains(class)))
        .find_map(|transition| when(transition.days, transition.date));
    deletion.map(|when| ("deletes", when)).or(archiving.map(|when| ("may archive", when)))
}

fn when(days: Option<i32>, date: Option<DateTime>) -> Option<String> {
    let date = date.and_then(|date| date.fmt(DateTimeFormat::DateTime).ok()).map(|date| format!("from {date}"));
    date.or(days.map(|days| format!("after {days} day{}", if days == 1 { "" } else { "s" })))
}
