"""What the test of one assumption finds."""

from dataclasses import dataclass
from enum import Enum


class Status(Enum):
    CONFIRMED = "confirmed"
    REFUTED = "refuted"
    NOT_TESTED = "not tested"


@dataclass
class Result:
    status: Status
    reason: str


def confirmed(reason: str) -> Result:
    return Result(Status.CONFIRMED, reason)


def refuted(reason: str) -> Result:
    return Result(Status.REFUTED, reason)


def not_tested(reason: str) -> Result:
    return Result(Status.NOT_TESTED, reason)
