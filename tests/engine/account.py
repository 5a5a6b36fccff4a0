"""Stacks and buckets in one account and Region, on AWS or on LocalStack."""

from __future__ import annotations

import json
import secrets
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import boto3
from botocore.exceptions import ClientError

if TYPE_CHECKING:
    from mypy_boto3_cloudformation.literals import CapabilityType
    from mypy_boto3_cloudformation.type_defs import DescribeChangeSetOutputTypeDef, ParameterTypeDef, StackTypeDef

Json = dict[str, Any]
# A value of `None` keeps the stack's present one.
Parameters = Mapping[str, str | None]
T = TypeVar("T")

CAPABILITIES: list[CapabilityType] = ["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"]


class StackError(Exception):
    """CloudFormation refused a template, or could not deploy it. The message is its reason."""


def wait_for(what: str, poll: Callable[[], T | None], seconds: float = 900) -> T:
    """Polls until there is an answer: quickly at first, and then seldom enough for AWS."""
    deadline, pause = time.monotonic() + seconds, 0.05
    while (answer := poll()) is None:
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} seconds for {what}")
        time.sleep(pause)
        pause = min(pause * 1.3, 5)
    return answer


def parameter_list(parameters: Parameters) -> list[ParameterTypeDef]:
    return [
        {"ParameterKey": key, "UsePreviousValue": True}
        if value is None
        else {"ParameterKey": key, "ParameterValue": value}
        for key, value in parameters.items()
    ]


