"""Mends what LocalStack does in a way that stops these tests."""

from pathlib import Path
from typing import Any
from unittest.mock import patch

from localstack.runtime import hooks
from localstack.services.cloudformation.engine.v2.change_set_model import NodeParameter
from localstack.services.cloudformation.engine.v2.change_set_model_preproc import (
    ChangeSetModelPreproc,
    PreprocEntityDelta,
)
from localstack.services.cloudformation.resource_provider import ProgressEvent, ResourceRequest
from localstack.services.lambda_.invocation.execution_environment import ExecutionEnvironment
from localstack.services.lambda_.resource_providers.aws_lambda_function import LambdaFunctionProvider


@hooks.on_infra_start()  # type: ignore[untyped-decorator]
def install() -> None:
    split_earlier_lists()
    follow_logging_config()
    # All runs on a machine would otherwise share one folder for the objects of their buckets.
    patch("localstack.services.s3.provider.DEFAULT_S3_TMP_DIR", str(Path("s3").resolve())).start()


def split_earlier_lists() -> None:
    """LocalStack splits only the new value of a list parameter, so it could not delete the macro's stack."""
    visit = ChangeSetModelPreproc.visit_node_parameter

    def visit_and_split(visitor: ChangeSetModelPreproc, parameter: NodeParameter) -> PreprocEntityDelta[Any, Any]:
        delta = visit(visitor, parameter)
        if isinstance(delta.before, str) and visitor.visit(parameter.type_).before == "CommaDelimitedList":
            delta.before = [item.strip() for item in str(delta.before).split(",")]
        return delta

    patch.object(ChangeSetModelPreproc, "visit_node_parameter", visit_and_split).start()


def follow_logging_config() -> None:
    """LocalStack ignores the log group that a function names, and makes another that no stack owns."""
    log_groups: dict[str, str] = {}
    create = LambdaFunctionProvider.create
    default_log_group = ExecutionEnvironment.get_log_group_name

    def create_and_remember(provider: LambdaFunctionProvider, request: ResourceRequest[Any]) -> ProgressEvent[Any]:
        event = create(provider, request)
        function = request.desired_state
        if "LoggingConfig" in function:
            log_groups[function["FunctionName"]] = function["LoggingConfig"]["LogGroup"]
        return event

    def log_group(environment: ExecutionEnvironment) -> str:
        return log_groups.get(environment.function_version.id.function_name) or default_log_group(environment)

    patch.object(LambdaFunctionProvider, "create", create_and_remember).start()
    patch.object(ExecutionEnvironment, "get_log_group_name", log_group).start()
