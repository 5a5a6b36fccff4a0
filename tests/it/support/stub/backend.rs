//! Where the stub's usual answers come from.

use std::collections::HashMap;
use std::io::{self, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Mutex;

use super::wire::{Request, Response};

pub enum Backend {
    /// Objects by `BUCKET/KEY`.
    Memory(Mutex<HashMap<String, Vec<u8>>>),
    Proxy(SocketAddr),
}

impl Backend {
    pub fn respond(&self, request: &Request) -> io::Result<Response> {
        match self {
            Self::Memory(objects) => Ok(look_up(&objects.lock().unwrap(), request)),
            Self::Proxy(address) => {
                let mut stream = TcpStream::connect(address)?;
                stream.write_all(&request.to_bytes())?;
                Response::read(&mut BufReader::new(stream))
            }
        }
    }
}

fn look_up(objects: &HashMap<String, Vec<u8>>, request: &Request) -> Response {
    let is_read = matches!(request.method.as_str(), "GET" | "HEAD");
    if is_read && request.query.starts_with("lifecycle") {
        Response::error(404, "NoSuchLifecycleConfiguration")
    } else if is_read && request.query.contains("list-type") {
        Response::object(b"<ListBucketResult/>")
    } else if is_read && request.query.starts_with("versions") {
        Response::object(b"<ListVersionsResult/>")
    } else if is_read && !request.key.is_empty() {
        let object = objects.get(&format!("{}/{}", request.bucket, request.key));
        object.map_or_else(|| Response::error(404, "NoSuchKey"), |bytes| Response::object(bytes))
    } else {
        Response::error(501, "NotImplemented")
    }
}
