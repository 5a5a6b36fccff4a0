"""Starts LocalStack on loopback, and reads what it has sent to node groups."""

import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from engine.account import Json
from engine.programs import ROOT

ADDRESS = "127.0.0.1:4566"
ENDPOINT = f"http://{ADDRESS}"
DEAD_ENDPOINT = "http://127.0.0.1:1"

CLIENT_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing-secret",
    "AWS_REGION": "us-east-1",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": ENDPOINT,
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
    "SAM_CLI_TELEMETRY": "0",
    # The function runs on this machine's glibc, however new.
    "LAMBDA_GLIBC": "99.0",
}

SERVER_ENVIRONMENT = {
    # The default server ignores the address and listens on all.
    "GATEWAY_LISTEN": ADDRESS,
    "GATEWAY_SERVER": "hypercorn",
    # No DNS server, telemetry or download.
    "LOCALSTACK_HOST": "localhost:4566",
    "DNS_ADDRESS": "0",
    "DISABLE_EVENTS": "1",
    "ANALYTICS_API": DEAD_ENDPOINT,
    "SKIP_SSL_CERT_DOWNLOAD": "1",
    "API_ENDPOINT": DEAD_ENDPOINT,
    "AWS_EC2_METADATA_DISABLED": "true",
    # It has no AWS::EC2::SecurityGroupIngress.
    "CFN_IGNORE_UNSUPPORTED_RESOURCE_TYPES": "1",
    "LAMBDA_RUNTIME_EXECUTOR": "emulator",
    "PYTHONPATH": f"{ROOT}/tests:{ROOT}/tests/engine/plugin",
    "PYTHONDONTWRITEBYTECODE": "1",
}


@dataclass
class Request:
    """One request of CloudFormation to a resource, with its properties evaluated."""

    stack: str
    logical_id: str
    resource_type: str
    action: str
    properties: Json


@dataclass
class LocalStack:
    requests_file: Path

    def requests(self, stack: str) -> list[Request]:
        """All that has been sent to the node groups of a stack, oldest first."""
        requests = [Request(**json.loads(line)) for line in self.requests_file.read_text().splitlines()]
        return [one for one in requests if one.stack == stack and one.resource_type == "AWS::PCS::ComputeNodeGroup"]

    def groups(self, stack: str) -> dict[str, Json]:
        """The properties that each node group of a stack was last sent, by logical id."""
        groups: dict[str, Json] = {}
        for request in self.requests(stack):
            if request.action == "delete":
                del groups[request.logical_id]
            else:
                groups[request.logical_id] = request.properties
        return groups


def bring_up_loopback() -> None:
    """Does what `ip link set lo up` does, and refuses unless the network is new: one where no interface is up."""
    if any(interface.isup for interface in psutil.net_if_stats().values()):
        raise RuntimeError("these tests need a network namespace of their own; start them with tests/engine/run.sh")
    set_flags, up = 0x8914, 0x1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def is_ready() -> bool:
    try:
        with urllib.request.urlopen(f"{ENDPOINT}/_localstack/init/ready") as reply:
            return bool(json.load(reply)["completed"])
    except OSError:
        return False


@contextmanager
def start(folder: Path) -> Iterator[LocalStack]:
    """Runs LocalStack with all of its files, and its log, in this folder."""
    bring_up_loopback()
    requests_file, log = folder / "requests.jsonl", folder / "localstack.log"
    requests_file.touch()
    environment = SERVER_ENVIRONMENT | {
        "HOME": str(folder),
        "TMP": str(folder),
        "FILESYSTEM_ROOT": str(folder / "root"),
        # A network namespace does not hide the machine's Docker, so it gets neither the socket nor the command.
        "DOCKER_HOST": f"unix://{folder}/no-docker.sock",
        "DOCKER_CMD": "false",
        "PATH": os.defpath,
        "ENGINE_EMULATOR": shutil.which("aws-lambda-rie") or "aws-lambda-rie",
        "ENGINE_REQUESTS": str(requests_file),
    }
    command = [sys.executable, "-m", "localstack.runtime.main"]
    with log.open("w") as output:
        process = subprocess.Popen(command, env=environment, cwd=folder, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 300
        while not is_ready():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"LocalStack did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield LocalStack(requests_file)
    finally:
        process.kill()
        process.wait()
