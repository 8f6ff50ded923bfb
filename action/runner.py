"""Talks to the Actions runner: inputs, outputs, annotations and the job summary."""

from __future__ import annotations

import json
import os
import re
import sys
import uuid
from pathlib import Path
from typing import Any, Callable, NoReturn

INPUT_PREFIX = "PARBAKE_ACTION_"


class Failure(Exception):
    """Ends the step with a message that says what to do."""


def main(step: Callable[[], int]) -> NoReturn:
    try:
        sys.exit(step())
    except (Failure, OSError) as failure:
        annotate("error", str(failure))
        sys.exit(2)


def text(name: str) -> str:
    return os.environ.get(INPUT_PREFIX + name.upper(), "").strip()


def switch(name: str) -> bool:
    value = text(name).lower()
    if value not in ("true", "false"):
        raise Failure(f"the input `{name}` is `{value}`; set it to `true` or `false`")
    return value == "true"


def environment_without_inputs() -> dict[str, str]:
    """For child processes, which have no use for the token."""
    return {name: value for name, value in os.environ.items() if not name.startswith(INPUT_PREFIX)}


def event() -> dict[str, Any]:
    file = os.environ.get("GITHUB_EVENT_PATH")
    fields: dict[str, Any] = json.loads(Path(file).read_bytes()) if file else {}
    return fields


def pull_request() -> dict[str, Any] | None:
    return event().get("pull_request")


def set_outputs(outputs: dict[str, str]) -> None:
    end = uuid.uuid4().hex
    _append("GITHUB_OUTPUT", "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items()))


def summarize(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown + "\n")


def log(output: str) -> None:
    """Prints text that may quote a manifest, so that none of its lines counts as a workflow command."""
    resume = uuid.uuid4().hex
    print(f"::stop-commands::{resume}\n{printable(output.rstrip())}\n::{resume}::", flush=True)


def annotate(level: str, message: str, **place: object) -> None:
    properties = ",".join(
        f"{name}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in place.items()
        if value
    )
    print(f"::{level}{' ' if properties else ''}{properties}::{_escape(message)}", flush=True)


def printable(text: str) -> str:
    """Control and invisible characters, other than line feeds and tabs, as escapes."""
    return "".join(c if c.isprintable() or c in "\n\t" else f"\\u{{{ord(c):x}}}" for c in text)


def code(text: str) -> str:
    """A Markdown code span, which the text cannot close."""
    return "`" + re.sub(r"[`\s]+", " ", printable(text))[:200] + "`"


def _escape(value: str) -> str:
    return printable(value).replace("%", "%25").replace("\n", "%0A")


def _append(variable: str, content: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(content)
