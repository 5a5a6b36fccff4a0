//! Proves that two expressions evaluate the same for all parameter values.

use std::collections::BTreeMap;

use super::arguments::quoted;
use super::item_by_item;
use crate::template::{Assignment, Condition, Cursor, Node, Scalars, Scope, SymbolicValue, Text};

/// Compares the two under each assignment of their conditions. A long list of conditional actions has more of
/// those than the solver takes on, and is compared item by item. `scope` must define the conditions of both.
pub fn are_equivalent(scope: &Scope, left: &Cursor, right: &Cursor) -> bool {
    if left.node == right.node {
        return true;
    }
    let left_value = SymbolicValue::of(left, scope, Scalars::Strings);
    let right_value = SymbolicValue::of(right, scope, Scalars::Strings);
    // An assignment under which only the left side has a value is a difference too.
    let right_decided = right_value.decided();
    let goal = left_value.decided().and(&Condition::any([right_decided.negated(), right_decided]));
    let difference = scope.search(&goal, &[], |assignment| {
        Ok(if are_equal(&left_value, &right_value, assignment) { None } else { Some(()) })
    });
    match difference {
        Ok(difference) => difference.is_none(),
        Err(_undecided) => item_by_item::are_equivalent(scope, left, right),
    }
}

/// Whether two values are equal once the assignment has made their choices. [`SymbolicValue::under`] would also
/// fill in today's parameter values, and so take `!Ref Bucket` for that parameter's default.
fn are_equal(left: &SymbolicValue, right: &SymbolicValue, assignment: &Assignment) -> bool {
    use SymbolicValue::{Absent, Items, List, Map, Plain};
    match (chosen(left, assignment), chosen(right, assignment)) {
        (Absent, Absent) => true,
        (List(left), List(right)) => {
            let left: Vec<_> = left.iter().filter(|item| is_present(item, assignment)).collect();
            let right: Vec<_> = right.iter().filter(|item| is_present(item, assignment)).collect();
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| are_equal(left, right, assignment))
        }
        (Map(left), Map(right)) => {
            let left: BTreeMap<_, _> = left.iter().map(|(key, value)| (key, value)).collect();
            let right: BTreeMap<_, _> = right.iter().map(|(key, value)| (key, value)).collect();
            left.keys()
                .chain(right.keys().filter(|key| !left.contains_key(*key)))
                .all(|key| are_equal(left.get(key).unwrap_or(&&Absent), right.get(key).unwrap_or(&&Absent), assignment))
        }
        (Items(left, _), Items(right, _)) => left.id == right.id,
        (Plain(left), Plain(right)) => quoted(left) == quoted(right),
        (left, right) => as_text(left).is_some_and(|text| Some(text) == as_text(right)),
    }
}

/// The branch that an assignment takes. A choice of which no branch holds stays, and equals nothing.
fn chosen<'a>(value: &'a SymbolicValue, assignment: &Assignment) -> &'a SymbolicValue {
    if let SymbolicValue::Choice(branches) = value
        && let Some((_, branch)) = branches.iter().find(|(when, _)| assignment.holds(when))
    {
        return chosen(branch, assignment);
    }
    value
}

fn is_present(value: &SymbolicValue, assignment: &Assignment) -> bool {
    !matches!(chosen(value, assignment), SymbolicValue::Absent)
}

/// A string as `Fn::Sub` would spell it, with each variable by its name.
fn as_text(value: &SymbolicValue) -> Option<String> {
    match value {
        SymbolicValue::Text(text, _) => Some(text.to_string()),
        SymbolicValue::Plain(node) => Node::as_scalar(node).map(|text| Text::literal(text).to_string()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::template::{Deployment, Document, File};

    /// What the solver and the item-by-item comparison say.
    fn answers(left: &str, right: &str) -> [bool; 2] {
        let text = format!(
            "Parameters: {{P: {{Type: String, Default: a}}, Q: {{Type: String}}}}\n\
             Conditions: {{C: !Equals [!Ref P, a], NotC: !Not [!Condition C], D: !Equals [!Ref Q, b]}}\n\
             Left: {left}\nRight: {right}\n"
        );
        let root = Document::parse(File::new("t.yaml", text.as_str())).ok().unwrap().root;
        let scope = Scope::new(&root, &Deployment::default());
        let (left, right) = (root.get("Left").unwrap(), root.get("Right").unwrap());
        [are_equivalent(&scope, &left, &right), item_by_item::are_equivalent(&scope, &left, &right)]
    }

    #[test]
    fn other_spellings_of_one_value_are_equivalent() {
        for (left, right) in [
            ("!Sub 'x${P}'", "!Join ['', [x, !Ref P]]"),
            ("[1, !If [C, x, y]]", "!If [NotC, ['1', y], ['1', x]]"),
            ("{A: x, B: !Ref AWS::NoValue}", "{A: x}"),
            ("[!If [C, x, !Ref AWS::NoValue], y]", "!If [C, [x, y], [y]]"),
        ] {
            assert_eq!(answers(left, right), [true; 2], "{left} and {right}");
        }
    }

    #[test]
    fn values_that_agree_only_in_some_deployments_are_not() {
        for (left, right) in [
            ("!Ref P", "a"),
            ("!Sub 'x${P}'", "'x${P}'"),
            ("[!If [C, x, y]]", "[x]"),
            ("[!If [C, x, y]]", "[!If [D, x, y]]"),
            ("{A: x}", "{A: x, B: !If [C, !Ref AWS::NoValue, y]}"),
            ("{A: [!If [C, x, !Ref AWS::NoValue]]}", "{A: !If [C, [x], !Ref AWS::NoValue]}"),
        ] {
            assert_eq!(answers(left, right), [false; 2], "{left} and {right}");
        }
    }
}
