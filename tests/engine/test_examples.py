"""The expansion of each example, judged by AWS's cloudformation-validate."""

import json

import pytest
from cloudformation_validate import CompositeEngine, Severity

from engine.account import Account, Json
from engine.programs import ROOT, command_line, run

EXAMPLES = sorted(str(path.relative_to(ROOT)) for path in (ROOT / "examples").rglob("*.yaml"))
# This one names releases, which only a bucket has.
ONLINE_ONLY = "examples/two-sources/node-group.yaml"
CLUSTER = "examples/cluster.yaml"


@pytest.fixture(scope="module")
def validator() -> CompositeEngine:
    return CompositeEngine()


@pytest.fixture(scope="module")
def published(account: Account) -> None:
    """Publishes the examples' sources with the commands in their README."""
    account.create_bucket("example-security-assets")
    for line in (ROOT / "examples/README.md").read_text().splitlines():
        if line.startswith(("pcs-lifecycle publish", "pcs-lifecycle mirror")):
            run([*command_line(), *line.split()[1:]], ROOT)


def expand(example: str, *flags: str) -> Json:
    return dict(json.loads(run([*command_line(), "expand", example, "--format=json", *flags], ROOT).stdout))


def errors(validator: CompositeEngine, template: Json) -> list[str]:
    """The errors, and the warnings about lifecycle actions: a value outside an enumeration is only a warning."""
    found = []
    for diagnostic in validator.validate_template(json.dumps(template).encode()).diagnostics:
        path = diagnostic.property_path or ""
        is_error = diagnostic.severity in (Severity.ERROR, Severity.FATAL)
        if is_error or (diagnostic.severity is Severity.WARN and "NodeLifecycleActions" in path):
            found.append(f"{diagnostic.rule_id} at {path}: {diagnostic.message}")
    return found


@pytest.mark.usefixtures("localstack")
@pytest.mark.parametrize("example", [example for example in EXAMPLES if example != ONLINE_ONLY])
def test_the_offline_expansion_is_valid(validator: CompositeEngine, example: str) -> None:
    assert errors(validator, expand(example)) == []


@pytest.mark.usefixtures("published")
@pytest.mark.parametrize("example", [CLUSTER, ONLINE_ONLY])
def test_the_online_expansion_is_valid(validator: CompositeEngine, example: str) -> None:
    assert errors(validator, expand(example, "--online")) == []


@pytest.mark.usefixtures("localstack")
@pytest.mark.parametrize(
    ("key", "value"),
    [("OnError", "RETRY"), ("Name", "no.dots"), ("Timeout", "5"), ("ScriptSource", {"Checksum": "0" * 64})],
)
def test_the_validator_finds_a_fault_inside_an_action(validator: CompositeEngine, key: str, value: object) -> None:
    template = expand(CLUSTER)
    block = template["Resources"]["Compute"]["Properties"]["NodeLifecycleActions"]
    block["Stages"]["NodeBootstrapped"][0][key] = value

    found = errors(validator, template)

    assert found and all("NodeLifecycleActions" in error for error in found), found
