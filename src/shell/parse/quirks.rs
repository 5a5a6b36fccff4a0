//! Where the parser differs from bash, or does not bound its own work.

/// A mark is a character that can start a node of the tree.
const MAX_MARKS: usize = 100_000;
const MAX_MARKS_IN_LINE: usize = 4_000;
const MAX_OPEN_PARENTHESES: usize = 48;
const MAX_OPEN_BRACES: usize = 24;
const MAX_PREFIXES: usize = 400;

pub fn exceeds_limits(text: &str) -> bool {
    is_too_dense(text) || has_too_many_prefixes(text)
}

/// Whether `time` and `coproc` occur too often. The parser recurses for each of `time time ...`, with no limit.
fn has_too_many_prefixes(text: &str) -> bool {
    let joined = text.replace("\\\n", "");
    let words = joined.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter(|word| matches!(*word, "time" | "coproc")).count() > MAX_PREFIXES
}

/// Whether a text has too much punctuation or nests brackets too deeply. The parser's fuel does not count the parts of
/// a word or the items of an array, and nested brackets take it more than linear time.
fn is_too_dense(text: &str) -> bool {
    let (mut marks, mut in_line, mut parentheses, mut braces, mut before) = (0, 0, 0_usize, 0_usize, b'\n');
    text.bytes().any(|byte| {
        let is_plain = byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_-+./".contains(&byte);
        let is_mark = usize::from(!(is_plain || (byte == b' ' && before == b' ')));
        marks += is_mark;
        in_line = if byte == b'\n' && before != b'\\' { 0 } else { in_line + is_mark };
        match byte {
            b'(' => parentheses += 1,
            b')' => parentheses = parentheses.saturating_sub(1),
            b'{' => braces += 1,
            b'}' => braces = braces.saturating_sub(1),
            _ => {}
        }
        before = byte;
        marks > MAX_MARKS
            || in_line > MAX_MARKS_IN_LINE
            || parentheses > MAX_OPEN_PARENTHESES
            || braces > MAX_OPEN_BRACES
    })
}

/// Bash takes a brace with no partner, as in `a}`, for plain text. This puts `%` in the place of each.
pub fn without_lone_braces(text: &str) -> Option<String> {
    let (mut bytes, mut open) = (text.as_bytes().to_vec(), Vec::new());
    for (at, window) in (1..).zip(format!("{text}\n").as_bytes().windows(3)) {
        match *window {
            [b'\\', b'{', _] => {}
            [before, b'{', after] if before == b'$' || !after.is_ascii_whitespace() => open.push((at, before == b'$')),
            [before, b'}', _] if open.pop().is_none() && !b" \t\n;&)}".contains(&before) => bytes[at] = b'%',
            [_, b'\n', _] => open.drain(..).filter(|(_, expands)| !expands).for_each(|(at, _)| bytes[at] = b'%'),
            _ => {}
        }
    }
    String::from_utf8(bytes).ok().filter(|changed| changed != text)
}

/// Whether a word follows `]]` with no operator between them.
pub fn starts_with_command(after: &str) -> bool {
    let word = after.trim_start_matches([' ', '\t']).split([' ', '\t', '\n', ';', ')']).next().unwrap_or_default();
    let starts_command = word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '[');
    starts_command && !["then", "do", "done", "fi", "else", "elif", "esac"].contains(&word)
}
