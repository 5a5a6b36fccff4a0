//! The shapes that an argument list can take: which items are there, and which of them are flags.

use std::rc::Rc;

use indexmap::IndexMap;

use super::Call;
use crate::template::{Answer, Case, Cases, Condition, Cursor, Part, Text, Undecided, Value, Variable};

const MOST_SHAPES: usize = 256;
/// Far more than PCS takes, since most may be left out.
const MOST_ITEMS: usize = 200;

/// The arguments that a script gets, in the deployments where `when` holds.
#[derive(Clone)]
pub struct Shape {
    pub when: Condition,
    pub words: Vec<Word>,
}

/// Which list of an expression, and which of its items.
pub type Item = (usize, usize);

/// One argument. If it starts with a hyphen it has one form, else as many as its conditions give it.
#[derive(Clone)]
pub struct Word {
    pub item: Item,
    pub at: Cursor,
    pub forms: Rc<[Form]>,
}

pub struct Form {
    pub when: Condition,
    pub text: Text,
    pub at: Cursor,
}

impl Form {
    /// Neither matched nor shown.
    pub fn is_secret(&self) -> bool {
        self.text.variables().any(|variable| super::secret::source(variable).is_some())
    }
}

impl Word {
    /// How it starts wherever `when` holds, and whether that is all of it.
    pub fn start(&self, when: &Condition) -> (String, bool) {
        let [form] = &self.forms[..] else { return (String::new(), false) };
        let is_current = || when.known() == Some(true) && !form.is_secret();
        match form.text.known().filter(|_| form.text.as_literal().is_some() || is_current()) {
            Some(whole) => (whole, true),
            None => (literal_start(&form.text).into(), false),
        }
    }
}

fn literal_start(text: &Text) -> &str {
    if let Some(Part::Literal(start)) = text.parts().first() { start } else { "" }
}

type Possible<'a> = &'a dyn Fn(&Condition) -> Answer;

impl Call<'_> {
    /// The shapes that can occur, and why any were left out.
    pub(super) fn shapes(&self, arguments: &Cases) -> (Vec<Shape>, Vec<Undecided>) {
        let (mut shapes, mut doubts) = (Vec::new(), Vec::new());
        for (list, case) in arguments.0.iter().enumerate() {
            let start = Shape { when: self.action.when.and(&case.when), words: Vec::new() };
            let items = self.items(case, &start.when).map_err(|reason| doubts.push(reason));
            let Ok(Some(items)) = items else { continue };
            let room = MOST_SHAPES.saturating_sub(shapes.len());
            let all = grow(&start, list, &items, room, &|when| self.scope.can_hold(when));
            shapes.extend(all.unwrap_or_else(|reason| {
                doubts.push(reason);
                grow(&start, list, &items, 1, &|when| if when.known() == Some(true) { Answer::Yes } else { Answer::No })
                    .unwrap_or_default()
            }));
        }
        (shapes, doubts)
    }

    /// Nothing if there is nothing to judge. What is no list at all is another rule's error.
    fn items(&self, case: &Case, when: &Condition) -> Result<Option<Rc<Vec<Cases>>>, Undecided> {
        let takes_anything = self.contract().is_none_or(|contract| contract.open && contract.arguments.is_empty());
        let items = match &case.value {
            Value::Absent => Rc::default(),
            Value::List(items) => items.clone(),
            Value::Items(list) if list.value.is_some() && when.known() == Some(true) => {
                Rc::new(items_of(list, &case.at))
            }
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

fn grow(start: &Shape, list: usize, items: &[Cases], room: usize, possible: Possible) -> Result<Vec<Shape>, Undecided> {
    let mut shapes = vec![start.clone()];
    for (index, item) in items.iter().enumerate() {
        let Some(options) = options(item, (list, index)) else { return Ok(Vec::new()) };
        if let [(_, word)] = &options[..] {
            shapes.iter_mut().for_each(|shape| shape.words.extend(word.clone()));
            continue;
        }
        for shape in std::mem::take(&mut shapes) {
            for (when, word) in &options {
                let when = shape.when.and(when);
                match possible(&when) {
                    Answer::Yes => {
                        shapes.push(Shape { when, words: shape.words.iter().chain(word).cloned().collect() })
                    }
                    Answer::No => {}
                    Answer::Unknown(reason) => return Err(reason),
                }
            }
            if shapes.len() > room {
                return Err(Undecided::Other(format!("its conditions give it more than {MOST_SHAPES} shapes")));
            }
        }
    }
    Ok(shapes)
}

#[derive(PartialEq, Eq, Hash)]
enum Kind {
    Absent,
    Plain,
    /// The index of its case.
    Hyphen(usize),
}

/// The ways in which an item can bear on the shape. Nothing if it can be something other than a string.
fn options(cases: &Cases, item: Item) -> Option<Vec<(Condition, Option<Word>)>> {
    let mut kinds = IndexMap::<Kind, Vec<&Case>>::new();
    for (index, case) in cases.0.iter().enumerate() {
        let kind = match &case.value {
            Value::Absent => Kind::Absent,
            Value::Text(text) if literal_start(text).starts_with('-') => Kind::Hyphen(index),
            Value::Text(_) => Kind::Plain,
            _ => return None,
        };
        kinds.entry(kind).or_default().push(case);
    }
    let form = |case: &&Case| match &case.value {
        Value::Text(text) => Some(Form { when: case.when.clone(), text: text.clone(), at: case.at.clone() }),
        _ => None,
    };
    let options = kinds.into_values().map(|cases| {
        let forms: Rc<[Form]> = cases.iter().filter_map(form).collect();
        let word = forms.first().map(|first| Word { item, at: first.at.clone(), forms: forms.clone() });
        (Condition::any(cases.iter().map(|case| case.when.clone())), word)
    });
    Some(options.collect())
}
