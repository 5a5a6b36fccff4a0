//! What S3's error answers mean.

use std::error::Error;

use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};

use super::StoreError;
use super::retry::Failure;

/// The codes that blame the credentials themselves, whatever the object.
const BAD_CREDENTIALS: [&str; 6] = [
    "InvalidAccessKeyId",
    "SignatureDoesNotMatch",
    "ExpiredToken",
    "InvalidToken",
    "TokenRefreshRequired",
    "RequestTimeTooSkewed",
];

pub fn status<E>(error: &SdkError<E>) -> Option<u16> {
    error.raw_response().map(|response| response.status().as_u16())
}

impl<E: ProvideErrorMetadata + Error + 'static> From<SdkError<E>> for Failure {
    fn from(error: SdkError<E>) -> Self {
        let SdkError::ServiceError(answer) = &error else { return Self::passing(&error) };
        let (status, code) = (answer.raw().status().as_u16(), error.code().unwrap_or("no error code"));
        let region = answer.raw().headers().get("x-amz-bucket-region").filter(|region| is_region(region));
        let answered = format!("S3 answered {status} ({code})");
        Self::Final(match (status, code, region) {
            _ if BAD_CREDENTIALS.contains(&code) => {
                StoreError::Unreachable(format!("S3 does not accept the AWS credentials ({code})"))
            }
            (301 | 307, _, Some(region))
            | (400, "AuthorizationHeaderMalformed" | "IllegalLocationConstraintException", Some(region)) => {
                return Self::Moved(region.into());
            }
            (_, "NoSuchBucket", _) => StoreError::NoBucket,
            (_, "InvalidObjectState", _) => StoreError::Archived,
            // A 405 answers a read of the version that is a delete marker.
            (404, ..) => StoreError::Missing,
            (405, ..) if answer.raw().headers().contains_key("x-amz-delete-marker") => StoreError::Missing,
            (400, "InvalidArgument", _) if error.message().is_some_and(|text| text.contains("version id")) => {
                StoreError::Missing
            }
            (403, ..) | (400, "AccessControlListNotSupported", _) => StoreError::denied(code),
            (400, ..) if code.starts_with("KMS.") && code != "KMS.ThrottlingException" => StoreError::denied(code),
            (200 | 408 | 409 | 429 | 500 | 502.., ..) | (_, "RequestTimeout" | "KMS.ThrottlingException", _) => {
                return Self::Passing(answered);
            }
            (400, _, Some(region)) => return Self::Moved(region.into()),
            _ => {
                StoreError::Unreachable(error.message().map_or(answered.clone(), |text| format!("{answered}: {text}")))
            }
        })
    }
}

/// It becomes part of a host's name.
fn is_region(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}
