"""Decides what an event means for a preview, and words the result."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from typing import Any

import runner


@dataclass
class Request:
    command: str
    name: str = ""


def requested() -> Request:
    event, kind = runner.event(), os.environ.get("GITHUB_EVENT_NAME", "")
    given, pull_request = runner.text("name"), runner.pull_request()
    if kind == "schedule":
        return Request("prune")
    if pull_request:
        # A closed pull request still has events, such as a new label.
        is_closed = event.get("action") == "closed" or pull_request.get("state") == "closed"
        return Request("down" if is_closed else "up", given or f"pr-{pull_request['number']}")
    if kind == "delete":
        return Request("down", given or event["ref"])
    name = given or re.sub(r"^refs/(heads|tags)/", "", event.get("ref") or os.environ.get("GITHUB_REF_NAME", ""))
    if not name:
        raise runner.Failure("this event has no pull request or branch to name a preview after; set the input `name`")
    return Request("down" if event.get("deleted") else "up", name)


def find(previews: list[dict[str, Any]], name: str) -> dict[str, Any] | None:
    return next((each for each in previews if name in (each["name"], each["givenName"])), None)


def remote_flags(flags: list[str]) -> list[str]:
    """The one flag of a render that `list`, `down` and `prune` take too."""
    apart = [f"--remote={value}" for flag, value in zip(flags, flags[1:]) if flag == "--remote"]
    return apart + [flag for flag in flags if flag.startswith("--remote=")]


def described(preview: dict[str, Any], branch: str) -> str:
    return (
        f"The preview {runner.code(preview['name'])} is on the branch {runner.code(branch)}, "
        f"rendered from {preview['source'][:7]}. It expires at {preview['expires']}.\n"
    )
