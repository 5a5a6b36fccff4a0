"""How `scripts/confirm-on-aws` judges what only AWS can show it."""

import pytest

from engine.confirm.limits import FAILURE_LINE, judge_failure_line
from engine.confirm.permissions import judge_permission
from engine.confirm.result import Status
from engine.confirm.scratch import Call, is_aws
from engine.confirm.updates import RULE_MESSAGE, judge_placeholder, judge_rule


def test_only_the_message_of_the_rule_confirms_the_rule() -> None:
    assert judge_rule(f"assertion error: {RULE_MESSAGE}. To change it").status is Status.CONFIRMED
    assert judge_rule(None).status is Status.REFUTED
    assert judge_rule("Rate exceeded").status is Status.NOT_TESTED


def test_only_the_known_placeholder_confirms_the_nested_change_set() -> None:
    planned = Call("first", {"Value": "{{IntrinsicFunction:stack/Storage.Outputs.Handle/Fn::GetAtt}}"})
    once, twice = judge_placeholder(planned, planned), judge_placeholder(planned, Call("second", {"Value": "real"}))
    assert once.status is Status.CONFIRMED and "did not run again" in once.reason
    assert twice.status is Status.CONFIRMED and "ran again" in twice.reason

    other = Call("first", {"Value": "{{changeSet:KNOWN_AFTER_APPLY}}"})
    assert judge_placeholder(other, other).status is Status.REFUTED


def test_a_failure_line_that_lacks_one_byte_is_refuted() -> None:
    assert len(FAILURE_LINE.encode()) == 1000
    assert judge_failure_line(f"failed with: {FAILURE_LINE}. Rollback").status is Status.CONFIRMED
    assert judge_failure_line(f"failed with: {FAILURE_LINE[:-1]}. Rollback").status is Status.REFUTED
    assert judge_failure_line("Received malformed response").status is Status.NOT_TESTED


@pytest.mark.parametrize(
    ("outsider", "deployer", "service_role", "status"),
    [
        ("denied", None, None, Status.CONFIRMED),
        (None, None, None, Status.NOT_TESTED),
        ("denied", "denied", None, Status.REFUTED),
        ("denied", None, "denied", Status.REFUTED),
    ],
)
def test_a_permission_is_confirmed_only_where_its_lack_is_refused(
    outsider: str | None, deployer: str | None, service_role: str | None, status: Status
) -> None:
    assert judge_permission(outsider, deployer, service_role).status is status


def test_an_endpoint_is_known_by_its_host() -> None:
    assert is_aws("https://cloudformation.us-east-1.amazonaws.com")
    assert is_aws("https://cloudformation.cn-north-1.amazonaws.com.cn")
    assert not is_aws("http://127.0.0.1:4566/.amazonaws.com")
    assert not is_aws("https://cloudformation.us-east-1.amazonaws.com.example.org")
