//! A folder in a bucket. Keys are relative to the folder.

use std::collections::HashMap;
use std::rc::Rc;

use aws_sdk_s3::Client;
use aws_sdk_s3::config::Builder;
use aws_sdk_s3::types::{DeleteMarkerEntry, ObjectCannedAcl, ObjectVersion};
use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::expiry::ExpiryRule;
use super::object::{Precondition, PutOutcome, TaggedObject, Upload};
use super::retry::Failure;
use super::s3::{Auth, Operation, S3};
use crate::model::{Digest, Folder, Object, StoreError};

/// About the size of a full page of a listing, which sets its time limit.
const PAGE_BYTES: usize = 512 * 1024;

#[derive(Clone)]
pub struct Bucket {
    pub(super) s3: Rc<S3>,
    pub(super) folder: Folder,
    /// The folder was named by its HTTPS URL, so it may be read without credentials.
    pub(super) is_https: bool,
}

/// An object that is hidden by delete markers, and comes back when they are removed.
#[derive(Clone)]
pub struct DeletedObject {
    /// The version ids of the markers.
    pub markers: Vec<String>,
    /// The newest version under them.
    pub version_id: String,
}

impl Bucket {
    async fn send<T>(
        &self,
        name: &'static str,
        object: &Object,
        bytes: usize,
        request: impl AsyncFn(Client, Builder) -> Result<T, Failure>,
    ) -> Result<T, StoreError> {
        let auth = self.s3.auth_for(self.is_https).await;
        self.s3.send(Operation { name, object, auth, bytes }, request).await
    }

    /// Reads the current object, or one version of it.
    pub async fn get(&self, key: &str, version_id: Option<&str>, limit: usize) -> Result<TaggedObject, StoreError> {
        let auth = self.s3.auth_for(self.is_https).await;
        self.s3.get_object(&self.folder.join(key), version_id, auth, limit).await
    }

    pub async fn get_anonymously(&self, key: &str, limit: usize) -> Result<TaggedObject, StoreError> {
        self.s3.get_object(&self.folder.join(key), None, Auth::Anonymous, limit).await
    }

    pub(super) async fn put(&self, upload: &Upload<'_>) -> Result<PutOutcome, StoreError> {
        let object = self.folder.join(upload.key);
        let checksum = BASE64_STANDARD.encode(Digest::of(upload.bytes).0);
        let written = self.send("PutObject", &object, upload.bytes.len(), async |client, overrides| {
            let request = client
                .put_object()
                .bucket(&object.bucket)
                .key(&object.key)
                .body(upload.bytes.to_vec().into())
                .checksum_sha256(&checksum)
                .content_type(content_type(&object.key, upload.bytes))
                .set_acl(upload.public.then_some(ObjectCannedAcl::PublicRead));
            let request = match upload.precondition {
                Precondition::Absent => request.if_none_match("*"),
                Precondition::ETag(etag) => request.if_match(etag),
                Precondition::None => request,
            };
            match request.customize().config_override(overrides).send().await {
                Ok(_) => Ok(PutOutcome::Written),
                Err(error) if error.raw_response().is_some_and(|response| response.status().as_u16() == 412) => {
                    Ok(PutOutcome::PreconditionFailed)
                }
                Err(error) => Err(error.into()),
            }
        });
        match written.await {
            // This is how S3 answers `If-Match` once the object has been deleted.
            Err(StoreError::Missing) => Ok(PutOutcome::PreconditionFailed),
            other => other,
        }
    }

    /// Lets anyone read an object, which keeps its version id.
    pub async fn make_public(&self, key: &str) -> Result<(), StoreError> {
        let object = self.folder.join(key);
        self.send("PutObjectAcl", &object, 0, async |client, overrides| {
            let request = client.put_object_acl().bucket(&object.bucket).key(&object.key);
            request.acl(ObjectCannedAcl::PublicRead).customize().config_override(overrides).send().await?;
            Ok(())
        })
        .await
    }

    /// Deletes the current object, or removes one version or delete marker for good.
    pub async fn delete(&self, key: &str, version_id: Option<&str>) -> Result<(), StoreError> {
        let object = self.folder.join(key);
        self.send("DeleteObject", &object, 0, async |client, overrides| {
            let request = client.delete_object().bucket(&object.bucket).key(&object.key);
            request.set_version_id(version_id.map(Into::into)).customize().config_override(overrides).send().await?;
            Ok(())
        })
        .await
    }

