//! Named sets: `\d` and its kin, the POSIX names, which are ASCII, and Unicode's general categories.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, HirKind};

use super::source::invalid_at;
use super::{ParseResult, Parser, stop_parsing};
use crate::pattern::set::{CharSet, DIGITS, LOWER, UPPER, mask};

/// Each has hundreds of ranges, so their number bounds the work on classes.
const MAX_PROPERTIES: usize = 64;

const CATEGORIES: &str =
    "C Cc Cf Cn Co L LC Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd Pe Pf Pi Po Ps S Sc Sk Sm So Z Zl Zp Zs";

/// Java 17 knows Unicode 13.
static ASSIGNED: LazyLock<Option<CharSet>> = LazyLock::new(|| unicode("Age=13.0"));

/// The characters that Unicode has moved since then, with the categories that they were in.
const MOVED: [(&str, &[&str]); 2] = [("\u{1734}\u{1171E}", &["M", "Mn"]), ("\u{295}", &["L", "LC", "Ll"])];

const ALPHANUMERIC: u128 = LOWER | UPPER | DIGITS;
const SPACE: u128 = mask('\t', '\r') | mask(' ', ' ');

pub fn shorthand(letter: char) -> Option<CharSet> {
    Some(match letter {
        'd' => CharSet::of_ascii(DIGITS),
        's' => CharSet::of_ascii(SPACE),
        'w' => CharSet::of_ascii(ALPHANUMERIC | mask('_', '_')),
        'v' => CharSet::of_chars("\n\x0B\x0C\r\u{85}\u{2028}\u{2029}"),
        'h' => CharSet::union(&[
            CharSet::of_chars(" \t\u{A0}\u{1680}\u{180E}\u{202F}\u{205F}\u{3000}"),
            CharSet::of_ranges([('\u{2000}', '\u{200A}')]),
        ]),
        _ => return None,
    })
}

impl Parser {
    /// What follows `\p` or `\P`.
    pub(super) fn property(&mut self) -> ParseResult<CharSet> {
        let start = self.source.position();
        let braced = self.eat('{');
        let name = if braced { self.take_while(|c| *c != '}') } else { self.take().into_iter().collect() };
        if braced && !self.eat('}') {
            return invalid_at(start, "an unclosed property name");
        }
        if let Some(set) = posix(&name, self.flags.ignore_case) {
            return Ok(set);
        }
        self.properties += 1;
        if self.properties > MAX_PROPERTIES {
            return stop_parsing("too many Unicode properties");
        }
        match category(&name, self.flags.ignore_case) {
            Some(set) => Ok(set),
            None if may_be_known_to_java(&name) => stop_parsing("a Unicode property other than a general category"),
            None => invalid_at(start, "an unknown property name"),
        }
    }
}

fn may_be_known_to_java(name: &str) -> bool {
    name == "Cs" || name.contains('=') || ["Is", "In", "java"].iter().any(|prefix| name.starts_with(prefix))
}

fn posix(name: &str, ignore_case: bool) -> Option<CharSet> {
    Some(CharSet::of_ascii(match name {
        "Lower" | "Upper" if ignore_case => LOWER | UPPER,
        "Lower" => LOWER,
        "Upper" => UPPER,
        "Alpha" => LOWER | UPPER,
        "Digit" => DIGITS,
        "Alnum" => ALPHANUMERIC,
        "XDigit" => DIGITS | mask('a', 'f') | mask('A', 'F'),
        "Punct" => mask('!', '~') & !ALPHANUMERIC,
        "Graph" => mask('!', '~'),
        "Print" => mask(' ', '~'),
        "Blank" => mask(' ', ' ') | mask('\t', '\t'),
        "Space" => SPACE,
        "Cntrl" => !mask(' ', '~'),
        "ASCII" => u128::MAX,
        "L1" => return Some(CharSet::of_ranges([('\0', '\u{FF}')])),
        "all" => return Some(CharSet::all()),
        _ => return None,
    }))
}

fn category(name: &str, ignore_case: bool) -> Option<CharSet> {
    let bare = ["Is", "gc=", "general_category="].iter().find_map(|prefix| name.strip_prefix(prefix));
    let name = match bare.unwrap_or(name) {
        "Ll" | "Lt" | "Lu" if ignore_case => "LC",
        "LD" => return Some(CharSet::union(&[category("L", false)?, category("Nd", false)?])),
        name => CATEGORIES.split(' ').find(|known| *known == name)?,
    };
    let (today, assigned) = (unicode(&format!("gc={name}"))?, ASSIGNED.as_ref()?);
    let set = match name {
        "C" | "Cn" => CharSet::union(&[today, CharSet::all().without(assigned)]),
        _ => today.intersection(assigned),
    };
    Some(MOVED.iter().fold(set, |set, (chars, categories)| {
        let moved = CharSet::of_chars(chars);
        if categories.contains(&name) { CharSet::union(&[set, moved]) } else { set.without(&moved) }
    }))
}

fn unicode(query: &str) -> Option<CharSet> {
    match regex_syntax::parse(&format!(r"\p{{{query}}}")).ok()?.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            Some(CharSet::of_ranges(class.iter().map(|range| (range.start(), range.end()))))
        }
        HirKind::Literal(only) => str::from_utf8(&only.0).ok().map(CharSet::of_chars),
        _ => None,
    }
}
