//! Holds a policy's wildcards against actions and objects, where parts of either may be unknown.

use std::cell::RefCell;
use std::collections::HashMap;

use indexmap::IndexSet;

use crate::pattern::{Language, Pattern, RegexSolver, quote};
use crate::template::{Node, Part, Pseudo, Resource, Text, Unknown, Variable};

/// Unknown parts are spelt as characters from here on, which Unicode leaves to private use.
const FIRST_SYMBOL: u32 = 0xF_0000;

/// Spells text with one symbol for each unknown value, so that the same value can be recognised elsewhere.
pub struct ArnEncoder {
    /// The id of each symbol's variable.
    symbols: RefCell<IndexSet<String>>,
    /// What `Ref` and `Arn` give for each bucket in the template, by their variables' ids.
    buckets: HashMap<String, String>,
    solver: RegexSolver,
}

impl ArnEncoder {
    pub fn new(resources: &[Resource]) -> Self {
        let mut encoder = Self { symbols: RefCell::default(), buckets: HashMap::new(), solver: RegexSolver::default() };
        for bucket in resources.iter().filter(|resource| resource.kind() == "AWS::S3::Bucket") {
            if let Some((id, name)) = encoder.name_of(bucket) {
                encoder.buckets.extend([(format!("{id}.Arn"), format!("arn:aws:s3:::{name}")), (id, name)]);
            }
        }
        encoder
    }

    /// A name that CloudFormation makes up is no other bucket's.
    fn name_of(&self, bucket: &Resource) -> Option<(String, String)> {
        let only = |at| match &bucket.scope.evaluate(&at).texts().collect::<Vec<_>>()[..] {
            [(case, text)] if case.when.known() == Some(true) => Some(Text::clone(text)),
            _ => None,
        };
        let reference = only(bucket.at.holding(Node::call("Ref", Node::text(&*bucket.name))))?;
        let name = match bucket.property("BucketName") {
            Some(stated) => self.spell(&only(stated)?),
            None => format!("${{{}}}", bucket.name),
        };
        Some((reference.as_variable()?.id.to_string(), name))
    }

    pub fn spell(&self, text: &Text) -> String {
        let parts = text.parts().iter().map(|part| match part {
            Part::Literal(text) => self.literal(text),
            Part::Variable(variable) => self.variable(variable),
        });
        parts.collect()
    }

    /// IAM fills in `${...}` when it meets a request.
    fn literal(&self, text: &str) -> String {
        let mut pieces = text.split("${");
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |spelt, piece| match piece.split_once('}') {
            Some((name, rest)) => format!("{spelt}{}{rest}", self.symbol(name)),
            None => format!("{spelt}${{{piece}"),
        })
    }

    fn variable(&self, variable: &Variable) -> String {
        match variable.known().or(self.buckets.get(&*variable.id).map(String::as_str)) {
            Some(value) => value.into(),
            None if variable.kind == Unknown::Pseudo(Pseudo::Partition) => "aws".into(),
            None => self.symbol(&variable.id).into(),
        }
    }

    fn symbol(&self, id: &str) -> char {
        let (index, _) = self.symbols.borrow_mut().insert_full(id.into());
        u32::try_from(index).ok().and_then(|index| char::from_u32(FIRST_SYMBOL + index)).unwrap_or(char::MAX)
    }

    fn id(&self, symbol: char) -> Option<String> {
        self.symbols.borrow().get_index(u32::from(symbol).checked_sub(FIRST_SYMBOL)? as usize).cloned()
    }

    /// As `Fn::Sub` would have it.
    pub fn show(&self, spelt: &str) -> String {
        spelt.chars().map(|c| self.id(c).map_or(c.into(), |id| format!("${{{id}}}"))).collect()
    }

    /// Whether `wildcard` covers `BUCKET/KEY`, if that can be told.
    pub fn covers_object(&self, wildcard: &str, object: &str) -> Option<bool> {
        let in_any_partition = wildcard.strip_prefix("arn:aws").and_then(|rest| rest.split_once(':'));
        let wildcard = in_any_partition.map_or(wildcard.into(), |(_, rest)| format!("arn:aws:{rest}"));
        self.covers(&wildcard, &format!("arn:aws:s3:::{object}"))
    }

    /// Whether `wildcard` covers an action, if that can be told.
    pub fn covers_action(&self, wildcard: &str, action: &str) -> Option<bool> {
        self.covers(&wildcard.to_lowercase(), &action.to_lowercase())
    }

    fn covers(&self, wildcard: &str, name: &str) -> Option<bool> {
        let is_special = |c: &char| matches!(c, '*' | '?') || self.id(*c).is_some();
        // Most statements are about something else from their first letters on.
        let mut plain = wildcard.chars().zip(name.chars()).take_while(|(a, b)| !is_special(a) && !is_special(b));
        if plain.any(|(a, b)| a != b) {
            return Some(false);
        }
        let (covered, named) = (self.language(wildcard, name, ".*")?, self.language(name, wildcard, "[^:]*")?);
        if self.solver.common(&named, &covered).ok()?.is_none() {
            return Some(false);
        }
        let is_settled = wildcard.chars().all(|c| self.id(c).is_none() || name.contains(c));
        (is_settled && self.solver.common(&named, &covered.complement()).ok()?.is_none()).then_some(true)
    }

    /// An unknown value that the other side has too stands for itself. Any other can be `anything`.
    fn language(&self, spelt: &str, other: &str, anything: &str) -> Option<Language> {
        let piece = |c: char| match (c, self.id(c).filter(|_| !other.contains(c))) {
            ('*', _) => ".*".into(),
            ('?', _) => ".".into(),
            (_, Some(id)) if id.starts_with("AWS::") => "[^:/]+".into(),
            (_, Some(_)) => anything.into(),
            (_, None) => quote(&c.to_string()),
        };
        Pattern::parse(&spelt.chars().map(piece).collect::<String>()).ok()?.language().ok()
    }
}
