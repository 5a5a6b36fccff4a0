"""Runs `pcs-lifecycle` and the SAM CLI."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class ProgramError(Exception):
    """A program gave an exit status that was not expected. The message has all that it printed."""


def run(
    command: list[str], folder: Path, statuses: tuple[int, ...] = (0,), environment: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(
        command, cwd=folder, env=os.environ | (environment or {}), input="", capture_output=True, text=True, check=False
    )
    if result.returncode not in statuses:
        raise ProgramError(f"`{' '.join(command)}` gave status {result.returncode}:\n{result.stdout}{result.stderr}")
    return result


def command_line() -> list[str]:
    """The `pcs-lifecycle` that `PCS_LIFECYCLE` names, or else the one that Cargo builds."""
    if program := os.environ.get("PCS_LIFECYCLE"):
        return [str(Path(program).resolve())]
    return ["cargo", "run", "--quiet", "--locked", f"--manifest-path={ROOT}/Cargo.toml", "--bin=pcs-lifecycle", "--"]


def edit(text: str, old: str, new: str) -> str:
    """Replaces the first occurrence of a text, which must be there."""
    if old not in text:
        raise ValueError(f"{old!r} is not in:\n{text}")
    return text.replace(old, new, 1)


def parameter_flags(parameters: dict[str, str]) -> list[str]:
    return [f"--parameter={key}={value}" for key, value in parameters.items()]


class Project:
    """A copy of `manifest/` in a folder, and the place in a bucket that it is published to."""

    def __init__(self, folder: Path, bucket: str, prefix: str) -> None:
        self.folder = folder
        self.bucket = bucket
        self.prefix = prefix
        shutil.copytree(ROOT / "manifest", folder / "manifest")

    @property
    def source_parameters(self) -> dict[str, str]:
        return {"S3BucketName": self.bucket, "S3KeyPrefix": self.prefix}

    def cli(self, *arguments: str, statuses: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[str]:
        return run([*command_line(), *arguments], self.folder, statuses)

    def publish(self) -> None:
        self.cli("publish", "--to", f"s3://{self.bucket}/{self.prefix}")

    def script(self, name: str) -> Path:
        return self.folder / f"manifest/scripts/{name}.sh"

    def publish_new_bytes(self, name: str) -> None:
        script = self.script(name)
        script.write_text(script.read_text() + "# This line gives the script another digest.\n")
        self.publish()


def function_architecture() -> str:
    """A function that is already built is for this machine. Any other is built for x86-64."""
    is_arm = "LAMBDA_BINARY" in os.environ and platform.machine() == "aarch64"
    return "arm64" if is_arm else "x86_64"


def sam_build(folder: Path) -> Path:
    """Builds template.yaml under a folder, and gives the built template."""
    built = folder / "build"
    environment = {"LAMBDA_ARCHITECTURE": function_architecture()}
    run(["sam", "build", "--build-dir", str(built), "--cache-dir", str(folder / "cache")], ROOT, (0,), environment)
    return built / "template.yaml"


def sam_deploy(template: Path, bucket: str, *flags: str) -> None:
    """Deploys a built template for one bucket. Only a samconfig.toml beside the template is read."""
    overrides = [f"Buckets={bucket}", f"Architecture={function_architecture()}"]
    run(
        ["sam", "deploy", "--template-file", str(template), *flags, "--parameter-overrides", *overrides],
        template.parent,
    )
