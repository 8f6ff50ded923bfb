"""Runs parbake in one of the action's modes, and publishes the result."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import comment
import preview
import runner
from checkout import Checkout

DONE, DIFFERENCES = 0, 1
# With a heading, this fits a comment.
MAX_QUOTED_BYTES = 50_000


@dataclass
class Result:
    markdown: str
    exit_code: int = 0
    differs: bool = False
    outputs: dict[str, str] = field(default_factory=dict)


class Job:
    def __init__(self) -> None:
        self.checkout = Checkout(Path(runner.text("project") or "."))
        self.project = self.checkout.from_root()
        self.scratch = Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"]))
        self.selection = [
            *(f"--env={name}" for name in runner.text("environments").split()),
            *(f"--bundle={name}" for name in runner.text("bundles").split()),
            *(f"--shard={shard}" for shard in runner.text("shard").split()),
        ]
        # Jobs that cover different parts of a project must not overwrite each other's comment.
        self.subject = " ".join([str(self.project), *self.selection])

    def call(
        self, *words: str, name: str = "", defaults: dict[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [runner.text("binary"), *words, "--", *([name] if name else []), str(self.checkout.project)],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**(defaults or {}), **runner.environment_without_inputs(), "NO_COLOR": "1"},
        )
        runner.log(done.stderr)
        return done

    def parbake(
        self, *words: str, name: str = "", defaults: dict[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Runs a command that renders."""
        report = self.scratch / "report.json"
        done = self.call(*words, *self.selection, *further_flags(), f"--report={report}", name=name, defaults=defaults)
        runner.set_outputs({"exit-code": str(done.returncode)})
        if report.exists():
            runner.set_outputs({"report": str(report)})
            self.annotate(report)
        return done

    def annotate(self, report: Path) -> None:
        problems = json.loads(report.read_bytes())["diagnostics"]
        # GitHub shows only the first few annotations of a job.
        for problem in sorted(problems, key=lambda problem: problem["severity"] != "error"):
            message = "\n".join(filter(None, [problem["message"], *problem["notes"], problem["hint"]]))
            file = problem["file"] and os.path.normpath(self.project / problem["file"])
            runner.annotate(problem["severity"], message, file=file, line=problem["line"], title=problem["code"])

    def page(self, mode: str, result: Result) -> str:
        return f"## parbake {mode}: {runner.code(self.subject)}\n\n{result.markdown}"


def further_flags() -> list[str]:
    params = [f"--param={line.strip()}" for line in runner.text("params").splitlines() if line.strip()]
    try:
        return params + shlex.split(runner.text("args"))
    except ValueError as error:
        raise runner.Failure(f"the input `args` cannot be split into words: {error}") from error


def quoted(text: str) -> str:
    """An indented code block, which has no fence for the text to close."""
    block = "".join(f"    {line}\n" for line in runner.printable(text).splitlines()).encode()
    if len(block) <= MAX_QUOTED_BYTES:
        return block.decode()
    return block[:MAX_QUOTED_BYTES].decode(errors="ignore") + "\n\nThe job's log has the rest.\n"


def failed(done: subprocess.CompletedProcess[str]) -> Result:
    return Result(f"**parbake stopped with exit code {done.returncode}.**\n\n{quoted(done.stderr)}", done.returncode)


def check(job: Job) -> Result:
    done = job.parbake("check")
    if done.returncode == DONE:
        return Result("The rendered output is up to date.\n")
    if done.returncode != DIFFERENCES:
        return failed(done)
    runner.log(done.stdout)
    advice = "Run `parbake render`, and commit the result."
    for line in done.stdout.splitlines():
        state, path = line.split(maxsplit=1)
        runner.annotate("error", f"This file is {state}. {advice}", file=job.project / path, title="out-of-date")
    return Result(f"**The rendered output is out of date.** {advice}\n\n{quoted(done.stdout)}", DIFFERENCES, True)


def diff(job: Job) -> Result:
    pull_request, may_comment = runner.pull_request(), runner.switch("comment")
    base = runner.text("base") or (pull_request and job.checkout.base_of(pull_request))
    markdown, data = job.scratch / "diff.md", job.scratch / "diff.json"
    done = job.parbake("diff", "--format=json", f"--markdown={markdown}", *([f"--base={base}"] if base else []))
    if done.returncode in (DONE, DIFFERENCES):
        data.write_text(done.stdout, encoding="utf-8")
        counts = {name: str(count) for name, count in json.loads(done.stdout)["summary"].items()}
        differs = done.returncode == DIFFERENCES
        result = Result(markdown.read_text(encoding="utf-8"), differs=differs, outputs={**counts, "diff": str(data)})
    else:
        result = failed(done)
    if pull_request and may_comment:
        # A failure replaces the comment too: the last diff no longer says what a merge would do.
        comment.keep(pull_request["number"], job.subject, job.page("diff", result), is_news=done.returncode != DONE)
    return result


