//! A loopback server that stands for S3, path-style, to give the answers that MinIO cannot and to record requests.
//!
//! `stub.answer_times("manifest.json", 2, Answer::error(503, "SlowDown"))`

mod answer;
mod backend;
mod wire;

use std::fs;
use std::io::{self, BufReader};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

pub use self::answer::Answer;
use self::backend::Backend;
pub use self::wire::Request;
use super::minio::Minio;
use super::process::LOOPBACK;
use super::project::files_under;

type Script = Box<dyn FnMut(&Request) -> Option<Answer> + Send>;

#[derive(Default)]
struct State {
    scripts: Vec<Script>,
    requests: Vec<Request>,
    /// The highest round among the requests answered so far.
    rounds_done: usize,
    /// How many requests have come, and have not taken effect yet.
    pending: usize,
    stopped: bool,
}

pub struct Stub {
    address: SocketAddr,
    backend: Arc<Backend>,
    state: Arc<Mutex<State>>,
}

impl Stub {
    /// Answers GET and HEAD from what it is given with [`Stub::put`], as an unversioned bucket would.
    /// Its listings are empty.
    pub fn in_memory() -> Self {
        Self::start(Backend::Memory(Mutex::default()))
    }

    /// Passes on to MinIO whatever no script answers.
    pub fn before(minio: &Minio) -> Self {
        Self::start(Backend::Proxy(minio.address()))
    }

    fn start(backend: Backend) -> Self {
        let listener = TcpListener::bind((LOOPBACK, 0)).unwrap();
        let stub = Self { address: listener.local_addr().unwrap(), backend: Arc::new(backend), state: Arc::default() };
        let (backend, state) = (stub.backend.clone(), stub.state.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !state.lock().unwrap().stopped) {
                let (backend, state) = (backend.clone(), state.clone());
                thread::spawn(move || serve(&stream, &backend, &state));
            }
        });
        stub
    }

    pub fn endpoint(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Stores an object at `BUCKET/KEY`.
    pub fn put(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let Backend::Memory(objects) = &*self.backend else { panic!("put the object in MinIO's bucket instead") };
        objects.lock().unwrap().insert(path.to_owned(), bytes.as_ref().to_vec());
    }

    /// Stores a local folder, such as one that `publish --to` wrote, under `BUCKET/PREFIX/`.
    pub fn put_folder(&self, prefix: &str, folder: &Path) {
        for file in files_under(folder) {
            self.put(&format!("{prefix}{}", file.strip_prefix(folder).unwrap().display()), fs::read(&file).unwrap());
        }
    }

    /// Lets a function answer requests. The newest script is asked first; `None` passes a request on.
    pub fn script(&self, script: impl FnMut(&Request) -> Option<Answer> + Send + 'static) {
        self.state().scripts.push(Box::new(script));
    }

    /// Answers each request whose `METHOD BUCKET/KEY` holds this text; `""` matches all.
    pub fn answer(&self, text: &str, answer: Answer) {
        self.answer_times(text, usize::MAX, answer);
    }

    /// The same, for the first `times` such requests.
    pub fn answer_times(&self, text: &str, mut times: usize, answer: Answer) {
        let text = text.to_owned();
        self.script(move |request| {
            (times > 0 && request.line().contains(&text)).then(|| {
                times -= 1;
                answer.clone()
            })
        });
    }

    /// Redirects each request that was signed for another Region, as S3 does.
    pub fn move_to(&self, region: &'static str) {
        self.script(move |request| (request.region() != Some(region)).then(|| Answer::moved(region)));
    }

    /// Lets `count` more requests through, then denies all. Clients do not retry that, so they stop at once.
    pub fn refuse_after(&self, count: usize) {
        let last = self.state().requests.len() + count;
        self.script(move |request| (request.number > last).then(|| Answer::error(403, "AccessDenied")));
    }

    /// The requests so far, in the order that they came.
    pub fn requests(&self) -> Vec<Request> {
        self.state().requests.clone()
    }

    /// Forgets the scripts and the requests, and keeps the objects.
    pub fn reset(&self) {
        let mut state = self.state();
        *state = State { pending: state.pending, ..State::default() };
    }

    /// Waits for the requests of a client that has been killed.
    pub fn wait_until_idle(&self) {
        while self.state().pending > 0 {
            thread::yield_now();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for Stub {
    fn drop(&mut self) {
        if let Ok(mut state) = self.state.lock() {
            state.stopped = true;
        }
        // Wakes the listener, so that it sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

impl State {
    fn record(&mut self, request: &mut Request) -> Answer {
        request.number = self.requests.len() + 1;
        request.round = self.rounds_done + 1;
        self.requests.push(request.clone());
        self.pending += 1;
        self.scripts.iter_mut().rev().find_map(|script| script(request)).unwrap_or(Answer::Usual)
    }
}

fn serve(stream: &TcpStream, backend: &Backend, state: &Mutex<State>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    loop {
        let mut request = Request::read(&mut reader)?;
        let answer = state.lock().unwrap().record(&mut request);
        let response = answer.prepare(&request, backend);
        // Noted before the client can see the answer, so that what it asks next is in a later round.
        let mut state = state.lock().unwrap();
        state.rounds_done = state.rounds_done.max(request.round);
        state.pending -= 1;
        drop(state);
        let response = response?;
        if answer.send(&response.to_bytes(&request), response.body.len(), stream)?.is_break() {
            return Ok(());
        }
    }
}
