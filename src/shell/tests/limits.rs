//! Input that is too much to read gets `Unread`, and never a crash or a wrong certainty.

use super::read;
use crate::shell::Risk;

#[track_caller]
fn is_unread(body: &str) {
    let analysis = read(body);
    let risks: Vec<_> = analysis.observations.iter().map(|observation| observation.risk).collect();
    assert_eq!((risks, analysis.usage), (vec![Risk::Unread], None), "{}", &body[..60]);
}

#[test]
fn deep_nesting() {
    for (open, close) in
        [("( ", " )"), ("{ ", "; }"), ("if a; then ", "; fi"), ("a $(", ")"), ("a \"$(", ")\""), ("a && ", "")]
    {
        is_unread(&format!("{}a{}", open.repeat(10_000), close.repeat(10_000)));
    }
    is_unread(&format!("if a; then a; {} fi", "elif a; then a\n".repeat(5_000)));
    is_unread(&format!("{}{}", "if a; then a\n".repeat(5_000), "fi\n".repeat(5_000)));
}

#[test]
fn prefixes_without_end() {
    for prefix in ["time ", "time\n", "coproc "] {
        is_unread(&format!("{}a", prefix.repeat(3_000)));
        assert_eq!(read(&format!("set -e; {}a", prefix.repeat(400))).observations, []);
    }
}

#[test]
fn great_length() {
    for piece in ["a\n", "time ", "time \\\n", "{", "(", "<<E ", "$a"] {
        is_unread(&piece.repeat((2 << 20) / piece.len()));
    }
}

#[test]
fn a_large_payload_is_no_obstacle() {
    let data = format!("{}\n", "Ab0+".repeat(19)).repeat(20_000);
    assert_eq!(read(&format!("set -e; base64 -d >/a <<'EOF'\n{data}EOF")).observations, []);
}

#[test]
fn calls_that_multiply() {
    let functions: String = (0..64).map(|n| format!("f{n}() {{ f{0} \"$@\"; f{0} \"$@\"; }}\n", n + 1)).collect();
    is_unread(&format!("{functions}f0 a"));
    is_unread(&format!("A=(a)\n{}", "A=(\"${A[@]}\" \"${A[@]}\")\n".repeat(64)));
}

#[test]
fn text_that_doubles_and_endless_recursion_are_read() {
    let analysis = read(&format!("set -e; f() {{ f; }}; f; A=a\n{}B=${{1:?}}", "A=$A$A\n".repeat(64)));
    assert_eq!((analysis.observations, analysis.usage.map(|usage| usage.inputs.len())), (Vec::new(), Some(1)));
}
