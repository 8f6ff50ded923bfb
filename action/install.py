"""Finds the binary: the one given, else the release for the action's own ref, else a build that later steps make."""

from __future__ import annotations

import hashlib
import io
import os
import platform
import shutil
import tarfile
import tempfile
import urllib.parse
import urllib.request
from http.client import HTTPException
from pathlib import Path

import rate_limit
import runner

# The release workflow builds these.
TARGETS = {
    ("Linux", "x86_64"): "x86_64-unknown-linux-musl",
    ("Linux", "aarch64"): "aarch64-unknown-linux-musl",
    ("Darwin", "x86_64"): "x86_64-apple-darwin",
    ("Darwin", "arm64"): "aarch64-apple-darwin",
}
CHECKSUMS = "SHA256SUMS"
BUILD_INPUTS = ("Cargo.toml", "Cargo.lock", "build.rs", "src/**/*", "schemas/**/*")


def given(name: str) -> Path:
    found = shutil.which(name)
    if not found:
        raise runner.Failure(f"the input `binary` is `{name}`, which is not an executable file or a command on PATH")
    return Path(found).absolute()


def released(repository: str, ref: str) -> Path | None:
    target = TARGETS.get((platform.system(), platform.machine()))
    if not (repository and ref and target):
        return None
    release = f"{os.environ['GITHUB_SERVER_URL']}/{repository}/releases/download/{urllib.parse.quote(ref)}"
    asset = f"parbake-{target}.tar.gz"
    client = rate_limit.Client()
    try:
        checksums, archive = download(client, f"{release}/{CHECKSUMS}"), download(client, f"{release}/{asset}")
    except (OSError, HTTPException) as error:
        runner.annotate("notice", f"no release binary for {repository}@{ref} ({error}); using a build of its source")
        return None
    listed = [line.split() for line in checksums.decode(errors="replace").splitlines()]
    if [hashlib.sha256(archive).hexdigest(), asset] not in listed:
        raise runner.Failure(f"{release}/{asset} does not match {CHECKSUMS}; run the job again, or set `binary`")
    return unpack(archive)


def download(client: rate_limit.Client, url: str) -> bytes:
    return client.read(urllib.request.Request(url), timeout=60)


def unpack(archive: bytes) -> Path:
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        program = files.extractfile("parbake") if "parbake" in files.getnames() else None
        if not program:
            raise runner.Failure("the release archive has no `parbake`; use another release, or set `binary`")
        binary = Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"])) / "parbake"
        binary.write_bytes(program.read())
    binary.chmod(0o755)
    return binary


def planned_build(checkout: Path) -> dict[str, str]:
    """Keyed on the source, because a branch keeps its name as it moves, and on the C library that it links to."""
    digest = hashlib.sha256(repr(platform.libc_ver()).encode())
    for file in sorted(path for pattern in BUILD_INPUTS for path in checkout.glob(pattern) if path.is_file()):
        digest.update(f"{file.relative_to(checkout)}\0".encode() + hashlib.sha256(file.read_bytes()).digest())
    key = f"parbake-{platform.system()}-{platform.machine()}-{digest.hexdigest()[:32]}"
    root = Path(os.environ["RUNNER_TEMP"]) / key
    return {"binary": str(root / "bin" / "parbake"), "build-key": key, "build-root": str(root)}


def find() -> int:
    name = runner.text("binary")
    binary = given(name) if name else released(runner.text("repository"), runner.text("ref"))
    runner.set_outputs({"binary": str(binary)} if binary else planned_build(Path(__file__).parent.parent))
    return 0


if __name__ == "__main__":
    runner.main(find)
