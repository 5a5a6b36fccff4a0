"""When CloudFormation runs a macro: in an update that reuses the template, and in a nested change set."""

from botocore.exceptions import ClientError

from engine import templates
from engine.account import CAPABILITIES, Account, Parameters, StackError, parameter_list
from engine.confirm.result import Result, confirmed, not_tested, refuted
from engine.confirm.scratch import Call, Scratch

RULE_MESSAGE = "Scripts were chosen and pinned for the present value of S3BucketName"
PLACEHOLDER = "{{IntrinsicFunction:"


def reuse_template(account: Account, stack: str, parameters: Parameters) -> str | None:
    """Updates a stack with its previous template. Gives the reason if that fails."""
    try:
        account.cloudformation.update_stack(
            StackName=stack, UsePreviousTemplate=True, Parameters=parameter_list(parameters), Capabilities=CAPABILITIES
        )
        account.wait_for_success(stack)
    except (ClientError, StackError) as error:
        return str(error)
    return None


def previous_template(scratch: Scratch) -> Result:
    account, stack = scratch.account, scratch.new_stack("reuse")
    source = scratch.project.source_parameters
    account.deploy(stack, scratch.probe(with_witness=True), source)
    processed = account.processed_template(stack)
    first_call = Call.recorded_in(processed)
    if RULE_MESSAGE not in str(processed.get("Rules")):
        return not_tested("The macro added no rule for the bucket.")

    # This update changes nothing that the rule holds, so it must succeed.
    if failure := reuse_template(account, stack, source | {"Note": "second"}):
        return not_tested(f"Even a harmless update with the previous template fails: {failure}")
    if Call.recorded_in(account.processed_template(stack)).id != first_call.id:
        return refuted("The macros ran again.")
    return judge_rule(reuse_template(account, stack, source | {"Note": "third", "S3BucketName": f"{scratch.name}-b"}))


def judge_rule(failure: str | None) -> Result:
    if failure is None:
        return refuted("The macros did not run again, but another bucket was accepted.")
    if RULE_MESSAGE in failure:
        return confirmed("The macros did not run again, and another bucket was refused with the rule's message.")
    return not_tested(f"Another bucket was refused, but not with the rule's message: {failure}")


def nested_change_set(scratch: Scratch) -> Result:
    account, stack = scratch.account, scratch.new_stack("nested")
    children = {"storage.yaml": templates.read("storage.yaml"), "observed.yaml": scratch.observed()}
    parent = templates.package(account, scratch.project, templates.read("observed-parent.yaml"), children)
    change_set = account.create_change_set(stack, parent, {}, {"IncludeNestedStacks": True})

    resources = [change["ResourceChange"] for change in change_set["Changes"]]
    nested = {resource["LogicalResourceId"]: resource.get("ChangeSetId") for resource in resources}.get("Child")
    if not nested:
        return not_tested("No change set was made for the nested stack.")
    child = account.cloudformation.describe_change_set(ChangeSetName=nested)["StackId"]
    planned = Call.recorded_in(account.processed_template(child, nested))
    account.execute(change_set)
    return judge_placeholder(planned, Call.recorded_in(account.processed_template(child)))


def judge_placeholder(planned: Call, executed: Call) -> Result:
    value = planned.values.get("Value")
    ran = "did not run" if executed.id == planned.id else "ran"
    reason = f"The macro was sent {value!r}, and {ran} again when the change set was executed."
    return confirmed(reason) if str(value).startswith(PLACEHOLDER) else refuted(reason)
