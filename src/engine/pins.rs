//! The pins that a template takes along when it is published, and that the local files cannot supply.

use super::steps::Resolution;
use crate::expand;
use crate::manifest::{LocalManifest, Pinned};
use crate::model::{Content, Folder, Location, Route};

/// A content key of a release or an earlier publish of the local project, which a template pins.
pub struct TemplatePin {
    pub pinned: Pinned,
    /// The folder in which it was found.
    pub folder: Folder,
    pub is_https: bool,
}

/// The pins that any copy of the project's folder must have for the published template to work there.
///
/// A location that is written out names one folder for good, and the macro makes its own pins.
pub(super) fn of_template(resolution: &Resolution, route: Route, local: &LocalManifest) -> Vec<TemplatePin> {
    let mut pins = Vec::new();
    for group in &resolution.resolved.groups {
        for action in &group.actions {
            let is_in_published_text = route == Route::Expand || action.script.written.is_some();
            let follows_parameters = expand::location_of(action).is_some_and(|at| at.as_str().is_none());
            let Some((request, Ok(_))) = resolution.objects.of_action(action, &group.resource.scope) else { continue };
            let Some((folder, content)) = request.location.object().and_then(Content::at) else {
                continue;
            };
            let is_own = match action.script.publication() {
                Some(publication) => local.stands_in_for(publication.source),
                None => local.is_published_to(&folder),
            };
            if is_own && is_in_published_text && follows_parameters {
                let pinned = match action.script.listing() {
                    Some(script) => Pinned::Script(script.clone()),
                    None => Pinned::Unnamed(content.into()),
                };
                pins.push(TemplatePin { pinned, folder, is_https: matches!(request.location, Location::S3Https(_)) });
            }
        }
    }
    pins
}