class Account:
    def __init__(self, session: boto3.Session) -> None:
        self.session = session
        self.region = session.region_name
        self.cloudformation = session.client("cloudformation")
        self.s3 = session.client("s3")

    def stack(self, name: str) -> StackTypeDef | None:
        try:
            stack = self.cloudformation.describe_stacks(StackName=name)["Stacks"][0]
        except ClientError as error:
            if "does not exist" in str(error):
                return None
            raise
        return None if stack["StackStatus"] == "DELETE_COMPLETE" else stack

    def settled_status(self, name: str) -> str:
        """Waits until nothing is under way in a stack. One that does not exist counts as deleted."""

        def poll() -> str | None:
            stack = self.stack(name)
            status = stack["StackStatus"] if stack else "DELETE_COMPLETE"
            return None if status.endswith("_IN_PROGRESS") and status != "REVIEW_IN_PROGRESS" else status

        return wait_for(f"the stack {name}", poll)

    def wait_for_success(self, name: str) -> None:
        status = self.settled_status(name)
        if status not in ("CREATE_COMPLETE", "UPDATE_COMPLETE"):
            raise StackError(f"{name} is in {status}: {'; '.join(self.event_reasons(name))}")

    def event_reasons(self, name: str) -> list[str]:
        pages = self.cloudformation.get_paginator("describe_stack_events").paginate(StackName=name)
        events = [event for page in pages for event in page["StackEvents"]]
        return [event["ResourceStatusReason"] for event in events if event.get("ResourceStatusReason")]

    def create_stack(self, name: str, template: str, parameters: Parameters) -> None:
        """Creates a stack with no change set."""
        self.cloudformation.create_stack(
            StackName=name, TemplateBody=template, Parameters=parameter_list(parameters), Capabilities=CAPABILITIES
        )
        self.wait_for_success(name)

    def create_change_set(
        self, name: str, template: str, parameters: Parameters, options: Json | None = None
    ) -> DescribeChangeSetOutputTypeDef:
        """Runs a template's transforms, for a new stack or for an update. `options` are further keys of the request."""
        change_set = self.cloudformation.create_change_set(
            StackName=name,
            ChangeSetName=f"change-{secrets.token_hex(4)}",
            ChangeSetType="UPDATE" if self.stack(name) else "CREATE",
            TemplateBody=template,
            Parameters=parameter_list(parameters),
            Capabilities=CAPABILITIES,
            **(options or {}),
        )
        description = self.settled_change_set(change_set["Id"])
        if description["Status"] == "FAILED":
            raise StackError(description["StatusReason"])
        return description

    def settled_change_set(self, arn: str) -> DescribeChangeSetOutputTypeDef:
        def poll() -> DescribeChangeSetOutputTypeDef | None:
            description = self.cloudformation.describe_change_set(ChangeSetName=arn)
            return description if description["Status"] in ("CREATE_COMPLETE", "FAILED") else None

        return wait_for(f"the change set {arn}", poll)

    def execute(self, change_set: DescribeChangeSetOutputTypeDef) -> None:
        self.cloudformation.execute_change_set(ChangeSetName=change_set["ChangeSetId"])

        # The stack can keep its old status for a moment.
        def poll() -> str | None:
            status = self.cloudformation.describe_change_set(ChangeSetName=change_set["ChangeSetId"])["ExecutionStatus"]
            return None if status in ("AVAILABLE", "EXECUTE_IN_PROGRESS") else status

        wait_for(f"a change set of {change_set['StackName']} to be executed", poll)
        self.wait_for_success(change_set["StackName"])

    def deploy(self, name: str, template: str, parameters: Parameters) -> None:
        """Creates or updates a stack through a change set."""
        self.execute(self.create_change_set(name, template, parameters))

    def processed_template(self, name: str, change_set: str | None = None) -> Json:
        which: Json = {"ChangeSetName": change_set} if change_set else {}
        body = self.cloudformation.get_template(StackName=name, TemplateStage="Processed", **which)["TemplateBody"]
        if isinstance(body, str):
            raise StackError(f"the processed template of {name} is not JSON, so no transform has run")
        # boto3 parses the JSON into ordered dictionaries, whose order would count in a comparison.
        return dict(json.loads(json.dumps(body)))

    def outputs(self, name: str) -> dict[str, str]:
        stack = self.cloudformation.describe_stacks(StackName=name)["Stacks"][0]
        return {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", [])}

    def child(self, parent: str, logical_id: str) -> str:
        """The name of a nested stack."""
        resource = self.cloudformation.describe_stack_resource(StackName=parent, LogicalResourceId=logical_id)
        return resource["StackResourceDetail"]["PhysicalResourceId"].split("/")[1]

    def delete_stack(self, name: str) -> None:
        status = self.settled_status(name)
        if status == "DELETE_COMPLETE":
            return
        if status == "REVIEW_IN_PROGRESS":
            # The nested stacks that a change set has planned go with that change set.
            for change_set in self.cloudformation.list_change_sets(StackName=name)["Summaries"]:
                self.settled_change_set(change_set["ChangeSetId"])
                self.cloudformation.delete_change_set(ChangeSetName=change_set["ChangeSetId"])
        self.cloudformation.delete_stack(StackName=name)

        # The stack can keep its old status for a moment.
        def poll() -> str | None:
            status = self.settled_status(name)
            return status if status.startswith("DELETE_") else None

        if wait_for(f"the stack {name} to be deleted", poll) == "DELETE_FAILED":
            raise StackError("; ".join(self.event_reasons(name)))

    def create_bucket(self, name: str) -> None:
        """Creates a bucket with versioning."""
        # S3 refuses to be told its first Region.
        where: Json = {"CreateBucketConfiguration": {"LocationConstraint": self.region}}
        self.s3.create_bucket(Bucket=name, **({} if self.region == "us-east-1" else where))
        self.s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})

    def upload_template(self, bucket: str, key: str, template: str) -> str:
        """Stores a nested stack's template, and gives its `TemplateURL`."""
        self.s3.put_object(Bucket=bucket, Key=key, Body=template.encode())
        return f"{self.s3.meta.endpoint_url}/{bucket}/{key}"

    def delete_bucket(self, name: str) -> None:
        bucket = self.session.resource("s3").Bucket(name)
        try:
            bucket.object_versions.delete()
            for upload in bucket.multipart_uploads.all():
                upload.abort()
            bucket.delete()
        except ClientError as error:
            if error.response["Error"]["Code"] != "NoSuchBucket":
                raise
