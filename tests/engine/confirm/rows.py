"""The CloudFormation rows of docs/assumptions.md, word for word, each with its test."""

from collections.abc import Callable

from engine.confirm import limits, permissions, updates, values
from engine.confirm.result import Result
from engine.confirm.scratch import Scratch

ROWS: dict[str, Callable[[Scratch], Result]] = {
    (
        "An update with `--use-previous-template` skips the macro, and enforces the `PcsLifecycleSource` rule that the "
        "macro added"
    ): updates.previous_template,
    "A parameter of an SSM type arrives as its stored value": values.stored_value,
    "A `Number` arrives as text or as a number": values.number,
    "A `NoEcho` value may arrive clear or masked; it is never used": values.no_echo,
    (
        "In a nested change set, a value that is not known yet arrives as a `{{IntrinsicFunction:...}}` placeholder. "
        "The macro may not run again when the set is executed"
    ): updates.nested_change_set,
    "A failure line of 1,000 bytes is shown whole": limits.failure_line,
    "A transform may take longer than the function's 100 seconds": limits.time_limit,
    (
        "`lambda:InvokeFunction` is all that a deployer needs for the macro, with or without a service role"
    ): permissions.deployer_permission,
}
