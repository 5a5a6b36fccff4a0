//! Groups, look-around and inline flags.

use super::source::invalid_at;
use super::{Parsed, Parser, unreadable};
use crate::pattern::node::{Bounds, Node};

/// Which look-behinds hold at a position is kept in the bits of a `u64`.
const BEHINDS: usize = u64::BITS as usize;
/// Java adds up the length of a look-behind in an `int`, and does not always notice an overflow.
const BEHIND_CHARS: usize = i32::MAX as usize / 2;

enum Kind {
    Plain,
    Atomic,
    Ahead { negated: bool },
    Behind { negated: bool },
}

impl Parser {
    /// What follows a `(`. Flags that stand alone last until the enclosing group ends.
    pub(super) fn group(&mut self) -> Parsed<Option<Node>> {
        let (start, outer, atomic_groups) = (self.source.position(), self.flags, self.atomic_groups);
        let Some(kind) = self.kind()? else { return Ok(None) };
        let body = self.alternatives()?;
        if !self.eat(')') {
            return invalid_at(start, "an unclosed group");
        }
        self.flags = outer;
        Ok(Some(match kind {
            Kind::Plain => body,
            // Every way through a body of one length ends at the same place.
            Kind::Atomic if body.length().is_fixed() => body,
            Kind::Atomic => self.cannot_analyse("an atomic group"),
            Kind::Ahead { negated } => Node::Ahead { body: Box::new(body), negated },
            Kind::Behind { .. } if self.atomic_groups > atomic_groups => self.cannot_analyse("an atomic group"),
            Kind::Behind { negated } => self.behind(body, negated, start)?,
        }))
    }

    fn kind(&mut self) -> Parsed<Option<Kind>> {
        self.skip_blanks();
        if !self.eat('?') {
            return Ok(Some(Kind::Plain));
        }
        Ok(Some(match self.take_if(|c| matches!(c, '=' | '!' | '>' | '<')) {
            Some('>') => {
                self.atomic_groups += 1;
                Kind::Atomic
            }
            Some('<') => match self.take_if(|c| matches!(c, '=' | '!')) {
                Some(sign) => Kind::Behind { negated: sign == '!' },
                None => return self.declare_name().map(|()| Some(Kind::Plain)),
            },
            Some(sign) => Kind::Ahead { negated: sign == '!' },
            None => return Ok(self.inline_flags()?.then_some(Kind::Plain)),
        }))
    }

    /// Sets the flags, and tells whether a body follows them.
    fn inline_flags(&mut self) -> Parsed<bool> {
        let mut on = true;
        loop {
            match self.take() {
                Some('i') => self.flags.ignore_case = on,
                Some('m') => self.flags.multiline = on,
                Some('s') => self.flags.dot_all = on,
                Some('d') => self.flags.unix_lines = on,
                Some('x') => self.flags.comments = on,
                Some('u') => self.flags.unicode_case = on,
                Some('U') if on => return unreadable("Unicode classes, the flag U"),
                Some('U') => self.flags.unicode_case = false,
                Some('c') if on => return unreadable("canonical equivalence, the flag c"),
                Some('c') => {}
                Some('-') if on => on = false,
                Some(':') => return Ok(true),
                Some(')') => return Ok(false),
                _ => return self.invalid("an unknown flag or kind of group"),
            }
        }
    }

    fn declare_name(&mut self) -> Parsed<()> {
        let name = self.name()?;
        if self.names.insert(name) { Ok(()) } else { self.invalid("a group name that is used twice") }
    }

    /// What follows a `<`.
    pub(super) fn name(&mut self) -> Parsed<String> {
        let start = self.source.position();
        let name = self.take_while(char::is_ascii_alphanumeric);
        if self.eat('>') && name.starts_with(char::is_alphabetic) {
            Ok(name)
        } else {
            invalid_at(start, "a group name that is not a letter and then letters or digits")
        }
    }

    fn behind(&mut self, body: Node, negated: bool, start: usize) -> Parsed<Node> {
        if self.unsupported.is_some() || body.has(&mut |node| matches!(node, Node::Ahead { .. } | Node::End)) {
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
        let index = self.behinds.iter().position(|known| *known == body).unwrap_or(self.behinds.len());
        if index == BEHINDS {
            return Ok(self.cannot_analyse("too many look-behinds"));
        }
        if index == self.behinds.len() {
            self.behinds.push(body);
        }
        Ok(Node::Behind { index, negated })
    }
}

fn is_unlimited(node: &Node) -> bool {
    node.length().max > BEHIND_CHARS || matches!(node, Node::Repeat { count, .. } if count.max > BEHIND_CHARS)
}

/// Java compiles such a repetition to a general loop, whose length it does not work out.
fn repeats_a_choice(node: &Node) -> bool {
    let mut is_choice = |node: &Node| match node {
        Node::Either(..) => true,
        Node::Repeat { count, .. } => !count.is_fixed(),
        _ => false,
    };
    matches!(node, Node::Repeat { body, count, .. } if *count != (Bounds { min: 0, max: 1 }) && body.has(&mut is_choice))
}
