"""How the values of parameters reach a macro."""

import secrets

from engine.account import Json, StackError, wait_for
from engine.confirm.result import Result, confirmed, not_tested, refuted
from engine.confirm.scratch import Scratch
from engine.programs import edit

STORED = "{Type: 'AWS::SSM::Parameter::Value<String>'}"
MOUNT_NAME = "{Type: String, Default: scratch}"


def only_action(processed_template: Json) -> Json:
    block = processed_template["Resources"]["Group"]["Properties"]["NodeLifecycleActions"]
    return dict(block["Stages"]["NodeBootstrapped"][0])


def stored_value(scratch: Scratch) -> Result:
    name = scratch.witness_outputs["StoredName"]
    sent = scratch.value_sent(STORED, name)
    if sent != scratch.project.bucket:
        return refuted(f"For the parameter {name}, which holds {scratch.project.bucket}, a macro was sent {sent!r}.")

    template = edit(scratch.probe(), "S3BucketName: {Type: String}", f"S3BucketName: {STORED}")
    processed = scratch.deploy("stored", template, scratch.project.source_parameters | {"S3BucketName": name})
    location = only_action(processed)["ScriptSource"]["ScriptLocation"]
    if not str(location).startswith(f"s3://{scratch.project.bucket}/"):
        return refuted(f"A macro was sent the stored value, but the script was pinned at {location}.")
    return confirmed("A macro was sent the stored value, and the script was pinned in that bucket.")


def number(scratch: Scratch) -> Result:
    sent = scratch.value_sent("{Type: Number}", "42")
    if sent not in ("42", 42):
        return refuted(f"For 42, a macro was sent {sent!r}.")

    template = edit(scratch.probe(), MOUNT_NAME, "{Type: Number}")
    scratch.deploy("number", template, scratch.project.source_parameters | {"MountName": "42"})
    return confirmed(f"It arrived as {'text' if isinstance(sent, str) else 'a number'}, and was taken as an argument.")


def no_echo(scratch: Scratch) -> Result:
    declaration, secret = "{Type: String, NoEcho: true}", f"s{secrets.token_hex(4)[1:]}"
    arrival = "clear" if scratch.value_sent(declaration, secret) == secret else "masked"

    stack, template = scratch.new_stack("secret"), edit(scratch.probe(), MOUNT_NAME, declaration)
    try:
        scratch.account.create_stack(stack, template, scratch.project.source_parameters | {"MountName": secret})
    except StackError as error:
        events = str(error)
    else:
        return refuted(f"It arrived {arrival}, and was accepted as an argument.")
    if "[secret-argument]" not in events:
        return not_tested(f"The stack failed for another reason: {events}")

    log = log_after_refusal(scratch)
    if secret in events or secret in log:
        return refuted(f"It arrived {arrival}, and shows in {'the events' if secret in events else 'the log'}.")
    return confirmed(f"It arrived {arrival}, was refused as an argument, and is in neither the events nor the log.")


def log_after_refusal(scratch: Scratch) -> str:
    """The macro's whole log, once the refusal of a secret has reached it."""
    paginator = scratch.account.session.client("logs").get_paginator("filter_log_events")

    def poll() -> str | None:
        pages = paginator.paginate(logGroupName=scratch.macro_outputs["LogGroupName"])
        log = "\n".join(event["message"] for page in pages for event in page["events"])
        # The summary is the last line that the macro writes.
        _, _, rest = log.partition('"secret-argument"')
        return log if '"status":"failure"' in rest else None

    return wait_for("the refusal to reach the macro's log", poll, seconds=180)
