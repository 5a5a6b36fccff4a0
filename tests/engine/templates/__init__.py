"""The templates that the tests deploy."""

from pathlib import Path

from engine.account import Account
from engine.programs import Project, edit


def read(name: str) -> str:
    return (Path(__file__).parent / name).read_text()


def package(account: Account, project: Project, parent: str, children: dict[str, str]) -> str:
    """Uploads nested templates, which are given by file name, and puts their URLs in the parent."""
    for name, child in children.items():
        url = account.upload_template(project.bucket, f"nested/{project.prefix}{name}", child)
        parent = edit(parent, f": {name}\n", f": {url}\n")
    return parent
