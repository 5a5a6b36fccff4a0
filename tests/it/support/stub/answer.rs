//! The answers that a test can script, and how each goes wrong.

use std::io::{self, Write};
use std::net::TcpStream;
use std::ops::ControlFlow;
use std::thread;
use std::time::Duration;

use super::backend::Backend;
use super::wire::{Request, Response};

#[derive(Clone)]
pub enum Answer {
    /// What memory or MinIO says.
    Usual,
    /// The usual answer, after a wait.
    Slow(Duration),
    /// The usual headers and half of the body, and then the connection closes.
    CutShort,
    /// The usual headers and half of the body, and then nothing until the client gives up.
    Stalled,
    /// Nothing at all until the client gives up.
    Silent,
    /// The request takes effect, but the connection closes with no answer.
    Lost,
    Fixed(Response),
    /// A fixed answer, after a wait.
    Late(Response, Duration),
}

impl Answer {
    /// 200, with this body.
    pub fn object(bytes: impl AsRef<[u8]>) -> Self {
        Self::Fixed(Response::object(bytes.as_ref()))
    }

    /// An S3 error, such as 403 `AccessDenied`, 403 `InvalidObjectState` or 503 `SlowDown`.
    pub fn error(status: u16, code: &str) -> Self {
        Self::Fixed(Response::error(status, code))
    }

    /// An answer of another service than S3.
    pub fn xml(status: u16, body: &str) -> Self {
        Self::Fixed(Response::xml(status, body))
    }

    pub fn json(status: u16, body: &serde_json::Value) -> Self {
        Self::Fixed(Response::json(status, body))
    }

    pub fn after(self, wait: Duration) -> Self {
        let Self::Fixed(response) = self else { panic!("for the usual answer after a wait, use `Slow`") };
        Self::Late(response, wait)
    }

    /// 301: the bucket is in this Region.
    pub fn moved(region: &str) -> Self {
        Self::error(301, "PermanentRedirect").header("x-amz-bucket-region", region)
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        let Self::Fixed(mut response) = self else { panic!("only a fixed answer takes a header") };
        response.headers.push((name.to_owned(), value.to_owned()));
        Self::Fixed(response)
    }

    pub(super) fn prepare(&self, request: &Request, backend: &Backend) -> io::Result<Response> {
        match self {
            Self::Fixed(response) => Ok(response.clone()),
            Self::Late(response, wait) => {
                thread::sleep(*wait);
                Ok(response.clone())
            }
            Self::Silent => Ok(Response::object(b"")),
            Self::Slow(wait) => {
                thread::sleep(*wait);
                backend.respond(request)
            }
            Self::Usual | Self::CutShort | Self::Stalled | Self::Lost => backend.respond(request),
        }
    }

    /// Breaks if the connection is to be closed.
    pub(super) fn send(&self, bytes: &[u8], body_length: usize, mut stream: &TcpStream) -> io::Result<ControlFlow<()>> {
        let length = match self {
            Self::Usual | Self::Slow(_) | Self::Fixed(_) | Self::Late(..) => {
                return stream.write_all(bytes).map(ControlFlow::Continue);
            }
            Self::CutShort | Self::Stalled => bytes.len().saturating_sub(body_length.div_ceil(2)),
            Self::Silent | Self::Lost => 0,
        };
        stream.write_all(&bytes[..length])?;
        if matches!(self, Self::Stalled | Self::Silent) {
            io::copy(&mut stream, &mut io::sink())?;
        }
        Ok(ControlFlow::Break(()))
    }
}
