//! Parameter declarations and the values that they admit.

use std::cell::OnceCell;
use std::rc::Rc;

use super::cursor::{Cursor, Site};
use crate::pattern::{Invalid, Language, Pattern, RegexSolver, Unanalysable};

pub struct Parameter {
    pub name: Rc<str>,
    /// The declaration, and its key.
    pub at: Cursor,
    pub site: Site,
    /// Shared by the parameters of one template.
    pub(super) solver: Rc<RegexSolver>,
    pattern: OnceCell<Option<Result<Pattern, Invalid>>>,
    language: OnceCell<Result<Language, Unanalysable>>,
}

/// The first constraint that a value breaks.
pub struct Breach {
    pub constraint: Cursor,
    /// As in "the value ...".
    pub reason: String,
}

/// Whatever CloudFormation reads as a `Number`, and a little more.
const NUMBER: &str = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?";

/// CloudFormation looks values of these types up in the account, so they are real ids.
const ID_TYPES: [(&str, &str); 6] = [
    ("AWS::EC2::Image::Id", "ami"),
    ("AWS::EC2::Instance::Id", "i"),
    ("AWS::EC2::SecurityGroup::Id", "sg"),
    ("AWS::EC2::Subnet::Id", "subnet"),
    ("AWS::EC2::Volume::Id", "vol"),
    ("AWS::EC2::VPC::Id", "vpc"),
];

impl Parameter {
    pub fn all(template: &Cursor) -> Vec<Rc<Self>> {
        let Some(section) = template.get("Parameters") else { return Vec::new() };
        let solver = Rc::new(RegexSolver::default());
        let declare = |(name, at): (Rc<str>, Cursor)| {
            let site = section.key_site(&name);
            Rc::new(Self {
                name,
                at,
                site,
                solver: solver.clone(),
                pattern: OnceCell::new(),
                language: OnceCell::new(),
            })
        };
        section.entries().into_iter().map(declare).collect()
    }

    pub fn kind(&self) -> &str {
        self.scalar("Type").unwrap_or("String")
    }

    fn scalar(&self, key: &str) -> Option<&str> {
        self.at.node.get(key)?.as_scalar()
    }

    pub fn default(&self) -> Option<&str> {
        self.scalar("Default")
    }

    pub fn is_secret(&self) -> bool {
        self.scalar("NoEcho").is_some_and(|flag| flag.eq_ignore_ascii_case("true"))
    }

    /// What a deployer gives is a key in Parameter Store, and the constraints are on that key.
    pub fn is_stored(&self) -> bool {
        self.kind().starts_with("AWS::SSM::Parameter::Value<")
    }

    /// Whether this very declaration is in the list. A name would not tell, since a nested stack may reuse it.
    pub fn is_among(self: &Rc<Self>, others: &[Rc<Self>]) -> bool {
        others.iter().any(|other| Rc::ptr_eq(other, self))
    }

    pub fn is_list(&self) -> bool {
        self.kind().contains("List")
    }

    pub fn is_number(&self) -> bool {
        matches!(self.kind(), "Number" | "List<Number>")
    }

    /// A value as its items: a list is split at commas and trimmed.
    pub fn split(&self, value: &str) -> Vec<String> {
        if self.is_list() { value.split(',').map(|item| item.trim().into()).collect() } else { vec![value.into()] }
    }

    pub fn pattern(&self) -> Option<&Result<Pattern, Invalid>> {
        self.pattern.get_or_init(|| self.pattern_text().map(Pattern::parse)).as_ref()
    }

    pub fn pattern_text(&self) -> Option<&str> {
        self.at.node.get("AllowedPattern")?.spelling()
    }

    /// An unquoted `yes` may be compared as `yes` or as `true`, so both count.
    pub fn allowed_values(&self) -> Option<Vec<&str>> {
        let values = self.at.node.get("AllowedValues")?.as_list()?;
        let mut allowed: Vec<_> =
            values.iter().flat_map(|value| [value.as_scalar(), value.spelling()]).flatten().collect();
        allowed.dedup();
        Some(allowed)
    }

    /// The constraints that the declaration spells out, as opposed to those of its type.
    pub fn constraints(&self) -> impl Iterator<Item = Cursor> {
        let keys = ["AllowedValues", "AllowedPattern", "MinLength", "MaxLength", "MinValue", "MaxValue"];
        keys.into_iter().filter_map(|key| self.at.get(key))
    }

    fn bound(&self, key: &str) -> Option<f64> {
        self.scalar(key)?.parse().ok()
    }

    /// CloudFormation applies lengths to strings alone.
    pub fn length(&self, key: &str) -> Option<usize> {
        self.scalar(key).filter(|_| !self.is_list() && !self.is_number())?.parse().ok()
    }

