//! What S3's error responses mean.

use std::error::Error;

use aws_sdk_s3::config::http::HttpResponse;
use aws_sdk_s3::config::interceptors::InterceptorContext;
use aws_sdk_s3::config::retry::{ClassifyRetry, RetryAction};
use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};

use super::retry::{Failure, root_cause};
use crate::model::{Principal, StoreError};

/// The codes that blame the credentials themselves, whatever the object.
const BAD_CREDENTIALS: [&str; 6] = [
    "InvalidAccessKeyId",
    "SignatureDoesNotMatch",
    "ExpiredToken",
    "InvalidToken",
    "TokenRefreshRequired",
    "RequestTimeTooSkewed",
];
const KMS_THROTTLING: &str = "KMS.ThrottlingException";

/// Has the SDK retry three responses that it would take as final: a 408, the 409 of two conditional writes that
/// met, and throttling by KMS.
#[derive(Debug)]
pub struct ExtraRetries;

impl ClassifyRetry for ExtraRetries {
    fn name(&self) -> &'static str {
        "ExtraRetries"
    }

    fn classify_retry(&self, context: &InterceptorContext) -> RetryAction {
        let Some(response) = context.response() else { return RetryAction::NoActionIndicated };
        // The parsed error has a different type for each operation, so the code is looked for in the body.
        let body = || String::from_utf8_lossy(response.body().bytes().unwrap_or_default());
        match response.status().as_u16() {
            408 | 409 => RetryAction::transient_error(),
            400 if body().contains(KMS_THROTTLING) => RetryAction::throttling_error(),
            _ => RetryAction::NoActionIndicated,
        }
    }
}

/// The SDK has made its retries by the time that it returns an error, so none of these is transient.
impl<E: ProvideErrorMetadata + Error + 'static> From<SdkError<E>> for Failure {
    fn from(error: SdkError<E>) -> Self {
        let SdkError::ServiceError(service_error) = &error else {
            return StoreError::Unreachable(root_cause(&error)).into();
        };
        let response = service_error.raw();
        let status = response.status().as_u16();
        let code = error.code().unwrap_or("no error code");
        let message = error.message().unwrap_or_default();
        let is_overloaded = matches!(code, "RequestTimeout" | KMS_THROTTLING) || matches!(status, 429 | 500 | 502..);

        let error = match (status, code, bucket_region(response)) {
            _ if BAD_CREDENTIALS.contains(&code) => {
                StoreError::Unreachable(format!("S3 does not accept the AWS credentials ({code})"))
            }
            (301 | 307, _, Some(region))
            | (400, "AuthorizationHeaderMalformed" | "IllegalLocationConstraintException", Some(region)) => {
                return Self::Redirected(region.into());
            }
            (301 | 307, _, None)
            | (400, "AuthorizationHeaderMalformed" | "IllegalLocationConstraintException", None) => {
                return Self::Moved(StoreError::Unreachable(format!("S3 answered {status} ({code})")));
            }
            (_, "NoSuchBucket", _) => StoreError::NoBucket,
            (_, "InvalidObjectState", _) => StoreError::Archived,
            (404, ..) => StoreError::Missing,
            // This is how S3 answers a read of a version that is a delete marker.
            (405, ..) if response.headers().contains_key("x-amz-delete-marker") => StoreError::Missing,
            (400, "InvalidArgument", _) if message.contains("version id") => StoreError::Missing,
            (403, ..) | (400, "AccessControlListNotSupported", _) => denial(code, message),
            _ if is_overloaded => StoreError::Unreachable(format!("S3 answered {status} ({code})")),
            (400, ..) if code.starts_with("KMS.") => denial(code, message),
            (400, _, Some(region)) => return Self::Redirected(region.into()),
            _ if message.is_empty() => StoreError::Unreachable(format!("S3 answered {status} ({code})")),
            _ => StoreError::Unreachable(format!("S3 answered {status} ({code}): {message}")),
        };
        Self::Final(error)
    }
}

/// A denial with S3's reason, unless that only repeats the code, as "Access Denied" does.
fn denial(code: &str, message: &str) -> StoreError {
    let message = message.trim().trim_end_matches('.');
    let says_more = !message.is_empty() && !message.replace(' ', "").eq_ignore_ascii_case(code);
    StoreError::Denied { code: code.into(), reason: says_more.then(|| message.into()), to: Principal::User }
}

/// The Region that a response names, in a header or else in its body.
pub fn bucket_region(response: &HttpResponse) -> Option<&str> {
    let in_body = || {
        let body = str::from_utf8(response.body().bytes()?).ok()?;
        Some(body.split_once("<Region>")?.1.split_once("</Region>")?.0)
    };
    response.headers().get("x-amz-bucket-region").or_else(in_body).filter(|region| is_region_name(region))
}

/// A Region becomes part of a host's name, so only a plain name is taken from a response.
pub fn is_region_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}
