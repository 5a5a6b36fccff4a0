//! The parser's conditional and arithmetic expressions as calls of `test`.

use shuck_ast::{
    ArithmeticBinaryOp as Op, ArithmeticExpr as Arithmetic, ArithmeticExprNode, ArithmeticLvalue, ConditionalBinaryOp,
    ConditionalExpr, ConditionalUnaryOp, Span,
};

use super::words::any_argument;
use super::{Converter, range};
use crate::shell::syntax::{Command, Word, WordSegment, text};

impl Converter<'_> {
    pub(super) fn test(self, expression: &ConditionalExpr) -> Command {
        let operands = match expression {
            ConditionalExpr::Parenthesized(inner) => return self.test(&inner.expr),
            ConditionalExpr::Unary(unary) if unary.op == ConditionalUnaryOp::Not => {
                return Command::Not(self.test(&unary.expr).into());
            }
            ConditionalExpr::Binary(it) => match it.op {
                ConditionalBinaryOp::And => return Command::And([self.test(&it.left), self.test(&it.right)].into()),
                ConditionalBinaryOp::Or => return Command::Or([self.test(&it.left), self.test(&it.right)].into()),
                _ => vec![self.operand(&it.left), text(it.op.as_str()), self.operand(&it.right)],
            },
            ConditionalExpr::Unary(unary) => vec![text(unary.op.as_str()), self.operand(&unary.expr)],
            single => vec![self.operand(single)],
        };
        call_test(operands, expression.span())
    }

    /// One operand of `[[ ]]`. Words are not split there, so an empty text is appended, which keeps the walk from
    /// splitting it.
    fn operand(self, expression: &ConditionalExpr) -> Word {
        let mut word = match expression {
            ConditionalExpr::Word(word) | ConditionalExpr::Regex(word) => self.word(word),
            ConditionalExpr::Pattern(pattern) => self.pattern(pattern),
            ConditionalExpr::VarRef(variable) => vec![WordSegment::Sets(variable.name.to_string())],
            nested => vec![WordSegment::Substitution(self.test(nested))],
        };
        word.extend(text(""));
        word
    }

    pub(super) fn arithmetic_test(self, expression: Option<&ArithmeticExprNode>, span: Span) -> Command {
        let side = |side: &ArithmeticExprNode| match &side.kind {
            Arithmetic::Number(number) => text(number.slice(self.text)),
            Arithmetic::ShellWord(word) => self.word(word),
            _ => vec![self.arithmetic(Some(side))],
        };
        if let Some(Arithmetic::Binary { left, op, right }) = expression.map(|node| &node.kind)
            && let Some(comparison) = comparison(*op)
        {
            return call_test(vec![side(left), text(comparison), side(right)], span);
        }
        call_test(vec![vec![self.arithmetic(expression)]], span)
    }

    pub(super) fn arithmetic(self, expression: Option<&ArithmeticExprNode>) -> WordSegment {
        let of = |inner: &[&ArithmeticExprNode]| inner.iter().map(|node| self.arithmetic(Some(node))).collect();
        WordSegment::Computed(match expression.map(|node| &node.kind) {
            None => vec![any_argument()],
            Some(Arithmetic::Number(_)) => Vec::new(),
            // A bare name may be the target of `++`.
            Some(Arithmetic::Variable(name)) => vec![WordSegment::Sets(name.to_string())],
            Some(Arithmetic::ShellWord(word)) => self.word(word),
            Some(
                Arithmetic::Indexed { index: inner, .. }
                | Arithmetic::Parenthesized { expression: inner }
                | Arithmetic::Unary { expr: inner, .. }
                | Arithmetic::Postfix { expr: inner, .. },
            ) => of(&[inner]),
            Some(Arithmetic::Binary { left, right, .. }) => of(&[left, right]),
            Some(Arithmetic::Conditional { condition, then_expr, else_expr }) => of(&[condition, then_expr, else_expr]),
            Some(Arithmetic::Assignment { target, value, .. }) => {
                let (ArithmeticLvalue::Variable(name) | ArithmeticLvalue::Indexed { name, .. }) = target;
                vec![self.arithmetic(Some(value)), WordSegment::Sets(name.to_string())]
            }
        })
    }
}

fn call_test(operands: Vec<Word>, span: Span) -> Command {
    Command::of_words([text("test")].into_iter().chain(operands).collect(), range(span))
}

fn comparison(operator: Op) -> Option<&'static str> {
    Some(match operator {
        Op::LessThan => "-lt",
        Op::LessThanOrEqual => "-le",
        Op::GreaterThan => "-gt",
        Op::GreaterThanOrEqual => "-ge",
        Op::Equal => "-eq",
        Op::NotEqual => "-ne",
        _ => return None,
    })
}
