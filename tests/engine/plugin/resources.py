"""Stands in for PCS and for launch templates, and records each request that CloudFormation makes of them."""

import json
import os
import secrets
from typing import Any

from localstack.services.cloudformation.resource_provider import (
    CloudFormationResourceProviderPlugin,
    OperationStatus,
    ProgressEvent,
    ResourceProvider,
    ResourceRequest,
)

Properties = dict[str, Any]

# This lists no create-only properties, since LocalStack would go by their text and not by their values.
SCHEMA: Properties = {"primaryIdentifier": ["/properties/Id"], "properties": {}}


def record(action: str, request: ResourceRequest[Properties]) -> None:
    entry = {
        "stack": request.stack_name,
        "logical_id": request.logical_resource_id,
        "resource_type": request.resource_type,
        "action": action,
        "properties": request.desired_state,
    }
    with open(os.environ["ENGINE_REQUESTS"], "a") as file:
        file.write(json.dumps(entry) + "\n")


class Recorder(ResourceProvider[Properties]):
    """A resource that gets a new id when one of its create-only properties has a new value."""

    SCHEMA = SCHEMA
    CREATE_ONLY: tuple[str, ...] = ()

    def new_attributes(self) -> Properties:
        return {"Id": f"pcs_{secrets.token_hex(5)}"}

    def updated_attributes(self, old: Properties, new: Properties) -> Properties:
        return {"Id": old["Id"]}

    def create(self, request: ResourceRequest[Properties]) -> ProgressEvent[Properties]:
        record("create", request)
        return ProgressEvent(OperationStatus.SUCCESS, request.desired_state | self.new_attributes())

    def update(self, request: ResourceRequest[Properties]) -> ProgressEvent[Properties]:
        record("update", request)
        old, new = request.previous_state or {}, request.desired_state
        is_replaced = any(old.get(name) != new.get(name) for name in self.CREATE_ONLY)
        attributes = self.new_attributes() if is_replaced else self.updated_attributes(old, new)
        return ProgressEvent(OperationStatus.SUCCESS, new | attributes)

    def delete(self, request: ResourceRequest[Properties]) -> ProgressEvent[Properties]:
        record("delete", request)
        return ProgressEvent(OperationStatus.SUCCESS, {})


class Cluster(Recorder):
    CREATE_ONLY = ("Name", "Networking", "Size")


class NodeGroup(Recorder):
    CREATE_ONLY = ("Name", "ClusterId", "InstanceConfigs")


class Queue(Recorder):
    CREATE_ONLY = ("Name", "ClusterId")


class LaunchTemplate(Recorder):
    """Each edit of `LaunchTemplateData` makes a new latest version."""

    CREATE_ONLY = ("LaunchTemplateName",)

    def new_attributes(self) -> Properties:
        return {"Id": f"lt-0{secrets.token_hex(8)}", "LatestVersionNumber": "1"}

    def updated_attributes(self, old: Properties, new: Properties) -> Properties:
        version = int(old["LatestVersionNumber"])
        if old["LaunchTemplateData"] != new["LaunchTemplateData"]:
            version += 1
        return {"Id": old["Id"], "LatestVersionNumber": str(version)}


class ClusterPlugin(CloudFormationResourceProviderPlugin):
    name = "AWS::PCS::Cluster"
    factory = Cluster


class NodeGroupPlugin(CloudFormationResourceProviderPlugin):
    name = "AWS::PCS::ComputeNodeGroup"
    factory = NodeGroup


class QueuePlugin(CloudFormationResourceProviderPlugin):
    name = "AWS::PCS::Queue"
    factory = Queue


class LaunchTemplatePlugin(CloudFormationResourceProviderPlugin):
    name = "AWS::EC2::LaunchTemplate"
    factory = LaunchTemplate
