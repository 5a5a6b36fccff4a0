"""How much a macro may say, and how long it may take."""

from engine.account import StackError
from engine.confirm.result import Result, confirmed, not_tested, refuted
from engine.confirm.scratch import Scratch

# No part of this line repeats, so a cut anywhere shows.
FAILURE_LINE = "".join(f"word-{number:04} " for number in range(100))[:-1] + "!"
# This is more than the `Timeout` of the function in template.yaml.
SLOW_SECONDS = 110


def failure_line(scratch: Scratch) -> Result:
    try:
        scratch.account.create_stack(scratch.new_stack("line"), scratch.observed(), {"Refusal": FAILURE_LINE})
    except StackError as error:
        return judge_failure_line(str(error))
    return not_tested("The macro's failure did not fail the stack.")


def judge_failure_line(events: str) -> Result:
    if FAILURE_LINE in events:
        return confirmed(f"The stack's events have all {len(FAILURE_LINE):,} bytes.")
    if "failed with: " in events:
        return refuted(f"The stack's events have only this: {events}")
    return not_tested(f"The stack failed for another reason: {events}")


def time_limit(scratch: Scratch) -> Result:
    if not scratch.is_aws:
        return not_tested("How long an emulator waits says nothing about AWS.")
    return slow_transform(scratch, SLOW_SECONDS)


def slow_transform(scratch: Scratch, seconds: int) -> Result:
    # This one must succeed, so that a failure of the next can be put down to the time.
    scratch.account.create_change_set(scratch.new_stack("quick"), scratch.observed(), {})
    try:
        scratch.account.create_change_set(scratch.new_stack("slow"), scratch.observed(), {"Seconds": str(seconds)})
    except StackError as error:
        return refuted(f"A transform of {seconds} seconds failed: {error}")
    return confirmed(f"A transform of {seconds} seconds succeeded.")
