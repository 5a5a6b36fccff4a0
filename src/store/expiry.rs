//! The lifecycle rules that take current objects away from nodes.

use aws_sdk_s3::primitives::{DateTime, DateTimeFormat};
use aws_sdk_s3::types::{ExpirationStatus, LifecycleRule, TransitionStorageClass};

use crate::model::Folder;

/// The storage classes from which an object must be restored before it can be read.
const ARCHIVES: [TransitionStorageClass; 2] = [TransitionStorageClass::Glacier, TransitionStorageClass::DeepArchive];

/// A lifecycle rule that deletes or archives current objects in a folder.
pub struct ExpiryRule {
    pub id: String,
    /// Such as `deletes`.
    pub verb: &'static str,
    /// Such as `after 30 days`.
    pub when: String,
    /// Its prefix is relative to the folder.
    filter: Filter,
}

/// Which objects a rule applies to.
#[derive(Default)]
struct Filter {
    prefix: String,
    has_tags: bool,
    larger_than: Option<i64>,
    smaller_than: Option<i64>,
}

impl ExpiryRule {
    /// Reads a bucket's rule, or gives `None` if it cannot take an object of `folder` away.
    ///
    /// Rules for old versions do not count, since a content key is written once. Nor do rules for tagged objects,
    /// since nothing is published with a tag.
    pub(super) fn of(rule: &LifecycleRule, folder: &Folder) -> Option<Self> {
        let mut filter = Filter::of(rule);
        if filter.has_tags || rule.status != ExpirationStatus::Enabled {
            return None;
        }
        filter.prefix = match filter.prefix.strip_prefix(&folder.prefix) {
            Some(inside_folder) => inside_folder.into(),
            None if folder.prefix.starts_with(&filter.prefix) => String::new(),
            None => return None,
        };
        let (verb, when) = effect(rule)?;
        Some(Self { id: rule.id().unwrap_or("without an id").into(), verb, when, filter })
    }

    /// Whether the rule applies to an object, whose key is relative to the folder.
    pub fn covers(&self, key: &str, size: usize) -> bool {
        key.starts_with(&self.filter.prefix)
            && self.filter.larger_than.is_none_or(|bound| size as i64 > bound)
            && self.filter.smaller_than.is_none_or(|bound| (size as i64) < bound)
    }
}

impl Filter {
    /// S3 has three forms: a prefix on the rule, a filter with one condition, and a filter with several under `And`.
    fn of(rule: &LifecycleRule) -> Self {
        let mut filter = Self::default();
        if let Some(single) = rule.filter() {
            filter = match single.and() {
                Some(all) => Self {
                    prefix: all.prefix().unwrap_or_default().into(),
                    has_tags: !all.tags().is_empty(),
                    larger_than: all.object_size_greater_than,
                    smaller_than: all.object_size_less_than,
                },
                None => Self {
                    prefix: single.prefix().unwrap_or_default().into(),
                    has_tags: single.tag.is_some(),
                    larger_than: single.object_size_greater_than,
                    smaller_than: single.object_size_less_than,
                },
            };
        }
        #[expect(deprecated, reason = "S3 still returns it for rules that were written with it")]
        let rule_prefix = rule.prefix().unwrap_or_default();
        if !rule_prefix.is_empty() {
            filter.prefix = rule_prefix.into();
        }
        filter
    }
}

/// What a rule does to current objects, and when.
fn effect(rule: &LifecycleRule) -> Option<(&'static str, String)> {
    if let Some(expiration) = rule.expiration()
        && let Some(when) = describe_time(expiration.days, expiration.date)
    {
        return Some(("deletes", when));
    }
    for transition in rule.transitions() {
        let archives = transition.storage_class().is_some_and(|class| ARCHIVES.contains(class));
        if archives && let Some(when) = describe_time(transition.days, transition.date) {
            return Some(("may archive", when));
        }
    }
    None
}

fn describe_time(days: Option<i32>, date: Option<DateTime>) -> Option<String> {
    if let Some(date) = date
        && let Ok(date) = date.fmt(DateTimeFormat::DateTime)
    {
        return Some(format!("from {date}"));
    }
    match days? {
        1 => Some("after 1 day".into()),
        days => Some(format!("after {days} days")),
    }
}
