"""All that one run makes in the account, and its removal."""

import base64
import json
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from botocore.exceptions import BotoCoreError, ClientError

from engine import templates
from engine.account import Account, Json, Parameters, StackError
from engine.confirm import interruption
from engine.programs import ProgramError, Project, edit, sam_build, sam_deploy

# What can go wrong outside this program.
FAILURES = (BotoCoreError, ClientError, OSError, ProgramError, StackError)


def is_aws(endpoint: str) -> bool:
    host = urlparse(endpoint).hostname or ""
    return host.endswith((".amazonaws.com", ".amazonaws.com.cn", ".amazonaws.eu", ".api.aws"))


@dataclass
class Call:
    """One call of the witness macro, with the parameter values that it was sent."""

    id: str
    values: dict[str, Any]

    @classmethod
    def recorded_in(cls, processed_template: Json) -> "Call":
        encoded = processed_template.get("Metadata", {}).get("Witness")
        if encoded is None:
            raise StackError("the witness macro left no record in the processed template")
        return cls(**json.loads(base64.b64decode(encoded)))


class Scratch:
    """Every name is new, the macros' too, so that a deployed `PcsLifecycle` is neither used nor touched."""

    def __init__(self, account: Account, folder: Path) -> None:
        run = secrets.token_hex(6)
        self.account = account
        self.folder = folder
        self.name = f"pcs-confirm-{run}"
        self.macro = f"PcsConfirm{run}"
        self.witness = f"PcsConfirmWitness{run}"
        self.project = Project(folder, self.name, "scripts/")
        self.is_aws = is_aws(account.cloudformation.meta.endpoint_url)
        self.macro_outputs: dict[str, str] = {}
        self.witness_outputs: dict[str, str] = {}
        # Each thing is noted before it is made, so that a failure cannot lose it.
        self.has_bucket = False
        self.stacks: list[str] = []

    def new_stack(self, purpose: str) -> str:
        """A name for a stack, which will be removed if it comes to exist. This is where Ctrl-C takes effect."""
        interruption.stop_if_asked()
        self.stacks.append(f"{self.name}-{purpose}-{len(self.stacks)}")
        return self.stacks[-1]

    def build(self) -> Path:
        """Builds both programs, and gives the macro's template with this run's name in it."""
        self.project.cli("--version")
        built = sam_build(self.folder)
        built.write_text(edit(built.read_text(), " Name: PcsLifecycle\n", f" Name: {self.macro}\n"))
        return built

    def set_up(self, built: Path) -> None:
        print("Making the bucket and the witness macro.")
        self.has_bucket = True
        self.account.create_bucket(self.name)
        self.make_witness()

        print("Publishing the scripts and deploying the macro.")
        self.project.publish()
        stack = self.new_stack("macro")
        # With a bucket of ours, SAM makes no stack and no bucket of its own.
        sam_deploy(
            built, self.name, f"--stack-name={stack}", f"--s3-bucket={self.name}", "--capabilities=CAPABILITY_IAM"
        )
        self.macro_outputs = self.account.outputs(stack)

    def make_witness(self) -> None:
        stack = self.new_stack("witness")
        parameters = {"MacroName": self.witness, "StoredValue": self.name}
        self.account.create_stack(stack, templates.read("witness.yaml"), parameters)
        self.witness_outputs = self.account.outputs(stack)

    def probe(self, with_witness: bool = False) -> str:
        """The template whose node group goes through this run's macro and is never made."""
        transforms = f"[{self.witness}, {self.macro}]" if with_witness else self.macro
        return edit(templates.read("probe.yaml"), "Transform: PcsLifecycle", f"Transform: {transforms}")

    def observed(self) -> str:
        """The template that goes through the witness alone."""
        return edit(templates.read("observed.yaml"), "Transform: Witness", f"Transform: {self.witness}")

    def deploy(self, purpose: str, template: str, parameters: Parameters) -> Json:
        """Deploys a new stack, and gives its processed template."""
        stack = self.new_stack(purpose)
        self.account.deploy(stack, template, parameters)
        return self.account.processed_template(stack)

    def value_sent(self, declaration: str, value: str) -> object:
        """What a macro is sent for a parameter with this declaration and this value."""
        template = edit(self.observed(), "{Type: String, Default: unused}", declaration)
        return Call.recorded_in(self.deploy("value", template, {"Value": value})).values.get("Value")

    def remove(self) -> list[str]:
        """Removes what was made, the newest first, and gives a line for each thing that is left."""
        left = []
        for stack in reversed(self.stacks):
            try:
                self.account.delete_stack(stack)
            except FAILURES as error:
                left.append(f"the stack {stack}: {error}")
        if self.has_bucket:
            try:
                self.account.delete_bucket(self.name)
            except FAILURES as error:
                left.append(f"the bucket {self.name}: {error}")
        return left
