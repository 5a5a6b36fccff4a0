//! Random patterns and values, over so few characters that they often meet.

use fastrand::Rng;

const LITERALS: &str = r"a a a a b b b A B 0 1 - _ / \. \. é É 😀 \n \r \t \x61 \x{1F600} \u0062 \uD83D\uDE00 \0141 \cJ
    \< \- \& ] } & # ~ \Qa.\E \Q1\E \Q\E \x85 \u2028 \e";
const SETS: &str = r"\d \D \w \W \s \S \h \H \v \V \p{Lower} \p{Upper} \P{Alpha} \p{Alnum} \p{Punct} \p{Graph} \p{Print}
    \p{Blank} \p{Cntrl} \p{XDigit} \p{Space} \p{ASCII}";
const CATEGORIES: &str = r"\pL \p{Lu} \P{Ll} \p{IsL} \p{gc=Nd} \pS \p{Z} \p{L1} \p{LD}";
const RANGES: &str = r"a-z a-b A-Z 0-9 +-a \x00-\x7F \t-\r a-é \u0000-\uFFFF \v-a - ^ . $";
const ANCHORS: &str = r"^ ^ $ $ \A \z \Z \G \b \B \R";
const OPENINGS: &str = "( ( ( (?: (?: (?= (?= (?! (?! (?<= (?<! (?i: (?s: (?m: (?-i: (?> (?<n>";
const FLAGS: &str = "(?i) (?s) (?m) (?m) (?d) (?md) (?x) (?-i) (?i-s) (?u)";
const QUANTIFIERS: &str = "* * * + + ? ? {2} {0} {1} {0,1} {0,2} {1,3} {2,} {2,3} *? +? ?? {1,2}? *+ ?+ {1,2}+";
const NOISE: &str = r"( ) [ ] [^ { } {1 , \ \Q \E && & - ^ $ | * + ? (? (?< > < = ! : \p \p{ \x \u \0 \c \1 \k<n> \y \N \X
    \b{g} \8 # (?x) [[:alpha:]] -- ~~ {3,1} {9999999999} \p{Foo}";
const VALUE_CHARS: &str = "aaaaaabbbbAB01-_/..  \n\n\r\r\t\x0B\u{85}\u{2028}éÉ😀\u{301}&#]^<";

pub struct Generator(pub Rng);

impl Generator {
    pub fn pattern(&mut self) -> String {
        let flags = if self.one_in(4) { self.pick(FLAGS) } else { "" };
        let mut pattern = flags.to_string() + &self.alternatives(3);
        while self.one_in(4) {
            let noise = if self.one_in(5) { [" ", "\n"][self.0.usize(..2)] } else { self.pick(NOISE) };
            pattern = self.spliced(&pattern, noise);
        }
        pattern
    }

    pub fn value(&mut self) -> String {
        (0..self.0.usize(..5)).map(|_| self.value_char()).collect()
    }

    pub fn near(&mut self, value: &str) -> String {
        let insert = if self.one_in(4) { String::new() } else { self.value_char().into() };
        self.spliced(value, &insert)
    }

    fn value_char(&mut self) -> char {
        self.0.choice(VALUE_CHARS.chars().collect::<Vec<_>>()).unwrap()
    }

    /// Puts `insert` somewhere, at times in place of a character.
    fn spliced(&mut self, text: &str, insert: &str) -> String {
        let (at, dropped) = (self.0.usize(..=text.chars().count()), usize::from(self.one_in(3)));
        text.chars().take(at).chain(insert.chars()).chain(text.chars().skip(at + dropped)).collect()
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.0.u8(..count) == 0
    }

    fn pick(&mut self, words: &'static str) -> &'static str {
        self.0.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap()
    }

    fn alternatives(&mut self, depth: u8) -> String {
        let sequence: String = (0..self.0.usize(..=4)).map(|_| self.item(depth)).collect();
        if self.one_in(4) { sequence + "|" + &self.alternatives(depth) } else { sequence }
    }

    fn item(&mut self, depth: u8) -> String {
        let atom = match self.0.u8(..24) {
            0..5 if depth > 0 => format!("{}{})", self.pick(OPENINGS), self.alternatives(depth - 1)),
            5..8 => self.class(2),
            8..11 => ".".into(),
            11..13 => self.pick(SETS).into(),
            13..16 => self.pick(ANCHORS).into(),
            16 => return self.pick(FLAGS).into(),
            _ => self.pick(LITERALS).into(),
        };
        if self.one_in(3) { atom + self.pick(QUANTIFIERS) } else { atom }
    }

    fn class(&mut self, depth: u8) -> String {
        let opening = if self.one_in(4) { "[^" } else { "[" };
        let mut class = opening.to_string() + &self.member(depth);
        for _ in 0..self.0.u8(..4) {
            class += if self.one_in(4) { "&&" } else { "" };
            class += &self.member(depth);
        }
        class + "]"
    }

    fn member(&mut self, depth: u8) -> String {
        match self.0.u8(..30) {
            0..6 if depth > 0 => self.class(depth - 1),
            6..15 => self.pick(RANGES).into(),
            15..19 => self.pick(SETS).into(),
            19 => self.pick(CATEGORIES).into(),
            _ => self.pick(LITERALS).into(),
        }
    }
}
