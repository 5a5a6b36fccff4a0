"""What a deployer must be allowed, for CloudFormation to run the macro."""

import boto3
from botocore.exceptions import ClientError

from engine import templates
from engine.account import Account, Json, StackError
from engine.confirm.result import Result, confirmed, not_tested, refuted
from engine.confirm.scratch import Scratch


def assume(account: Account, role: str) -> Account:
    keys = account.session.client("sts").assume_role(RoleArn=role, RoleSessionName="confirm-on-aws")["Credentials"]
    return Account(boto3.Session(keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"], account.region))


def transform_as(scratch: Scratch, role: str, options: Json) -> str | None:
    """Creates a change set as this role. Gives the reason if that fails."""
    account = assume(scratch.account, role)
    try:
        account.create_change_set(
            scratch.new_stack("role"), scratch.probe(), scratch.project.source_parameters, options
        )
    except (ClientError, StackError) as error:
        return str(error)
    return None


def deployer_permission(scratch: Scratch) -> Result:
    # This must succeed, so that a role's failure can be put down to the role.
    scratch.account.create_change_set(scratch.new_stack("caller"), scratch.probe(), scratch.project.source_parameters)

    stack, policy = scratch.new_stack("roles"), scratch.macro_outputs["DeployerPolicyArn"]
    scratch.account.create_stack(stack, templates.read("deployers.yaml"), {"DeployerPolicyArn": policy})
    roles = scratch.account.outputs(stack)
    return judge_permission(
        outsider=transform_as(scratch, roles["Outsider"], {}),
        deployer=transform_as(scratch, roles["Deployer"], {}),
        service_role=transform_as(scratch, roles["Deployer"], {"RoleARN": roles["ServiceRole"]}),
    )


def judge_permission(outsider: str | None, deployer: str | None, service_role: str | None) -> Result:
    """Each argument is the reason why that identity failed to run the macro, if it did."""
    if deployer is not None:
        return refuted(f"A role with DeployerPolicyArn was refused: {deployer}")
    if service_role is not None:
        return refuted(f"A role with DeployerPolicyArn was refused under a service role that has it: {service_role}")
    if outsider is None:
        return not_tested("A role with no Lambda permission also ran the macro, so permissions are not enforced here.")
    return confirmed(
        "A role with DeployerPolicyArn ran the macro, with and without a service role. One without could not."
    )
