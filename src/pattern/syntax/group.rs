//! Groups, look-around and inline flags.

use super::source::invalid_at;
use super::{ParseResult, Parser, stop_parsing};
use crate::pattern::node::{Bounds, Regex};

/// Which look-behinds hold at a position is kept in the bits of a `u64`.
const MAX_LOOK_BEHINDS: usize = u64::BITS as usize;
/// Java adds up the length of a look-behind in an `int`, and does not always notice an overflow.
const MAX_LOOK_BEHIND_CHARS: usize = i32::MAX as usize / 2;

enum GroupKind {
    Plain,
    Atomic,
    Ahead { negated: bool },
    Behind { negated: bool },
}

impl Parser {
    /// Reads a group after its `(`. Flags that stand alone last until the enclosing group ends.
    pub(super) fn group(&mut self) -> ParseResult<Option<Regex>> {
        let (start, outer, atomic_groups) = (self.source.position(), self.flags, self.atomic_groups);
        let Some(kind) = self.group_kind()? else { return Ok(None) };
        let body = self.alternatives()?;
        if !self.eat(')') {
            return invalid_at(start, "an unclosed group");
        }
        self.flags = outer;
        Ok(Some(match kind {
            GroupKind::Plain => body,
            // Every way through a body of one length ends at the same place.
            GroupKind::Atomic if body.length().is_fixed() => body,
            GroupKind::Atomic => self.cannot_analyse("an atomic group"),
            GroupKind::Ahead { negated } => Regex::Ahead { body: Box::new(body), negated },
            GroupKind::Behind { .. } if self.atomic_groups > atomic_groups => self.cannot_analyse("an atomic group"),
            GroupKind::Behind { negated } => self.behind(body, negated, start)?,
        }))
    }

    /// Reads what follows `(` up to the body. `None` for a group that only sets flags.
    fn group_kind(&mut self) -> ParseResult<Option<GroupKind>> {
        self.skip_blanks();
        if !self.eat('?') {
            return Ok(Some(GroupKind::Plain));
        }
        Ok(Some(match self.take_if(|c| matches!(c, '=' | '!' | '>' | '<')) {
            Some('>') => {
                self.atomic_groups += 1;
                GroupKind::Atomic
            }
            Some('<') => match self.take_if(|c| matches!(c, '=' | '!')) {
                Some(sign) => GroupKind::Behind { negated: sign == '!' },
                None => return self.declare_name().map(|()| Some(GroupKind::Plain)),
            },
            Some(sign) => GroupKind::Ahead { negated: sign == '!' },
            None => return Ok(self.inline_flags()?.then_some(GroupKind::Plain)),
        }))
    }

    /// Sets the flags, and tells whether a body follows them.
    fn inline_flags(&mut self) -> ParseResult<bool> {
        let mut on = true;
        loop {
            match self.take() {
                Some('i') => self.flags.ignore_case = on,
                Some('m') => self.flags.multiline = on,
                Some('s') => self.flags.dot_all = on,
                Some('d') => self.flags.unix_lines = on,
                Some('x') => self.flags.comments = on,
                Some('u') => self.flags.unicode_case = on,
                Some('U') if on => return stop_parsing("Unicode classes, the flag U"),
                Some('U') => self.flags.unicode_case = false,
                Some('c') if on => return stop_parsing("canonical equivalence, the flag c"),
                Some('c') => {}
                Some('-') if on => on = false,
                Some(':') => return Ok(true),
                Some(')') => return Ok(false),
                _ => return self.invalid("an unknown flag or kind of group"),
            }
        }
    }

    fn declare_name(&mut self) -> ParseResult<()> {
        let name = self.name()?;
        if self.names.insert(name) { Ok(()) } else { self.invalid("a group name that is used twice") }
    }

    /// What follows a `<`.
    pub(super) fn name(&mut self) -> ParseResult<String> {
        let start = self.source.position();
        let name = self.take_while(char::is_ascii_alphanumeric);
        if self.eat('>') && name.starts_with(char::is_alphabetic) {
            Ok(name)
        } else {
            invalid_at(start, "a group name that is not a letter and then letters or digits")
        }
    }

    fn behind(&mut self, body: Regex, negated: bool, start: usize) -> ParseResult<Regex> {
        if self.unsupported.is_some() || body.has(&mut |node| matches!(node, Regex::Ahead { .. } | Regex::End)) {
            return Ok(self.cannot_analyse("a look-behind that also looks ahead"));
        }
        if body.has(&mut repeats_a_choice) {
            return invalid_at(start, "a look-behind with no obvious maximum length");
        }
        if body.has(&mut is_unlimited) {
            return Ok(self.cannot_analyse("a look-behind of unlimited length"));
        }
        if body.consumes_from('\u{E000}') {
            // Java steps back by UTF-16 units, and may land inside a character.
            self.ascii_only.get_or_insert("a look-behind at any character");
        }
        let index = self.look_behinds.iter().position(|known| *known == body).unwrap_or(self.look_behinds.len());
        if index == MAX_LOOK_BEHINDS {
            return Ok(self.cannot_analyse("too many look-behinds"));
        }
        if index == self.look_behinds.len() {
            self.look_behinds.push(body);
        }
        Ok(Regex::Behind { index, negated })
    }
}

fn is_unlimited(node: &Regex) -> bool {
    node.length().max > MAX_LOOK_BEHIND_CHARS
        || matches!(node, Regex::Repeat { count, .. } if count.max > MAX_LOOK_BEHIND_CHARS)
}

/// Whether this repeats a body that has alternatives. Java does not work out the length of such a loop.
fn repeats_a_choice(node: &Regex) -> bool {
    let mut is_choice = |node: &Regex| match node {
        Regex::Either(..) => true,
        Regex::Repeat { count, .. } => !count.is_fixed(),
        _ => false,
    };
    matches!(node, Regex::Repeat { body, count, .. } if *count != (Bounds { min: 0, max: 1 }) && body.has(&mut is_choice))
}
