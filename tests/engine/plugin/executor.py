"""Runs functions under AWS's Lambda emulator. LocalStack's own executor would pull an image."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import requests
from localstack import config
from localstack.services.lambda_.invocation.lambda_models import FunctionVersion, InvocationResult, S3Code
from localstack.services.lambda_.invocation.plugins import RuntimeExecutorPlugin
from localstack.services.lambda_.invocation.runtime_executor import RuntimeExecutor
from localstack.utils.net import get_free_tcp_port

LOOPBACK = "127.0.0.1"


def code_of(version: FunctionVersion) -> S3Code:
    assert isinstance(version.config.code, S3Code), "only a zip can run here"
    return version.config.code


class EmulatorExecutor(RuntimeExecutor):
    def start(self, env_vars: dict[str, str]) -> None:
        folder = code_of(self.function_version).get_unzipped_code_location()
        self.port = get_free_tcp_port()
        self.log = Path(f"lambda-{self.id}.log").resolve()
        environment = {name: str(value) for name, value in env_vars.items()} | {
            "LAMBDA_TASK_ROOT": str(folder),
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": self.get_runtime_endpoint(),
        }
        # Without these two addresses, the emulator listens on every interface.
        command = [
            os.environ["ENGINE_EMULATOR"],
            f"--runtime-interface-emulator-address={LOOPBACK}:{self.port}",
            f"--runtime-api-address={LOOPBACK}:{get_free_tcp_port()}",
            *self.runtime_command(folder),
        ]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command, env=environment, cwd=folder, stdout=log, stderr=log, start_new_session=True
            )
        while not self.is_listening():
            if self.process.poll() is not None:
                raise RuntimeError(f"the Lambda emulator did not start:\n{self.get_logs()}")
            time.sleep(0.01)

    def runtime_command(self, folder: Path) -> list[str]:
        function = self.function_version.config
        if function.handler and str(function.runtime).startswith("python"):
            return [sys.executable, "-m", "awslambdaric", function.handler]
        return [str(folder / "bootstrap")]

    def is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0

    def invoke(self, payload: dict[str, str]) -> InvocationResult:
        logged_before = len(self.get_logs())
        url = f"http://{LOOPBACK}:{self.port}/2015-03-31/functions/function/invocations"
        reply = requests.post(url, data=payload["payload"].encode(), timeout=self.function_version.config.timeout + 30)
        is_error = isinstance(reply.json(), dict) and "errorType" in reply.json()
        return InvocationResult(payload["invoke-id"], reply.content, is_error, self.get_logs()[logged_before:])

    def stop(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def get_logs(self) -> str:
        return self.log.read_text()

    def get_address(self) -> str:
        return LOOPBACK

    def get_endpoint_from_executor(self) -> str:
        return LOOPBACK

    def get_runtime_endpoint(self) -> str:
        return f"http://{LOOPBACK}:{config.GATEWAY_LISTEN[0].port}"

    @classmethod
    def prepare_version(cls, function_version: FunctionVersion) -> None:
        code_of(function_version).prepare_for_execution()

    @classmethod
    def cleanup_version(cls, function_version: FunctionVersion) -> None:
        """LocalStack removes the unzipped code itself."""


class EmulatorPlugin(RuntimeExecutorPlugin):
    name = "emulator"

    def load(self, *args: object, **kwargs: object) -> type[RuntimeExecutor]:
        return EmulatorExecutor
