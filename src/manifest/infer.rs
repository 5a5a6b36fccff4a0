//! The contract that a script's own text implies.

use crate::model::{Argument, Contract};
use crate::shell::{Analysis, Input, Need};

pub fn infer(analysis: &Analysis) -> Option<Contract> {
    let usage = analysis.usage.as_ref()?;
    let argument = |input: &Input| Argument {
        name: input.name.clone(),
        flag: input.flag.clone(),
        aliases: input.aliases.clone(),
        switch: input.flag.is_some() && !input.takes_value,
        optional: input.need == Need::Optional,
        may_be_empty: input.need == Need::Present,
        ..Argument::default()
    };
    Some(Contract { arguments: usage.inputs.iter().map(argument).collect(), inferred: true, open: usage.open })
}
