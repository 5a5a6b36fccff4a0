//! What the result of `test` tells about the script's inputs.

use std::ops::Range;

use super::Outcome;
use crate::shell::Need;
use crate::shell::trace::Demand;
use crate::shell::value::{Origin, Value};

/// No guard that people write has more operands.
const LONGEST: usize = 64;

pub fn outcome(operands: &[Value], span: &Range<usize>) -> Outcome {
    let joined_by = |operator| operands.len() > 3 && operands.iter().any(|operand| operand.is(operator));
    let sides = |operator| operands.split(move |operand| operand.is(operator)).map(|side| outcome(side, span));
    let filled = |value: &Value| {
        let demand = |origin: &Origin| Demand { origin: origin.clone(), need: Need::NonEmpty, span: span.clone() };
        value.sole_input().map(demand).into_iter().collect()
    };
    let (if_true, if_false) = match operands {
        _ if operands.len() > LONGEST || operands.iter().any(|operand| operand.is("(")) => Default::default(),
        _ if joined_by("-o") => (Vec::new(), sides("-o").flat_map(|side| side.if_false).collect()),
        _ if joined_by("-a") => (sides("-a").flat_map(|side| side.if_true).collect(), Vec::new()),
        [not, rest @ ..] if not.is("!") => {
            let inner = outcome(rest, span);
            (inner.if_false, inner.if_true)
        }
        [value] => (filled(value), Vec::new()),
        [operator, value] if operator.is("-n") => (filled(value), Vec::new()),
        [operator, value] if operator.is("-z") => (Vec::new(), filled(value)),
        [value, operator, empty] if empty.is_empty() && operator.is("!=") => (filled(value), Vec::new()),
        [value, operator, empty] if empty.is_empty() && operator.is_any(&["=", "=="]) => (Vec::new(), filled(value)),
        [count, operator, number] => counted(count, operator, number, span).unwrap_or_default(),
        _ => Default::default(),
    };
    Outcome { if_true, if_false, ..Outcome::default() }
}

/// The last argument that is there if a comparison of `$#` holds, and if it does not.
fn counted(count: &Value, operator: &Value, number: &Value, span: &Range<usize>) -> Option<(Vec<Demand>, Vec<Demand>)> {
    let Origin::Count(gone) = count.origin()? else { return None };
    let number = usize::from(number.text()?.parse::<u8>().ok()?);
    let (if_true, if_false) = match operator.text()? {
        "-eq" | "=" | "==" => (number, usize::from(number == 0)),
        "-ne" | "!=" => (usize::from(number == 0), number),
        "-ge" => (number, 0),
        "-gt" => (number + 1, 0),
        "-lt" => (0, number),
        "-le" => (0, number + 1),
        _ => return None,
    };
    let present = |least: usize| {
        let origin = Origin::Argument(gone.saturating_add(least));
        (least > 0).then(|| Demand { origin, need: Need::Present, span: span.clone() }).into_iter().collect()
    };
    Some((present(if_true), present(if_false)))
}