def commit(job: Job) -> Result:
    # Without the input parbake chooses, since the project's `deploy` may name the branch.
    branch = [f"--branch={runner.text('branch')}"] if runner.text("branch") else []
    flags = [*branch, *(["--push"] if runner.switch("push") else [])]
    done = job.parbake("commit", *flags, defaults=job.checkout.missing_identity())
    if done.returncode != DONE:
        return failed(done)
    commits = dict(line.split() for line in done.stdout.splitlines())
    markdown = f"New commits:\n\n{quoted(done.stdout)}" if commits else "No change to commit.\n"
    return Result(markdown, differs=bool(commits), outputs={"commits": json.dumps(commits)})


class Previews:
    """The branch of previews."""

    def __init__(self, job: Job) -> None:
        self.job, self.pushes = job, runner.switch("push")
        self.branch = runner.text("branch") or "preview-environments"
        self.flags = [f"--branch={self.branch}", *(["--push"] if self.pushes else [])]
        self.remote = preview.remote_flags(further_flags())

    def find(self, name: str) -> dict[str, Any] | None:
        """Another preview's damaged record fails the list, which still has the rest."""
        offline = [] if self.pushes else ["--offline"]
        done = self.job.call("preview", "list", "--format=json", f"--branch={self.branch}", *self.remote, *offline)
        return preview.find(json.loads(done.stdout or "[]"), name)

    def up(self, name: str) -> Result:
        # Only a new preview takes the input, so that a push does not undo an `extend`.
        ttl = [f"--ttl={runner.text('ttl')}"] if runner.text("ttl") and not self.find(name) else []
        done = self.job.parbake(
            "preview", "up", *self.flags, *ttl, name=name, defaults=self.job.checkout.missing_identity()
        )
        if done.returncode != DONE:
            result = failed(done)
            result.markdown = f"The preview {runner.code(name)} was not updated. {result.markdown}"
            return result
        found = self.find(name)
        if not found:
            return self.changed(done, f"The preview {runner.code(name)} was rendered.\n")
        result = self.changed(done, preview.described(found, self.branch))
        result.outputs.update(preview=found["name"], expires=found["expires"])
        return result

    def remove(self, request: preview.Request) -> Result:
        # A preview may expire before its pull request closes.
        flags = [*self.flags, *self.remote, *(["--if-exists"] if request.command == "down" else [])]
        identity = self.job.checkout.missing_identity()
        done = self.job.call("preview", request.command, *flags, name=request.name, defaults=identity)
        runner.set_outputs({"exit-code": str(done.returncode)})
        if done.returncode != DONE:
            return failed(done)
        names = ", ".join(runner.code(line.split()[0]) for line in done.stdout.splitlines())
        nothing = f"The preview {runner.code(request.name)} is gone.\n" if request.name else "No preview has expired.\n"
        removed = f"Removed from the branch {runner.code(self.branch)}: {names}.\n"
        return self.changed(done, removed if names else nothing)

    def changed(self, done: subprocess.CompletedProcess[str], markdown: str) -> Result:
        commits = {self.branch: done.stdout.split()[-1]} if done.stdout else {}
        return Result(markdown, differs=bool(commits), outputs={"commits": json.dumps(commits)})


def previews(job: Job) -> Result:
    request, pull_request, may_comment = preview.requested(), runner.pull_request(), runner.switch("comment")
    result = Previews(job).up(request.name) if request.command == "up" else Previews(job).remove(request)
    if pull_request and may_comment:
        is_news = request.command == "up" or result.differs or result.exit_code != DONE
        subject = f"preview {request.name} {job.subject}"
        comment.keep(pull_request["number"], subject, job.page("preview", result), is_news=is_news)
    return result


def run() -> int:
    modes, mode = {"check": check, "diff": diff, "commit": commit, "preview": previews}, runner.text("mode")
    if mode not in modes:
        raise runner.Failure(f"the input `mode` is `{mode}`; set it to one of: {', '.join(modes)}")
    job = Job()
    result = modes[mode](job)
    runner.summarize(job.page(mode, result))
    runner.set_outputs({**result.outputs, "differs": json.dumps(result.differs)})
    return result.exit_code


if __name__ == "__main__":
    runner.main(run)
