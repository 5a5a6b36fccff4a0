"""Kinds of update to templates/fleet.yaml."""

from dataclasses import dataclass, field

from engine import templates
from engine.programs import edit

FLEET = templates.read("fleet.yaml")
# The last resource in the template.
LOGIN = FLEET[FLEET.index("  Login:\n") :]
LICENSE_KEY = "first-secret"


@dataclass
class Update:
    # What the update is meant to do, for each group that it does not leave unchanged. The engine must bear this out.
    intended: dict[str, str]
    template: str = FLEET
    parameters: dict[str, str] = field(default_factory=dict)
    # A script that is published with new bytes before the update.
    new_script: str | None = None


def edited(old: str, new: str) -> str:
    return edit(FLEET, old, new)


def with_property(line: str) -> str:
    return edited("      Name: compute\n", f"      Name: compute\n      {line}\n")


SUBNETS = "[subnet-11111111, subnet-22222222]"
DRAINS = {"Compute": "drains"}
BOTH_REPLACED = {"Compute": "replaced", "Login": "replaced"}

UPDATES = {
    "no change": Update({}),
    "new bytes of one group's script": Update(DRAINS, new_script="mount-openzfs-home"),
    "new bytes of a shared script": Update(DRAINS | {"Login": "drains"}, new_script="needrestart-guard"),
    "new bytes of a script that is switched off": Update({}, new_script="mount-lustre-fsx"),
    "an argument through a parameter": Update(DRAINS, parameters={"HomeId": "fs-22222222"}),
    "an argument written as the value that it had": Update({}, edited("[!Ref HomeId]", "[fs-11111111]")),
    "a new default for a parameter that keeps its value": Update({}, edited("Default: ami-1", "Default: ami-2")),
    "an action switched on": Update(DRAINS, parameters={"Lustre": "present"}),
    "an AMI": Update(DRAINS, parameters={"AmiId": "ami-22222222"}),
    "a launch template under its latest version": Update(DRAINS, edited("compute-key", "other-key")),
    "a launch template under a fixed version": Update({}, edited("login-key", "other-key")),
    "another fixed version": Update({"Login": "drains"}, edited("Version: '1'", "Version: '2'")),
    "a launch template's name under a fixed version": Update(
        {"Login": "drains"}, edited("KeyName: login-key\n", "KeyName: login-key\n      LaunchTemplateName: login\n")
    ),
    "an instance type": Update({"Compute": "replaced"}, edited("c6i.xlarge", "c7i.xlarge")),
    "a group's name": Update({"Compute": "replaced"}, edited("Name: compute\n", "Name: batch\n")),
    "a lower maximum": Update({"Compute": "shrinks"}, parameters={"MaxNodes": "4"}),
    "a higher maximum": Update({}, parameters={"MaxNodes": "16"}),
    "a higher minimum": Update({}, edited("MinInstanceCount: 0", "MinInstanceCount: 2")),
    "a group's tags": Update({}, edited("Team: physics", "Team: biology")),
    "Slurm settings": Update({}, with_property("SlurmConfiguration: {ScaleDownIdleTimeInSeconds: 60}")),
    "a cluster's tags": Update({}, edited("Owner: platform", "Owner: research")),
    "a cluster's size": Update(BOTH_REPLACED, edited("Size: SMALL", "Size: MEDIUM")),
    "a cluster's subnet": Update(BOTH_REPLACED, edited("subnet-00000000", "subnet-99999999")),
    "a subnet added": Update({}, edited(SUBNETS, "[subnet-11111111, subnet-22222222, subnet-33333333]")),
    "subnets reordered": Update({}, edited(SUBNETS, "[subnet-22222222, subnet-11111111]")),
    "a subnet removed": Update({"Compute": "unknown"}, edited(SUBNETS, "[subnet-11111111]")),
    "an instance profile": Update({"Compute": "unknown"}, edited("AWSPCS-compute", "AWSPCS-other")),
    "a purchase option": Update({"Compute": "unknown"}, with_property("PurchaseOption: SPOT")),
    "a group added": Update(
        {"Desktop": "added"}, FLEET + edit(edit(LOGIN, "Login:", "Desktop:"), "Name: login", "Name: desktop")
    ),
    "a group removed": Update({"Login": "removed"}, edited(LOGIN, "")),
    "a new logical id with the same name": Update({"Entry": "replaced"}, edited("  Login:\n", "  Entry:\n")),
    "an AMI and an instance type together": Update(
        {"Compute": "replaced"}, edited("c6i.xlarge", "c7i.xlarge"), {"AmiId": "ami-22222222"}
    ),
}
