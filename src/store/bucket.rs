//! A folder in a bucket. Keys are relative to the folder.

use std::collections::BTreeMap;
use std::rc::Rc;

use aws_sdk_s3::Client;
use aws_sdk_s3::config::Builder;
use aws_sdk_s3::primitives::ByteStream;
use aws_sdk_s3::types::{ObjectCannedAcl, ServerSideEncryption};
use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::expiry::ExpiryRule;
use super::object::{Encryption, Payload, Precondition, PutOutcome, TaggedObject, Upload};
use super::retry::{Failure, root_cause};
use super::s3::{Auth, Operation, S3};
use super::versions::KeyVersions;
use crate::files;
use crate::model::{Folder, Object, ReadOptions, StoreError};

/// About the size of a full page of a listing, which sets its time limit.
const PAGE_BYTES: usize = 512 * 1024;
/// How much of a file is looked at to tell text from other data.
const SNIFFED_BYTES: usize = 8 * 1024;
const UPLOAD_CHUNK_BYTES: usize = 64 * 1024;

#[derive(Clone)]
pub struct Bucket {
    pub(super) s3: Rc<S3>,
    pub(super) folder: Folder,
    /// The folder was named by its HTTPS URL, so it may be read without credentials.
    pub(super) is_https: bool,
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
        self.s3.send(Operation { bytes, ..Operation::new(name, object, auth) }, request).await
    }

    /// Reads the current object, or one version of it.
    pub async fn get(
        &self,
        key: &str,
        version_id: Option<&str>,
        options: ReadOptions<'_>,
    ) -> Result<TaggedObject, StoreError> {
        let (object, auth) = (self.folder.join(key), self.s3.auth_for(self.is_https).await);
        self.s3.get_object(Operation::new("GetObject", &object, auth), version_id, options).await
    }

    /// Asks for an object with no credentials, and does not download it.
    pub async fn try_anonymously(&self, key: &str) -> Result<(), StoreError> {
        let object = self.folder.join(key);
        let operation = Operation::new("GetObject", &object, Auth::Anonymous);
        match self.s3.get_object(operation, None, ReadOptions::digest(0)).await {
            Ok(_) | Err(StoreError::TooLarge) => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub(super) async fn put(&self, upload: &Upload<'_>) -> Result<PutOutcome, StoreError> {
        let object = self.folder.join(upload.key);
        let checksum = BASE64_STANDARD.encode(upload.digest.0);
        let (size, start) = match upload.payload {
            Payload::Bytes(bytes) => (bytes.len(), bytes.clone()),
            Payload::File(path) => (path.metadata()?.len() as usize, files::read_regular(path, SNIFFED_BYTES)?),
        };
        let (encryption, kms_key_id) = match &upload.options.encryption {
            None => (None, None),
            Some(Encryption::S3Managed) => (Some(ServerSideEncryption::Aes256), None),
            Some(Encryption::Kms { key_id }) => (Some(ServerSideEncryption::AwsKms), key_id.clone()),
        };
        let written = self.send("PutObject", &object, size, async |client, overrides| {
            let request = client
                .put_object()
                .bucket(&object.bucket)
                .key(&object.key)
                .body(stream_of(upload.payload).await?)
                .checksum_sha256(&checksum)
                .content_type(content_type(&object.key, &start))
                .set_server_side_encryption(encryption.clone())
                .set_ssekms_key_id(kms_key_id.clone())
                .set_acl(upload.options.public.then_some(ObjectCannedAcl::PublicRead));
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

    pub(super) async fn list_versions(&self, subfolder: &str) -> Result<BTreeMap<String, KeyVersions>, StoreError> {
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
                return Ok(KeyVersions::by_key(&self.folder.prefix, &versions, &markers));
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

async fn stream_of(payload: &Payload) -> Result<ByteStream, StoreError> {
    match payload {
        Payload::Bytes(bytes) => Ok(bytes.clone().into()),
        Payload::File(path) => {
            let stream = ByteStream::read_from().path(path).buffer_size(UPLOAD_CHUNK_BYTES).build().await;
            stream.map_err(|error| StoreError::Unreachable(format!("{}: {}", path.display(), root_cause(&error))))
        }
    }
}

fn content_type(key: &str, start: &[u8]) -> &'static str {
    // The start of a text may end in the middle of a character.
    let is_text = str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none());
    let extension = key.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
    match extension.as_deref() {
        Some("sh" | "bash") => "text/x-shellscript",
        Some("py") => "text/x-python",
        Some("json") => "application/json",
        Some("yaml" | "yml") => "application/yaml",
        Some("html") => "text/html",
        Some("zip") => "application/zip",
        _ if is_text => "text/plain; charset=utf-8",
        _ => "application/octet-stream",
    }
}
