//! Quantifiers. Greedy and reluctant ones admit the same whole values; possessive ones do not.

use super::source::invalid_at;
use super::{ParseResult, Parser};
use crate::pattern::node::{Bounds, Regex, UNBOUNDED};

impl Parser {
    /// The atom, with the quantifier that follows it, if one does.
    pub(super) fn repetition(&mut self, atom: Regex, has_line_break: bool) -> ParseResult<Regex> {
        self.skip_blanks();
        let count = match self.take_if(|c| matches!(c, '?' | '*' | '+' | '{')) {
            None => return Ok(atom),
            Some('?') => Bounds { min: 0, max: 1 },
            Some('*') => Bounds::ANY,
            Some('+') => Bounds { min: 1, max: UNBOUNDED },
            Some(_) => self.count()?,
        };
        if has_line_break {
            // Whether Java gives back the LF of a CRLF there depends on how it compiles the loop.
            self.cannot_analyse(r"\R inside a repetition");
        }
        self.skip_blanks();
        let is_possessive = self.take_if(|c| matches!(c, '?' | '+')) == Some('+');
        Ok(if is_possessive { self.possessive(atom, count) } else { Regex::repeat(atom, count) })
    }

    fn count(&mut self) -> ParseResult<Bounds> {
        let start = self.source.position();
        let Some(min) = self.bound()? else { return invalid_at(start, "a `{` that starts no count") };
        let max = if self.eat(',') { self.bound()?.unwrap_or(UNBOUNDED) } else { min };
        if !self.eat('}') {
            return invalid_at(start, "an unclosed count");
        }
        if max < min {
            invalid_at(start, "a count whose maximum is below its minimum")
        } else {
            Ok(Bounds { min, max })
        }
    }

    fn bound(&mut self) -> ParseResult<Option<usize>> {
        match self.number(10, usize::MAX) {
            (0, _) => Ok(None),
            (_, value) if i32::try_from(value).is_ok() => Ok(Some(value as usize)),
            _ => self.invalid("a count that is too large"),
        }
    }

    /// A possessive run of single characters stops at its maximum, or where no more follow.
    fn possessive(&mut self, atom: Regex, count: Bounds) -> Regex {
        let Regex::Char(set) = atom else { return self.cannot_analyse("a possessive quantifier on a group or anchor") };
        let one = || Regex::Char(set.clone());
        let no_more = Regex::Ahead { body: Box::new(one()), negated: true };
        let mut options = vec![Regex::sequence(vec![Regex::repeat(one(), count), no_more])];
        if count.max != UNBOUNDED {
            options.push(Regex::repeat(one(), Bounds::exactly(count.max)));
        }
        Regex::either(options)
    }
}
