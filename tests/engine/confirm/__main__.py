"""Asks, sets up, prints a result for each row, and removes what it made."""

import argparse
import os
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import boto3

from engine.account import Account
from engine.confirm import interruption
from engine.confirm.result import Status, not_tested
from engine.confirm.rows import ROWS
from engine.confirm.scratch import FAILURES, Scratch

DESCRIPTION = """Tests the CloudFormation rows of docs/assumptions.md on a scratch AWS account. It says what it will
make, and asks first. The exit status is 0 if no row is refuted, 1 if one is, and 2 if it did not finish or left
something behind."""

PLAN = """\
Account:  {account}, as {caller}
Region:   {region}
Endpoint: {endpoint}

This will make the following there, and remove it at the end, also after a failure or Ctrl-C:
  - The bucket {name}, with the macro's code and the scripts in manifest/.
  - Up to 20 stacks named {name}-*. They hold two Lambda functions with their log groups,
    the macros {macro} and {witness}, Parameter Store values, IAM policies,
    and five IAM roles. Others in this account who may assume roles can use two of those to create change sets.
It makes no cluster, node group or instance, and leaves a macro named PcsLifecycle alone.
"""

NOT_AWS = "This endpoint is not AWS. The results describe it alone, and settle nothing about AWS."


def say(text: str) -> None:
    """Prints, unless the terminal has gone: that must not stop the removal."""
    with suppress(OSError):
        print(text)


def is_agreed(scratch: Scratch) -> bool:
    account = scratch.account
    identity = account.session.client("sts").get_caller_identity()
    print(
        PLAN.format(
            account=identity["Account"],
            caller=identity["Arn"],
            region=account.region,
            endpoint=account.cloudformation.meta.endpoint_url,
            name=scratch.name,
            macro=scratch.macro,
            witness=scratch.witness,
        )
    )
    if not scratch.is_aws:
        print(NOT_AWS)
    print("Type yes to go on: ", end="", flush=True)
    return sys.stdin.readline().strip().lower() == "yes"


def print_results(scratch: Scratch) -> int:
    counts: Counter[Status] = Counter()
    for assumption, test in ROWS.items():
        try:
            result = test(scratch)
        except FAILURES as error:
            result = not_tested(f"The test could not finish: {error}")
        counts[result.status] += 1
        print(f"\n{result.status.value}: {assumption}\n  {result.reason}")
    print("\n" + ", ".join(f"{counts[status]} {status.value}" for status in Status) + ".")
    if not scratch.is_aws:
        print(NOT_AWS)
    return 1 if counts[Status.REFUTED] else 0


def remove(scratch: Scratch) -> bool:
    """Gives whether all has gone."""
    say(f"\nRemoving {scratch.name}. Ctrl-C does not stop this.")
    left = scratch.remove()
    for line in left:
        say(f"Could not remove {line}")
    if not left:
        say("All that was made has been removed.")
    return not left


def run(scratch: Scratch) -> int:
    if not is_agreed(scratch):
        print("\nNothing was made.")
        return 2
    print("\nBuilding the macro and the command line.")
    built = scratch.build()

    interruption.hold()
    print("From here on, Ctrl-C takes effect when the step under way has ended, which can take a few minutes.")
    try:
        scratch.set_up(built)
        status = print_results(scratch)
    finally:
        is_clean = remove(scratch)
    return status if is_clean else 2


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/confirm-on-aws", description=DESCRIPTION)
    parser.add_argument("--region", default=os.environ.get("AWS_REGION"), help="in place of the configured Region")
    region = parser.parse_args().region
    try:
        account = Account(boto3.Session(region_name=region))
        # SAM and pcs-lifecycle must use the Region that the user is asked about.
        os.environ.update(AWS_REGION=account.region, AWS_DEFAULT_REGION=account.region)
        with TemporaryDirectory() as folder:
            return run(Scratch(account, Path(folder)))
    except FAILURES as error:
        print(f"confirm-on-aws: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("confirm-on-aws: interrupted", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
