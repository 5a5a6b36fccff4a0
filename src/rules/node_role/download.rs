//! The objects that a node reads with its role in order to run one action.

use super::arn::ArnResolver;
use crate::expand::{location_of, source_of};
use crate::model::{Action, Pin};
use crate::rules::context::RuleContext;
use crate::template::{PartialText, Scope, Value};

pub struct Download {
    /// `BUCKET/KEY`.
    pub object: PartialText,
    /// The folder that a policy should allow for it.
    pub folder: PartialText,
    /// What messages call it.
    pub what: &'static str,
    pub by_version: bool,
}

/// The script and its helpers, or `None` if their location is not known.
///
/// The list is empty for an `https://` location, which a node reads without its role.
pub fn downloads(context: &RuleContext, action: &Action, scope: &Scope, arns: &ArnResolver) -> Option<Vec<Download>> {
    let cases = scope.evaluate(location_of(action)?);
    let Value::Text(text) = cases.current()? else { return None };
    let url = arns.resolve(text);
    if url.starts_with("https://") {
        return Some(Vec::new());
    }
    let path = url.strip_prefix(&"s3://".into())?;
    let (object, project_folder) = match action.script.publication() {
        Some(publication) if source_of(action).is_some() => {
            let content = publication.content;
            let key = if action.is_by_content() { content.content_key() } else { content.key.to_string() };
            (path.join(&key), Some(path))
        }
        Some(publication) => (path.clone(), path.strip_suffix(&publication.content.key)),
        None => (path, None),
    };
    let folder = match &project_folder {
        Some(folder) => folder.clone(),
        None => object.rsplit_once("/")?.0.join("/"),
    };
    let by_version = is_by_version(context, action, scope);
    let mut downloads = vec![Download { object, folder: folder.clone(), what: "the script", by_version }];
    if project_folder.is_some()
        && let Some(listing) = action.script.listing()
    {
        for helper in &listing.helpers {
            let object = folder.join(&helper.key);
            downloads.push(Download { object, folder: folder.clone(), what: "a helper", by_version: false });
        }
    }
    Some(downloads)
}

/// Whether the node asks for a version of the script.
fn is_by_version(context: &RuleContext, action: &Action, scope: &Scope) -> bool {
    if action.pin != Pin::Version || action.script.publication().is_none() {
        let stated = action.version_id.as_ref().map(|at| scope.evaluate(at));
        return stated.is_some_and(|cases| matches!(cases.current(), Some(Value::Text(_))));
    }
    match context.pins.objects.of_action(action, scope) {
        Some((_, answer)) => answer.as_ref().is_ok_and(|object| object.version_id.is_some()),
        // An object that has not been read gets a version id from the macro, if its bucket keeps versions.
        None => context.names_transform,
    }
}
