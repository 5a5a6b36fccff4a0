//! The variants of an argument list: which items are there, and which of them are flags.

use std::rc::Rc;

use indexmap::IndexMap;

use super::invocation::Invocation;
use crate::template::{Answer, Case, Cases, Condition, Cursor, Part, Text, Undecided, Value, Variable};

const MOST_VARIANTS: usize = 256;
/// Far more than PCS takes, since most may be left out.
const MOST_ITEMS: usize = 200;

/// The arguments that a script gets, in the deployments where `when` holds.
#[derive(Clone)]
pub struct Variant {
    pub when: Condition,
    pub words: Vec<Word>,
}

/// Which list of an expression, and which of its items.
pub type ItemId = (usize, usize);

/// One argument. If it starts with a hyphen it has one alternative, else as many as its conditions give it.
#[derive(Clone)]
pub struct Word {
    pub item: ItemId,
    pub at: Cursor,
    pub alternatives: Rc<[Alternative]>,
}

/// One text that a word can be.
pub struct Alternative {
    pub when: Condition,
    pub text: Text,
    pub at: Cursor,
}

impl Alternative {
    /// Whether it holds a secret, which is neither matched nor shown.
    pub fn is_secret(&self) -> bool {
        self.text.variables().any(|variable| variable.secret_parameter().is_some() || variable.refers_to_secret())
    }
}

impl Word {
    /// How it starts wherever `when` holds, and whether that is all of it.
    pub fn start(&self, when: &Condition) -> (String, bool) {
        let [only] = &self.alternatives[..] else { return (String::new(), false) };
        if let Some(whole) = only.text.known()
            && (only.text.as_literal().is_some() || (when.known() == Some(true) && !only.is_secret()))
        {
            return (whole, true);
        }
        (literal_start(&only.text).into(), false)
    }
}

fn literal_start(text: &Text) -> &str {
    if let Some(Part::Literal(start)) = text.parts().first() { start } else { "" }
}

type CanHold<'a> = &'a dyn Fn(&Condition) -> Answer;

/// The variants that can occur, and why any were left out.
pub fn of(invocation: &Invocation, arguments: &Cases) -> (Vec<Variant>, Vec<Undecided>) {
    let (mut variants, mut doubts) = (Vec::new(), Vec::new());
    for (list, case) in arguments.0.iter().enumerate() {
        let start = Variant { when: invocation.action.when.and(&case.when), words: Vec::new() };
        let items = match items(invocation, case, &start.when) {
            Ok(Some(items)) => items,
            Ok(None) => continue,
            Err(reason) => {
                doubts.push(reason);
                continue;
            }
        };
        let room = MOST_VARIANTS.saturating_sub(variants.len());
        match expand(&start, list, &items, room, &|when| invocation.scope.can_hold(when)) {
            Ok(all) => variants.extend(all),
            Err(reason) => {
                // The variant of this deployment can still be checked.
                doubts.push(reason);
                let holds_now = |when: &Condition| if when.known() == Some(true) { Answer::Yes } else { Answer::No };
                variants.extend(expand(&start, list, &items, 1, &holds_now).unwrap_or_default());
            }
        }
    }
    (variants, doubts)
}

/// The items of one case of the list, or `None` if there is nothing to check. What is no list is another rule's error.
fn items(invocation: &Invocation, case: &Case, when: &Condition) -> Result<Option<Rc<Vec<Cases>>>, Undecided> {
    let takes_anything = invocation.contract().is_none_or(|contract| contract.open && contract.arguments.is_empty());
    let items = match &case.value {
        Value::Absent => Rc::default(),
        Value::List(items) => items.clone(),
        Value::Items(list) if list.value.is_some() && when.known() == Some(true) => Rc::new(items_of(list, &case.at)),
        Value::Text(text) if text.as_literal().is_some() => return Ok(None),
        Value::Items(_) | Value::Text(_) if !takes_anything => {
            return Err(Undecided::Other("its length is not known".into()));
        }
        _ => return Ok(None),
    };
    if items.len() > MOST_ITEMS {
        return Err(Undecided::Other(format!("it has more than {MOST_ITEMS} items")));
    }
    Ok(Some(items))
}

/// The items that a list has in this deployment, each under the list's constraints.
fn items_of(list: &Variable, at: &Cursor) -> Vec<Cases> {
    let items = list.value.iter().flatten().enumerate().map(|(index, value)| Variable {
        id: format!("{}[{index}]", list.id).into(),
        value: Some(vec![value.clone()]),
        ..list.clone()
    });
    items.map(|item| Cases::always(Value::Text(Text::variable(Rc::new(item))), at)).collect()
}

/// Splits a variant at each item that can be absent or a flag. It fails if that gives more than `room`.
fn expand(
    start: &Variant,
    list: usize,
    items: &[Cases],
    room: usize,
    can_hold: CanHold,
) -> Result<Vec<Variant>, Undecided> {
    let mut variants = vec![start.clone()];
    for (index, item) in items.iter().enumerate() {
        let Some(options) = options(item, (list, index)) else { return Ok(Vec::new()) };
        if let [(_, word)] = &options[..] {
            variants.iter_mut().for_each(|variant| variant.words.extend(word.clone()));
            continue;
        }
        for variant in std::mem::take(&mut variants) {
            for (when, word) in &options {
                let when = variant.when.and(when);
                match can_hold(&when) {
                    Answer::Yes => {
                        variants.push(Variant { when, words: variant.words.iter().chain(word).cloned().collect() })
                    }
                    Answer::No => {}
                    Answer::Unknown(reason) => return Err(reason),
                }
            }
            if variants.len() > room {
                return Err(Undecided::Other(format!("its conditions give it more than {MOST_VARIANTS} shapes")));
            }
        }
    }
    Ok(variants)
}

/// The cases of an item that have the same effect on how the list is parsed.
#[derive(PartialEq, Eq, Hash)]
enum CaseGroup {
    Absent,
    Plain,
    /// The index of its case.
    Hyphen(usize),
}

/// The ways in which an item can bear on the variant. Nothing if it can be something other than a string.
fn options(cases: &Cases, item: ItemId) -> Option<Vec<(Condition, Option<Word>)>> {
    let mut groups = IndexMap::<CaseGroup, Vec<&Case>>::new();
    for (index, case) in cases.0.iter().enumerate() {
        let group = match &case.value {
            Value::Absent => CaseGroup::Absent,
            Value::Text(text) if literal_start(text).starts_with('-') => CaseGroup::Hyphen(index),
            Value::Text(_) => CaseGroup::Plain,
            _ => return None,
        };
        groups.entry(group).or_default().push(case);
    }
    let alternative = |case: &&Case| match &case.value {
        Value::Text(text) => Some(Alternative { when: case.when.clone(), text: text.clone(), at: case.at.clone() }),
        _ => None,
    };
    let options = groups.into_values().map(|cases| {
        let alternatives: Rc<[Alternative]> = cases.iter().filter_map(alternative).collect();
        let word =
            alternatives.first().map(|first| Word { item, at: first.at.clone(), alternatives: alternatives.clone() });
        (Condition::any(cases.iter().map(|case| case.when.clone())), word)
    });
    Some(options.collect())
}
