//! HTTP messages as bytes. A server library would not let an answer be cut short or left hanging.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};

type Headers = Vec<(String, String)>;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Its place among the stub's requests, from 1.
    pub number: usize,
    /// One more than the highest round answered when it came. With `Answer::Slow`, the last round is
    /// the number of round trips made in sequence.
    pub round: usize,
    pub method: String,
    pub bucket: String,
    pub key: String,
    pub query: String,
    target: String,
    headers: Headers,
    body: Vec<u8>,
}

impl Request {
    /// `METHOD BUCKET/KEY`.
    pub fn line(&self) -> String {
        format!("{} {}/{}", self.method, self.bucket, self.key)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }

    /// A field of a body that is a form, as a request to CloudFormation is.
    pub fn field(&self, name: &str) -> Option<String> {
        let body = String::from_utf8_lossy(&self.body);
        let value = body.split('&').find_map(|field| field.strip_prefix(name)?.strip_prefix('='))?;
        Some(percent_decode_str(value).decode_utf8_lossy().into())
    }

    /// A body that is JSON, as a request to PCS is.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    /// The Region that it was signed for: `Credential=KEY/DATE/REGION/...`.
    pub fn region(&self) -> Option<&str> {
        self.header("authorization")?.split('/').nth(2)
    }

    pub(super) fn read(reader: &mut BufReader<&TcpStream>) -> io::Result<Self> {
        let ([method, target], headers) = read_head(reader)?;
        assert!(header(&headers, "transfer-encoding").is_none(), "like S3, the stub needs a Content-Length");
        if header(&headers, "expect").is_some() {
            reader.get_mut().write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        let mut body = vec![0; header(&headers, "content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body)?;

        let (path, query) = target[1..].split_once('?').unwrap_or((&target[1..], ""));
        let (bucket, key) = path.split_once('/').unwrap_or((path, ""));
        let [bucket, key, query] = [bucket, key, query].map(|text| percent_decode_str(text).decode_utf8_lossy().into());
        Ok(Self { method, bucket, key, query, target, headers, body, ..Self::default() })
    }

    /// As HTTP/1.0, whose answer is never chunked and ends with the connection. `Host` stays, as it is signed.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        message(&format!("{} {} HTTP/1.0", self.method, self.target), &self.headers, &self.body)
    }
}

#[derive(Clone)]
pub struct Response {
    status: u16,
    pub(super) headers: Headers,
    pub(super) body: Vec<u8>,
}

impl Response {
    pub(super) fn object(bytes: &[u8]) -> Self {
        let etag = format!("\"{}\"", hex::encode(&Sha256::digest(bytes)[..16]));
        Self { status: 200, headers: vec![("etag".into(), etag)], body: bytes.to_vec() }
    }

    pub(super) fn error(status: u16, code: &str) -> Self {
        Self::xml(status, &format!("<Error><Code>{code}</Code><Message>{code}</Message></Error>"))
    }

    pub(super) fn xml(status: u16, body: &str) -> Self {
        Self { status, headers: vec![("content-type".into(), "application/xml".into())], body: body.into() }
    }

    pub(super) fn json(status: u16, body: &serde_json::Value) -> Self {
        let headers = vec![("content-type".into(), "application/x-amz-json-1.0".into())];
        Self { status, headers, body: body.to_string().into() }
    }

    pub(super) fn read(reader: &mut impl BufRead) -> io::Result<Self> {
        let ([_, status], headers) = read_head(reader)?;
        let mut body = Vec::new();
        // MinIO resets the connection after it has refused an upload without reading it.
        match reader.read_to_end(&mut body) {
            Err(error) if error.kind() != io::ErrorKind::ConnectionReset => return Err(error),
            _ => {}
        }
        Ok(Self { status: status.parse().unwrap(), headers, body })
    }

    pub(super) fn to_bytes(&self, request: &Request) -> Vec<u8> {
        let mut headers = self.headers.clone();
        if header(&headers, "content-length").is_none() {
            headers.push(("content-length".into(), self.body.len().to_string()));
        }
        let body = if request.method == "HEAD" { &[][..] } else { &self.body };
        message(&format!("HTTP/1.1 {} Stub", self.status), &headers, body)
    }
}

fn header<'a>(headers: &'a Headers, name: &str) -> Option<&'a str> {
    headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

/// The first two words of the start line, and the headers.
fn read_head(reader: &mut impl BufRead) -> io::Result<([String; 2], Headers)> {
    let mut lines = reader.lines();
    let start = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let mut words = start.split(' ').map(str::to_owned);
    let mut headers = Headers::new();
    while let Some((name, value)) = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??.split_once(':') {
        headers.push((name.to_ascii_lowercase(), value.trim().to_owned()));
    }
    Ok(([(); 2].map(|()| words.next().unwrap_or_default()), headers))
}

/// Leaves out the headers that were about the connection that the message came on.
fn message(start: &str, headers: &Headers, body: &[u8]) -> Vec<u8> {
    let kept = headers.iter().filter(|(name, _)| name != "connection" && name != "expect");
    let lines: Vec<_> = kept.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    [format!("{start}\r\n{}\r\n", lines.concat()).as_bytes(), body].concat()
}
