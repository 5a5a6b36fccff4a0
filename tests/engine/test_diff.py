"""`diff --stack` predicts an update, the engine then makes it, and what the node groups were sent is the judge."""

import json
from dataclasses import dataclass

import pytest

from engine import oracle, templates
from engine.account import Account
from engine.oracle import Effect
from engine.programs import Project, edit, parameter_flags
from engine.server import LocalStack
from engine.updates import FLEET, LICENSE_KEY, UPDATES, Update

PASSING = {"unchanged", "added", "removed"}


def predict(project: Project, stack: str, template: str, parameters: dict[str, str]) -> dict[str, Effect]:
    """What `diff` says of each group. Its exit status must fit that."""
    (project.folder / "new.yaml").write_text(template)
    flags = ["--format=json", *parameter_flags(parameters)]
    run = project.cli("diff", "--stack", stack, "new.yaml", *flags, statuses=(0, 1))
    # pytest shows this when a test fails.
    print(run.stdout, run.stderr)
    groups = json.loads(run.stdout)["groups"]
    assert run.returncode == (0 if all(group["verdict"] in PASSING for group in groups) else 1)
    assert LICENSE_KEY not in run.stdout + run.stderr
    # A reason that is about the whole group names no property.
    return {
        group["group"]: Effect(group["verdict"], {reason["property"] for reason in group["reasons"]} - {None})
        for group in groups
    }


def changed(effects: dict[str, Effect]) -> dict[str, str]:
    return {group: effect.verdict for group, effect in effects.items() if effect.verdict != "unchanged"}


@dataclass
class Fleet:
    """A deployed templates/fleet.yaml."""

    localstack: LocalStack
    account: Account
    project: Project
    stack: str

    @property
    def ami_parameter(self) -> str:
        return f"/{self.stack}/latest"

    def store_ami(self, ami: str) -> None:
        ssm = self.account.session.client("ssm")
        ssm.put_parameter(Name=self.ami_parameter, Type="String", Value=ami, Overwrite=True)

    def create(self) -> None:
        self.store_ami("ami-11111111")
        parameters = {"LoginAmiId": self.ami_parameter, "LicenseKey": LICENSE_KEY}
        self.account.deploy(self.stack, FLEET, self.project.source_parameters | parameters)

    def predict_and_apply(self, update: Update) -> tuple[dict[str, Effect], dict[str, Effect]]:
        """Gives what `diff` said before the update, and what the update then did."""
        if update.new_script:
            self.project.publish_new_bytes(update.new_script)
        predicted = predict(self.project, self.stack, update.template, update.parameters)

        before = self.localstack.groups(self.stack)
        # As with `aws cloudformation deploy`, a parameter that is not given keeps its value.
        description = self.account.cloudformation.describe_stacks(StackName=self.stack)["Stacks"][0]
        kept: dict[str, str | None] = {parameter["ParameterKey"]: None for parameter in description["Parameters"]}
        # AWS would keep this one's name and read it again. LocalStack would keep the value that it read before.
        kept["LoginAmiId"] = self.ami_parameter
        self.account.deploy(self.stack, update.template, {**kept, **update.parameters})
        actual = oracle.effects(before, self.localstack.groups(self.stack))
        assert changed(actual) == update.intended, "the engine did not do what this update is meant to show"
        return predicted, actual


@pytest.fixture
def fleet(localstack: LocalStack, account: Account, project: Project, stack: str) -> Fleet:
    fleet = Fleet(localstack, account, project, stack)
    fleet.create()
    return fleet


def test_the_updates_are_meant_to_reach_every_verdict() -> None:
    intended = {verdict for update in UPDATES.values() for verdict in update.intended.values()}
    assert intended == {"added", "removed", *oracle.WORST_FIRST}


@pytest.mark.parametrize("name", UPDATES)
def test_diff_predicts_what_the_groups_are_sent(fleet: Fleet, name: str) -> None:
    predicted, actual = fleet.predict_and_apply(UPDATES[name])

    assert predicted == actual


@pytest.mark.parametrize(("value", "intended"), [(LICENSE_KEY, {}), ("second-secret", {"Compute": "drains"})])
def test_diff_cannot_tell_whether_a_given_secret_is_new(fleet: Fleet, value: str, intended: dict[str, str]) -> None:
    """CloudFormation masks the deployed value, so these two updates look the same, and only one of them drains."""
    predicted, actual = fleet.predict_and_apply(Update(intended, parameters={"LicenseKey": value}))

    assert predicted == {"Compute": Effect("unknown", {"CustomLaunchTemplate"}), "Login": actual["Login"]}


def test_diff_warns_of_an_ami_that_can_move_in_parameter_store(fleet: Fleet) -> None:
    """`diff` does not read Parameter Store, so it cannot see this drain. It must say that there can be one."""
    fleet.store_ami("ami-33333333")
    (fleet.project.folder / "new.yaml").write_text(FLEET)

    said = fleet.project.cli("diff", "--stack", fleet.stack, "new.yaml").stdout
    fleet.predict_and_apply(Update({"Login": "drains"}))

    assert f"AmiId rests on `{fleet.ami_parameter}` in Parameter Store (ami-11111111 when the stack last" in said
    assert "if it has changed, the update drains the group" in said


@pytest.mark.parametrize(
    ("old", "new", "intended"),
    [
        ("One node group.", "One node group.", {}),
        ("ami-11111111", "ami-22222222", {"Child/Group": "drains"}),
        ("[!Ref HomeId]", "[fs-44444444]", {"Child/Group": "drains"}),
        ("[!Ref HomeId]", "[fs-22222222]", {}),
    ],
    ids=["itself", "an AMI", "an argument", "the sibling's output written out"],
)
def test_diff_follows_a_nested_stack(
    localstack: LocalStack, account: Account, project: Project, stack: str, old: str, new: str, intended: dict[str, str]
) -> None:
    parent = templates.read("parent.yaml")
    children = {"storage.yaml": templates.read("storage.yaml"), "child.yaml": templates.read("group.yaml")}
    account.deploy(stack, templates.package(account, project, parent, children), project.source_parameters)
    children["child.yaml"] = edit(children["child.yaml"], old, new)
    for name, text in children.items():
        (project.folder / name).write_text(text)

    predicted = predict(project, stack, parent, {})

    # LocalStack does not carry a parent's update to its children, so the child is updated by itself.
    child = account.child(stack, "Child")
    before = localstack.groups(child)
    account.deploy(child, children["child.yaml"], dict.fromkeys(["S3BucketName", "S3KeyPrefix", "HomeId"]))
    actual = {f"Child/{group}": effect for group, effect in oracle.effects(before, localstack.groups(child)).items()}
    assert changed(actual) == intended
    assert predicted == actual


def test_a_missing_stack_is_named(project: Project, stack: str) -> None:
    (project.folder / "new.yaml").write_text(FLEET)

    run = project.cli("diff", "--stack", stack, "new.yaml", statuses=(2,))

    assert stack in run.stderr
    assert run.stdout == ""
