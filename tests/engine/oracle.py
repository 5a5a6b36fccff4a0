"""What an update does to a group's nodes, from the properties that CloudFormation sent to it before and after.

This follows AWS's documentation and the resource's schema. It shares nothing with `diff`, and sees no template.
"""

from dataclasses import dataclass, field

from engine.account import Json

REPLACING = {"Name", "ClusterId", "InstanceConfigs"}
DRAINING = {
    "NodeLifecycleActions",
    "AmiId",
    "CustomLaunchTemplate",
    "LaunchTemplateMode",
    "SecurityGroupIds",
    "SshKeyName",
    "InstanceHealthChecks",
}
HARMLESS = {"SlurmConfiguration", "SpotOptions", "Tags"}

WORST_FIRST = ["replaced", "shrinks", "drains", "unknown"]


@dataclass
class Effect:
    verdict: str
    # The properties that touch running nodes.
    properties: set[str] = field(default_factory=set)


def property_verdict(name: str, before: Json, after: Json) -> str:
    if before.get(name) == after.get(name) or name in HARMLESS:
        return "unchanged"
    if name in REPLACING:
        return "replaced"
    if name in DRAINING:
        return "drains"
    if name == "ScalingConfiguration":
        is_lower = int(after[name]["MaxInstanceCount"]) < int(before[name]["MaxInstanceCount"])
        return "shrinks" if is_lower else "unchanged"
    if name == "SubnetIds" and set(before[name]) <= set(after[name]):
        return "unchanged"
    # AWS does not say what a removed subnet, another instance profile or another purchase option does.
    return "unknown"


def group_effect(before: Json, after: Json) -> Effect:
    verdicts = {name: property_verdict(name, before, after) for name in before | after}
    touching = {name: verdict for name, verdict in verdicts.items() if verdict != "unchanged"}
    return Effect(min(touching.values(), key=WORST_FIRST.index, default="unchanged"), set(touching))


def effects(before: dict[str, Json], after: dict[str, Json]) -> dict[str, Effect]:
    """The effect on each group, by logical id. A `Name` that moves to a new logical id is listed under that one."""
    gone = {group: before[group].get("Name") for group in before.keys() - after.keys()}
    new = {group: after[group].get("Name") for group in after.keys() - before.keys()}
    moved = set(gone.values()) & set(new.values()) - {None}

    found = {group: group_effect(before[group], after[group]) for group in before.keys() & after.keys()}
    found |= {group: Effect("replaced", {"Name"}) if name in moved else Effect("added") for group, name in new.items()}
    found |= {group: Effect("removed") for group, name in gone.items() if name not in moved}
    return found
