//! A folder in a bucket: writing, listing and versions.

use std::collections::HashMap;
use std::rc::Rc;

use aws_sdk_s3::Client;
use aws_sdk_s3::types::{DeleteMarkerEntry, ObjectCannedAcl, ObjectVersion};
use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::answer::status;
use super::retry::{Failure, in_time};
use super::s3::Caller;
use super::{Deleted, Expiry, Precondition, Put, S3, StoreError, Tagged, Upload};
use crate::model::{Digest, Folder, Object};

/// About the size of a full page of a listing, for its time limit.
const PAGE_BYTES: usize = 512 * 1024;

#[derive(Clone)]
pub struct Bucket {
    pub(super) s3: Rc<S3>,
    pub(super) folder: Folder,
    pub(super) is_https: bool,
}

impl Bucket {
    async fn call<T>(&self, request: impl AsyncFn(Client) -> Result<T, Failure>) -> Result<T, StoreError> {
        self.s3.call(&self.folder.bucket, self.s3.caller(self.is_https).await, request).await
    }

    pub async fn get(&self, key: &str, version_id: Option<&str>, limit: usize) -> Result<Tagged, StoreError> {
        self.s3.read(&self.folder.join(key), version_id, self.s3.caller(self.is_https).await, limit).await
    }

    pub async fn get_anonymously(&self, key: &str, limit: usize) -> Result<Tagged, StoreError> {
        self.s3.read(&self.folder.join(key), None, Caller::Anonymous, limit).await
    }

    pub(super) async fn put(&self, upload: &Upload<'_>) -> Result<Put, StoreError> {
        let Object { bucket, key } = &self.folder.join(upload.key);
        let checksum = BASE64_STANDARD.encode(Digest::of(upload.bytes).0);
        self.call(async |client| {
            let request = (client.put_object().bucket(bucket).key(key).body(upload.bytes.to_vec().into()))
                .checksum_sha256(&checksum)
                .content_type(content_type(key, upload.bytes))
                .set_acl(upload.public.then_some(ObjectCannedAcl::PublicRead));
            let request = match upload.precondition {
                Precondition::Absent => request.if_none_match("*"),
                Precondition::Tag(etag) => request.if_match(etag),
                Precondition::None => request,
            };
            match in_time(upload.bytes.len(), request.send()).await? {
                Ok(_) => Ok(Put::Written),
                Err(error) if status(&error) == Some(412) => Ok(Put::PreconditionFailed),
                Err(error) => match Failure::from(error) {
                    // S3's answer to `If-Match` once the object has been deleted.
                    Failure::Final(StoreError::Missing) => Ok(Put::PreconditionFailed),
                    failure => Err(failure),
                },
            }
        })
        .await
    }

    /// Lets anyone read an object, which keeps its version id.
    pub async fn make_public(&self, key: &str) -> Result<(), StoreError> {
        let Object { bucket, key } = &self.folder.join(key);
        self.call(async |client| {
            in_time(0, client.put_object_acl().bucket(bucket).key(key).acl(ObjectCannedAcl::PublicRead).send())
                .await??;
            Ok(())
        })
        .await
    }

    pub async fn delete(&self, key: &str, version_id: Option<&str>) -> Result<(), StoreError> {
        let Object { bucket, key } = &self.folder.join(key);
        self.call(async |client| {
            let request = client.delete_object().bucket(bucket).key(key).set_version_id(version_id.map(Into::into));
            in_time(0, request.send()).await??;
            Ok(())
        })
        .await
    }

    pub(super) async fn list(&self, folder: &str) -> Result<Vec<String>, StoreError> {
        let Object { bucket, key: prefix } = &self.folder.join(folder);
        let (mut keys, mut next) = (Vec::new(), None);
        loop {
            let page = self.call(async |client| {
                let request = client.list_objects_v2().bucket(bucket).prefix(prefix);
                Ok(in_time(PAGE_BYTES, request.set_continuation_token(next.clone()).send()).await??)
            });
            let page = page.await?;
            keys.extend(page.contents().iter().filter_map(|object| self.relative(object.key())));
            next = page.next_continuation_token;
            if next.is_none() {
                return Ok(keys);
            }
        }
    }

    pub(super) async fn deleted(&self, folder: &str) -> Result<HashMap<String, Deleted>, StoreError> {
        let (versions, markers) = self.history(folder).await?;
        let mut deleted = HashMap::new();
        // S3 lists the newest version of a key first.
        for version in versions.iter().rev() {
            let Some((key, id)) = self.relative(version.key()).zip(version.version_id()) else { continue };
            deleted.insert(key, (Deleted { markers: Vec::new(), version_id: id.into() }, version));
        }
        // Times have whole seconds, so a marker may be taken that is just under the version. That does no harm.
        for marker in &markers {
            let above = self.relative(marker.key()).and_then(|key| deleted.get_mut(&key));
            let above = above.filter(|(_, version)| {
                version.is_latest != Some(true) && marker.last_modified >= version.last_modified
            });
            above.into_iter().for_each(|(deleted, _)| deleted.markers.extend(marker.version_id.clone()));
        }
        let deleted = deleted.into_iter().map(|(key, (deleted, _))| (key, deleted));
        Ok(deleted.filter(|(_, deleted)| !deleted.markers.is_empty()).collect())
    }

    async fn history(&self, folder: &str) -> Result<(Vec<ObjectVersion>, Vec<DeleteMarkerEntry>), StoreError> {
        let Object { bucket, key: prefix } = &self.folder.join(folder);
        let (mut versions, mut markers, mut next) = (Vec::new(), Vec::new(), (None, None));
        loop {
            let page = self.call(async |client| {
                let request = client.list_object_versions().bucket(bucket).prefix(prefix);
                let request = request.set_key_marker(next.0.clone()).set_version_id_marker(next.1.clone());
                Ok(in_time(PAGE_BYTES, request.send()).await??)
            });
            let page = page.await?;
            versions.extend(page.versions.unwrap_or_default());
            markers.extend(page.delete_markers.unwrap_or_default());
            next = (page.next_key_marker, page.next_version_id_marker);
            if page.is_truncated != Some(true) || next.0.is_none() {
                return Ok((versions, markers));
            }
        }
    }

    pub(super) async fn expiries(&self) -> Result<Vec<Expiry>, StoreError> {
        let rules = self.call(async |client| {
            Ok(in_time(0, client.get_bucket_lifecycle_configuration().bucket(&self.folder.bucket).send()).await??)
        });
        match rules.await {
            Ok(answer) => Ok(answer.rules().iter().filter_map(|rule| Expiry::of(rule, &self.folder)).collect()),
            Err(StoreError::Missing) => Ok(Vec::new()),
            Err(fault) => Err(fault),
        }
    }

    fn relative(&self, key: Option<&str>) -> Option<String> {
        key?.strip_prefix(&self.folder.prefix).map(Into::into)
    }
}

fn content_type(key: &str, bytes: &[u8]) -> &'static str {
    match key.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).as_deref() {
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