    pub(super) async fn list(&self, subfolder: &str) -> Result<Vec<String>, StoreError> {
        let prefix = self.folder.join(subfolder);
        let mut keys = Vec::new();
        let mut token = None;
        loop {
            let page = self.send("ListObjectsV2", &prefix, PAGE_BYTES, async |client, overrides| {
                let request = client.list_objects_v2().bucket(&prefix.bucket).prefix(&prefix.key);
                Ok(request.set_continuation_token(token.clone()).customize().config_override(overrides).send().await?)
            });
            let page = page.await?;
            keys.extend(page.contents().iter().filter_map(|object| self.relative(object.key())));
            token = page.next_continuation_token;
            if token.is_none() {
                return Ok(keys);
            }
        }
    }

    pub(super) async fn list_deleted(&self, subfolder: &str) -> Result<HashMap<String, DeletedObject>, StoreError> {
        let (versions, markers) = self.list_versions(subfolder).await?;
        let mut newest_versions = HashMap::new();
        for version in &versions {
            // S3 lists the newest version of a key first.
            newest_versions.entry(version.key()).or_insert(version);
        }

        let mut deleted = HashMap::new();
        for marker in &markers {
            let Some(version) = newest_versions.get(&marker.key()) else { continue };
            // Times have whole seconds, so a marker just under the version may count too. Removing it does no harm.
            let hides_version = version.is_latest != Some(true) && marker.last_modified >= version.last_modified;
            if hides_version
                && let Some(key) = self.relative(marker.key())
                && let Some(version_id) = version.version_id.clone()
                && let Some(marker_id) = marker.version_id.clone()
            {
                deleted.entry(key).or_insert(DeletedObject { markers: Vec::new(), version_id }).markers.push(marker_id);
            }
        }
        Ok(deleted)
    }

    async fn list_versions(&self, subfolder: &str) -> Result<(Vec<ObjectVersion>, Vec<DeleteMarkerEntry>), StoreError> {
        let prefix = self.folder.join(subfolder);
        let (mut versions, mut markers) = (Vec::new(), Vec::new());
        let (mut next_key, mut next_version) = (None, None);
        loop {
            let page = self.send("ListObjectVersions", &prefix, PAGE_BYTES, async |client, overrides| {
                let request = client.list_object_versions().bucket(&prefix.bucket).prefix(&prefix.key);
                let request = request.set_key_marker(next_key.clone()).set_version_id_marker(next_version.clone());
                Ok(request.customize().config_override(overrides).send().await?)
            });
            let page = page.await?;
            versions.extend(page.versions.unwrap_or_default());
            markers.extend(page.delete_markers.unwrap_or_default());
            (next_key, next_version) = (page.next_key_marker, page.next_version_id_marker);
            if page.is_truncated != Some(true) || next_key.is_none() {
                return Ok((versions, markers));
            }
        }
    }

    pub(super) async fn expiry_rules(&self) -> Result<Vec<ExpiryRule>, StoreError> {
        let bucket = Object::new(&self.folder.bucket, "");
        let configuration = self.send("GetBucketLifecycleConfiguration", &bucket, 0, async |client, overrides| {
            let request = client.get_bucket_lifecycle_configuration().bucket(&bucket.bucket);
            Ok(request.customize().config_override(overrides).send().await?)
        });
        match configuration.await {
            Ok(found) => Ok(found.rules().iter().filter_map(|rule| ExpiryRule::of(rule, &self.folder)).collect()),
            Err(StoreError::Missing) => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    /// A key of a listing, relative to this folder.
    fn relative(&self, key: Option<&str>) -> Option<String> {
        key?.strip_prefix(&self.folder.prefix).map(Into::into)
    }
}

fn content_type(key: &str, bytes: &[u8]) -> &'static str {
    let extension = key.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
    match extension.as_deref() {
        Some("sh" | "bash") => "text/x-shellscript",
        Some("py") => "text/x-python",
        Some("json") => "application/json",
        Some("yaml" | "yml") => "application/yaml",
        Some("html") => "text/html",
        Some("zip") => "application/zip",
        _ if str::from_utf8(bytes).is_ok() => "text/plain; charset=utf-8",
        _ => "application/octet-stream",
    }
}