    /// Checks one value, or one item of a list, against the constraints.
    pub fn breach(&self, value: &str) -> Result<Option<Breach>, Unanalysable> {
        let breach = |key: &str, reason: String| Ok(self.at.get(key).map(|constraint| Breach { constraint, reason }));
        let number = value.trim().parse::<f64>().ok().filter(|number| number.is_finite() && self.is_number());
        if self.is_number() && number.is_none() {
            return breach("Type", "is not a number".into());
        }
        let same = |allowed: &&str| *allowed == value || (number.is_some() && allowed.parse().ok() == number);
        if let Some(allowed) = self.allowed_values().filter(|allowed| !allowed.iter().any(same)) {
            return breach("AllowedValues", format!("is not one of {}", allowed.join(", ")));
        }
        let length = value.chars().count();
        if let Some(least) = self.length("MinLength").filter(|least| length < *least) {
            return breach("MinLength", format!("is shorter than {least} characters"));
        }
        if let Some(most) = self.length("MaxLength").filter(|most| length > *most) {
            return breach("MaxLength", format!("is longer than {most} characters"));
        }
        if let Some(least) = self.bound("MinValue").filter(|least| number.is_some_and(|n| n < *least)) {
            return breach("MinValue", format!("is less than {least}"));
        }
        if let Some(most) = self.bound("MaxValue").filter(|most| number.is_some_and(|n| n > *most)) {
            return breach("MaxValue", format!("is more than {most}"));
        }
        match self.pattern() {
            Some(Ok(pattern)) if !self.solver.matches(pattern, value)? => {
                breach("AllowedPattern", "does not match its AllowedPattern as a whole".into())
            }
            _ => Ok(None),
        }
    }

    /// Whether the constraints are known to refuse a value, or any item of a list.
    pub fn refuses(&self, value: &str) -> bool {
        self.split(value).iter().any(|item| matches!(self.breach(item), Ok(Some(_))))
    }

    /// The strings that the constraints admit, for a list each item. Of ranges, only those of counts
    /// are kept, so [`Self::breach`] has the last word on numbers.
    pub fn language(&self) -> Result<Language, Unanalysable> {
        let own = self.pattern().and_then(|pattern| pattern.as_ref().ok());
        self.language.get_or_init(|| self.language_under(own)).clone()
    }

    /// What it would admit with this in place of its `AllowedPattern`.
    pub fn language_under(&self, pattern: Option<&Pattern>) -> Result<Language, Unanalysable> {
        let mut parts = Vec::from_iter(pattern.map(Pattern::language).transpose()?);
        if let (least, most) = (self.length("MinLength"), self.length("MaxLength"))
            && (least.is_some() || most.is_some())
        {
            parts.push(Language::length(least.unwrap_or(0), most));
        }
        match (self.allowed_values(), self.type_pattern().as_deref().map(Pattern::parse)) {
            (Some(allowed), _) => parts.push(Language::one_of(allowed)),
            (None, Some(Ok(pattern))) => parts.push(pattern.language()?),
            (None, _) => {}
        }
        Ok(parts.into_iter().reduce(|all, part| all.and(&part)).unwrap_or_else(Language::any))
    }

    fn type_pattern(&self) -> Option<String> {
        if self.is_number() {
            return Some(self.count_pattern().unwrap_or_else(|| NUMBER.into()));
        }
        let item = self.kind().strip_prefix("List<").and_then(|item| item.strip_suffix('>')).unwrap_or(self.kind());
        match ID_TYPES.iter().find(|(kind, _)| *kind == item) {
            Some((_, prefix)) => Some(format!("{prefix}-([0-9a-f]{{8}}|[0-9a-f]{{17}})")),
            None => (item.starts_with("AWS::") && !self.is_stored()).then(|| ".+".into()),
        }
    }

    /// Signs, fractions and exponents are left out where the range and the default suggest a count.
    fn count_pattern(&self) -> Option<String> {
        let count = |key| self.scalar(key).map(str::parse::<u64>).transpose().ok();
        let (least, most, _) = (count("MinValue")??, count("MaxValue")?, count("Default")?);
        let not_below = least.checked_sub(1).map(|below| format!("(?!({})$)", up_to(below))).unwrap_or_default();
        Some(format!("(?!0.){not_below}({})", most.map_or_else(|| "[0-9]+".into(), up_to)))
    }
}

/// A pattern for the whole numbers from zero to `most`.
fn up_to(most: u64) -> String {
    let digits = most.to_string();
    let shorter = (digits.len() > 1).then(|| format!("[0-9]{{1,{}}}", digits.len() - 1));
    let smaller = digits.char_indices().filter(|(_, digit)| *digit != '0').map(|(index, digit)| {
        format!("{}[0-{digit}&&[^{digit}]][0-9]{{{}}}", &digits[..index], digits.len() - index - 1)
    });
    shorter.into_iter().chain(smaller).chain([digits.clone()]).collect::<Vec<_>>().join("|")
}
