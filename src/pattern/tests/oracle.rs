//! Asks the JDK, through `tests/java/PatternOracle.java`.

use std::io::{ErrorKind, Seek, Write};
use std::process::Command;

pub struct Question {
    pub pattern: String,
    pub values: Vec<String>,
}

/// None for a pattern that Java refuses. Otherwise whether each value matches, unless Java failed on it.
pub type Answer = Option<Vec<Option<bool>>>;

pub struct Reply {
    pub java_version: u32,
    pub answers: Vec<Answer>,
}

/// None, after saying so, where there is no Java.
pub fn ask(questions: &[Question]) -> Option<Reply> {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(questions.iter().map(encode).collect::<String>().as_bytes()).unwrap();
    input.rewind().unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/java/PatternOracle.java");
    let output = match Command::new("java").arg(source).stdin(input).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => return skip(),
        output => output.unwrap(),
    };
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut lines = str::from_utf8(&output.stdout).unwrap().lines();
    let reply = Reply { java_version: lines.next().unwrap().parse().unwrap(), answers: lines.map(decode).collect() };
    assert_eq!(reply.answers.len(), questions.len());
    Some(reply)
}

fn skip() -> Option<Reply> {
    assert!(std::env::var("CI").as_deref() != Ok("true"), "CI needs `java`, of a JDK 17 or later, on PATH");
    // The test harness hides what `eprintln!` prints.
    let test = std::thread::current();
    writeln!(std::io::stderr(), "skipped {}: no `java` on PATH", test.name().unwrap_or("a test")).unwrap();
    None
}

fn encode(question: &Question) -> String {
    let hex = |text: &String| text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>();
    [&question.pattern].into_iter().chain(&question.values).map(hex).collect::<Vec<_>>().join(",") + "\n"
}

fn decode(line: &str) -> Answer {
    (line != "invalid").then(|| line.chars().map(|verdict| (verdict != '?').then_some(verdict == '1')).collect())
}
