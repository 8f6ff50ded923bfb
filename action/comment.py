"""Keeps one pull request comment up to date."""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import urllib.error
import urllib.request
from collections.abc import Iterator
from http.client import HTTPException
from typing import Any

import rate_limit
import runner

PAGE_SIZE = 100


def keep(number: int, subject: str, body: str, *, is_news: bool) -> None:
    """Without news it only updates. The summary has the same text, so a failure here does not fail the step."""
    marker = f"<!-- parbake {hashlib.sha256(subject.encode()).hexdigest()[:16]} -->"
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    thread, content = f"{issues}/{number}/comments", {"body": f"{marker}\n{body}"}
    client = rate_limit.Client()
    try:
        login = own_login(client)
        marked = (each for each in comments(client, thread) if (each["body"] or "").startswith(marker))
        ours = (each for each in marked if is_by(each, login))
        earlier = next(ours, None)
        if earlier and earlier["body"] != content["body"]:
            call(client, "PATCH", f"{issues}/comments/{earlier['id']}", content)
        elif not earlier and is_news:
            call(client, "POST", thread, content)
    except rate_limit.RateLimited as error:
        runner.annotate("warning", f"the result is only in the job summary: {error}; run the job again later")
    except (OSError, HTTPException, ValueError) as error:
        if is_refusal(error):
            advice = "a fork's token is read-only, and any other needs `pull-requests: write`"
            runner.annotate("notice", f"the result is only in the job summary: {advice}")
        else:
            runner.annotate("warning", f"the result is only in the job summary: the comment failed ({error})")


def own_login(client: rate_limit.Client) -> str | None:
    """None for a workflow's or an app's token, which is no user."""
    try:
        return str(call(client, "GET", "/user")["login"])
    except urllib.error.HTTPError as error:
        if is_refusal(error):
            return None
        raise


def is_by(comment: dict[str, Any], login: str | None) -> bool:
    """Anyone can paste the marker, and could go on editing a diff that was written into their comment."""
    author = comment.get("user") or {}
    return author.get("login") == login if login else author.get("type") == "Bot"


def is_refusal(error: Exception) -> bool:
    return isinstance(error, urllib.error.HTTPError) and error.code in (403, 404)


def comments(client: rate_limit.Client, thread: str) -> Iterator[dict[str, Any]]:
    for page in itertools.count(1):
        batch = call(client, "GET", f"{thread}?per_page={PAGE_SIZE}&page={page}")
        yield from batch
        if len(batch) < PAGE_SIZE:
            return


def call(client: rate_limit.Client, method: str, path: str, content: dict[str, str] | None = None) -> Any:
    request = urllib.request.Request(
        os.environ["GITHUB_API_URL"] + path,
        data=json.dumps(content).encode() if content else None,
        headers={"Accept": "application/vnd.github+json", "Content-Type": "application/json", "User-Agent": "parbake"},
        method=method,
    )
    request.add_unredirected_header("Authorization", f"Bearer {runner.text('token')}")
    return json.loads(client.read(request, timeout=30))
