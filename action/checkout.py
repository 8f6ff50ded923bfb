"""What the action needs from the Git checkout."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path
from typing import Any

import runner

BOT = {"name": "github-actions[bot]", "email": "41898282+github-actions[bot]@users.noreply.github.com"}


class Checkout:
    def __init__(self, project: Path) -> None:
        self.project = project

    def git(self, *arguments: str) -> str:
        """What git printed, or nothing if it failed."""
        done = subprocess.run(
            ["git", "-C", str(self.project), *arguments],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=runner.environment_without_inputs(),
        )
        return done.stdout.strip() if done.returncode == 0 else ""

    def from_root(self) -> Path:
        """The project's path in the repository, which is how annotations name files."""
        return Path(os.path.relpath(self.project.resolve(), self.git("rev-parse", "--show-toplevel") or "."))

    def base_of(self, pull_request: dict[str, Any]) -> str:
        """The commit that differs from HEAD by this pull request alone."""
        # Read from the object, since a shallow clone hides a commit's parents everywhere else.
        header = self.git("cat-file", "commit", "HEAD").split("\n\n")[0]
        parents = [line.split()[1] for line in header.splitlines() if line.startswith("parent ")]
        # The event's base can be older than the commit that GitHub merged into.
        head = pull_request["head"]["sha"]
        if parents[1:] == [head]:
            return self.fetched(parents[0])
        if self.git("merge-base", "HEAD", head) != head:
            raise runner.Failure(
                "the project's checkout does not contain the pull request; correct `project`, "
                "check out the merge result (the default for `pull_request`), or set `base`"
            )
        tip = self.fetched(pull_request["base"]["sha"])
        fork_point = self.git("merge-base", "HEAD", tip)
        if not fork_point:
            raise runner.Failure(
                "cannot tell where this checkout left the pull request's base; "
                "check out the merge result (the default), use `fetch-depth: 0`, or set `base`"
            )
        return fork_point

    def fetched(self, commit: str) -> str:
        """If the fetch fails, parbake reports the missing commit."""
        if not self.git("cat-file", "-t", commit):
            depth = ["--depth=1"] if self.git("rev-parse", "--is-shallow-repository") == "true" else []
            self.git("fetch", "--no-tags", *depth, "origin", commit)
        return commit

    def missing_identity(self) -> dict[str, str]:
        """Variables that name the Actions bot, for what the workflow has not configured."""
        unset = {field: value for field, value in BOT.items() if not self.git("config", f"user.{field}")}
        return {f"GIT_{role}_{field.upper()}": unset[field] for field in unset for role in ("AUTHOR", "COMMITTER")}
