"""Generated projects and templates."""

import json
import random
from pathlib import Path
from typing import Any

Json = dict[str, Any]
BUCKET = "example-hpc-assets"
MANIFEST = "publish-manifest.yml"
ID = "fs-[0-9a-f]{8,17}"


def project(folder: Path, scripts: int) -> Path:
    """A manifest of scripts named s0, s1 and so on, which each take an id."""
    folder.mkdir()
    entries = []
    for number in range(scripts):
        name = f"s{number}.sh"
        (folder / name).write_text(f'#!/bin/bash\nset -eu\necho {number} "${{1:?}}"\n')
        entries.append({"source": name, "key": name, "arguments": [{"name": "id", "pattern": ID}]})
    manifest = {"bucket": BUCKET, "prefix": f"{folder.name}/", "entries": entries}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1))
    return folder


def data_files(folder: Path, size: int) -> Path:
    """A project with twelve files of this size, one of which its script fetches."""
    project(folder, 1)
    manifest = json.loads((folder / MANIFEST).read_text())
    for number in range(12):
        (folder / f"data-{number}.bin").write_bytes(random.randbytes(size))
        manifest["entries"].append({"source": f"data-{number}.bin", "key": f"data-{number}.bin"})
    manifest["entries"][0]["fetches"] = ["data-0.bin"]
    (folder / MANIFEST).write_text(json.dumps(manifest))
    return folder


def set_release(folder: Path, number: int) -> None:
    """Makes a project's first script one of 1 MB that only this release has."""
    padding = f"# {number:097}\n" * 10_000
    (folder / "s0.sh").write_text(f'#!/bin/bash\nset -eu\necho "${{1:?}}"\n{padding}')
    manifest = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps(manifest | {"version": f"1.0.{number}"}))


def template(folder: Path, groups: list[list[Any]], **sections: Json) -> Path:
    """A template in a project, with a node group for each list of actions."""
    resources = {
        f"G{number}": {"Type": "AWS::PCS::ComputeNodeGroup", "Properties": {"NodeLifecycleActions": actions}}
        for number, actions in enumerate(groups)
    }
    settings = {"Source": f"s3://{BUCKET}/{folder.name}/"} | sections.pop("Settings", {})
    parameters = {"Id": {"Type": "String", "AllowedPattern": f"^{ID}$"}} | sections.pop("Parameters", {})
    whole = {"Transform": "PcsLifecycle", "Metadata": {"PcsLifecycle": settings}, "Parameters": parameters}
    path = folder / f"template-{len(list(folder.glob('template-*')))}.json"
    path.write_text(json.dumps(whole | sections | {"Resources": resources}, indent=1))
    return path


def actions(count: int, tag: int = 0) -> list[Json]:
    """`tag` makes one group's actions differ from another's, so that no work can be shared."""
    stages = ["NodeBootstrapped", "NodeReady"]
    return [{f"s{n}": [{"Ref": "Id"}], "Name": f"a{tag}-{n}", "Stage": stages[n % 2]} for n in range(count)]


def fleet(folder: Path, groups: int, user_data: str) -> Path:
    """A cluster whose groups each have three actions, one of them under an open condition, and a launch template."""
    lists = [actions(3, tag) for tag in range(groups)]
    for own in lists:
        own[-1]["If"] = "IsFirst"
    path = template(folder, lists, Conditions={"IsFirst": {"Fn::Equals": [{"Ref": "Id"}, "fs-11111111"]}})
    whole = json.loads(path.read_text())
    resources = whole["Resources"]
    for name, group in list(resources.items()):
        launch = f"{name}Launch"
        data = {"UserData": {"Fn::Base64": {"Fn::Sub": f"#!/bin/bash\necho {name} ${{Id}}\necho {user_data}\n"}}}
        resources[launch] = {"Type": "AWS::EC2::LaunchTemplate", "Properties": {"LaunchTemplateData": data}}
        version = {"Fn::GetAtt": [launch, "LatestVersionNumber"]}
        group["Properties"] |= {
            "Name": name,
            "ClusterId": {"Fn::GetAtt": ["Cluster", "Id"]},
            "CustomLaunchTemplate": {"TemplateId": {"Ref": launch}, "Version": version},
            "ScalingConfiguration": {"MinInstanceCount": 0, "MaxInstanceCount": 8},
        }
    resources["Cluster"] = {"Type": "AWS::PCS::Cluster", "Properties": {"Size": "SMALL"}}
    path.write_text(json.dumps(whole, indent=1))
    return path


def hostile(folder: Path) -> dict[str, Path]:
    def with_pattern(pattern: str) -> Path:
        parameter = {"Type": "String", "AllowedPattern": pattern, "MaxLength": 200}
        return template(folder, [actions(1)], Parameters={"Id": parameter})

    parameters = {f"P{n}": {"Type": "String"} for n in range(200)}
    conditions: Json = {"C0": {"Fn::Equals": [{"Ref": "P0"}, ""]}}
    for n in range(1, 200):
        earlier = [{"Condition": f"C{n - 1}"}, {"Fn::Not": [{"Condition": f"C{n // 2}"}]}]
        conditions[f"C{n}"] = {["Fn::And", "Fn::Or"][n % 2]: [*earlier, {"Fn::Equals": [{"Ref": f"P{n}"}, ""]}]}
    gated = [[{"s0": [{"Ref": f"P{n}"}], "If": f"C{n}"}] for n in range(200)]
    specs = {f"f{n}": [f"f{n + 1}"] * 100 for n in range(7)} | {"f7": actions(1)}
    return {
        "a pattern of 2^40 states": with_pattern("(?=.*a.{40}$)(?!.*[ab].{40}$).*"),
        "a pattern that backtracks": with_pattern("((a*)*)*(?=(a+)+b)(.{1,99}){1,99}"),
        "200 chained conditions": template(folder, gated, Parameters=parameters, Conditions=conditions),
        "a spec of 10^14 actions": template(folder, [["f0"]], Settings={"Specs": specs}),
    }
