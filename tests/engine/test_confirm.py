"""`scripts/confirm-on-aws`, run on LocalStack beside a deployed macro that it must leave alone."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

from engine import templates
from engine.account import Account
from engine.confirm.limits import slow_transform
from engine.confirm.result import Status
from engine.confirm.rows import ROWS
from engine.confirm.scratch import Scratch
from engine.programs import ROOT, Project
from engine.server import LocalStack

SCRIPT = ROOT / "scripts/confirm-on-aws"


def documented_rows() -> list[list[str]]:
    """The cells of the CloudFormation table in docs/assumptions.md."""
    section = (ROOT / "docs/assumptions.md").read_text().split("\n## CloudFormation\n")[1].split("\n## ")[0]
    lines = [line for line in section.splitlines() if line.startswith("| ")]
    return [line.strip("| ").split(" | ") for line in lines[1:]]


def stacks(account: Account) -> dict[str, str]:
    """The status of every stack that there has ever been, by its id."""
    return {stack["StackId"]: stack["StackStatus"] for stack in account.cloudformation.list_stacks()["StackSummaries"]}


def inventory(account: Account) -> dict[str, object]:
    """All that the account holds of the kinds that the script makes."""
    client = account.session.client
    buckets = [bucket["Name"] for bucket in account.s3.list_buckets()["Buckets"]]
    return {
        "stacks": {stack: status for stack, status in stacks(account).items() if status != "DELETE_COMPLETE"},
        "buckets": {bucket: account.s3.list_object_versions(Bucket=bucket).get("Versions") for bucket in buckets},
        "functions": {function["FunctionArn"] for function in client("lambda").list_functions()["Functions"]},
        "roles": {role["Arn"] for role in client("iam").list_roles()["Roles"]},
        "policies": {policy["Arn"] for policy in client("iam").list_policies(Scope="Local")["Policies"]},
        "log groups": {group["logGroupName"] for group in client("logs").describe_log_groups()["logGroups"]},
        "parameters": {parameter["Name"] for parameter in client("ssm").describe_parameters()["Parameters"]},
    }


@pytest.fixture
def untouched(localstack: LocalStack, account: Account, project: Project, stack: str) -> Iterator[None]:
    """Fails a test that leaves the account changed, sends anything to PCS, or breaks the deployed macro."""
    account.deploy(stack, templates.read("group.yaml"), project.source_parameters)
    before, requests = inventory(account), localstack.requests_file.read_text()
    yield
    assert inventory(account) == before
    assert localstack.requests_file.read_text() == requests
    account.deploy(stack, templates.read("group.yaml"), project.source_parameters | {"HomeId": "fs-22222222"})


def confirm(answer: str, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [SCRIPT], input=answer, env=os.environ | environment, capture_output=True, text=True, check=False
    )


def stacks_made(account: Account, output: str) -> list[str]:
    """The ids of the stacks of the run that printed this, deleted or not."""
    [name] = set(re.findall(r"pcs-confirm-[0-9a-f]{12}", output))
    return [stack for stack in stacks(account) if f"/{name}-" in stack]


def test_the_script_has_the_rows_of_the_table() -> None:
    assert list(ROWS) == [row[0] for row in documented_rows()]


@pytest.mark.usefixtures("untouched")
@pytest.mark.parametrize("answer", ["no\n", ""])
def test_without_a_yes_nothing_is_made(account: Account, answer: str) -> None:
    run = confirm(answer)

    assert run.returncode == 2
    for text in ("Account:  000000000000", "Region:   us-east-1", "This endpoint is not AWS", "Nothing was made."):
        assert text in run.stdout
    assert stacks_made(account, run.stdout) == []


@pytest.mark.usefixtures("untouched")
def test_each_row_gets_the_result_that_the_table_gives_for_localstack(account: Account) -> None:
    run = confirm("yes\n")

    results = re.findall(r"^(confirmed|refuted|not tested): (.*)\n  (.+)", run.stdout, re.MULTILINE)
    documented = [(row[3].split(":")[0].lower(), row[0]) for row in documented_rows()]
    assert [(status, assumption) for status, assumption, _ in results] == documented, run.stdout + run.stderr
    assert "could not finish" not in run.stdout
    assert run.returncode == 1
    assert run.stdout.count("This endpoint is not AWS") == 2
    assert 0 < len(stacks_made(account, run.stdout)) <= 20


@pytest.mark.usefixtures("untouched")
def test_a_failure_leaves_nothing(account: Account, tmp_path: Path) -> None:
    cannot_publish = tmp_path / "pcs-lifecycle"
    cannot_publish.write_text('#!/bin/sh\ntest "$1" != publish\n')
    cannot_publish.chmod(0o755)

    run = confirm("yes\n", PCS_LIFECYCLE=str(cannot_publish))

    assert run.returncode == 2
    assert "publish --to" in run.stderr
    assert stacks_made(account, run.stdout) != []


@pytest.mark.usefixtures("untouched")
def test_ctrl_c_during_a_deployment_leaves_nothing(account: Account) -> None:
    earlier = stacks(account)
    pipe = subprocess.PIPE
    with subprocess.Popen([SCRIPT], stdin=pipe, stdout=pipe, stderr=pipe, text=True, start_new_session=True) as script:
        assert script.stdin and script.stdout and script.stderr
        script.stdin.write("yes\n")
        script.stdin.flush()

        while not any("-macro-" in stack for stack in stacks(account).keys() - earlier.keys()):
            assert script.poll() is None, script.communicate()
            time.sleep(0.1)
        # A terminal signals the whole process group. The second signal comes during the removal.
        os.killpg(script.pid, signal.SIGINT)
        next(line for line in script.stdout if line.startswith("Removing"))
        os.killpg(script.pid, signal.SIGINT)
        output, errors = script.stdout.read(), script.stderr.read()

    assert script.returncode == 2
    assert "interrupted" in errors
    assert "All that was made has been removed." in output


@pytest.mark.usefixtures("untouched")
def test_the_slow_transform_runs_though_the_script_keeps_it_for_aws(account: Account, tmp_path: Path) -> None:
    scratch = Scratch(account, tmp_path / "scratch")
    scratch.make_witness()
    try:
        assert slow_transform(scratch, seconds=1).status is Status.CONFIRMED
    finally:
        assert scratch.remove() == []
