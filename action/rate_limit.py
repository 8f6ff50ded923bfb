"""Sends requests to GitHub, and waits out its rate limits."""

from __future__ import annotations

import math
import time
import urllib.error
import urllib.request

import runner

MAX_RETRIES = 5
MAX_WAIT_SECONDS = 300
# GitHub asks for at least this after a secondary limit that names no time, and for more after each further one.
UNNAMED_WAIT_SECONDS = 60


class RateLimited(OSError):
    """The limit lasts longer than a job should wait."""


class Client:
    """Its requests share one bound on waiting."""

    def __init__(self) -> None:
        self.waited = 0

    def read(self, request: urllib.request.Request, timeout: int) -> bytes:
        retries = 0
        while True:
            try:
                with urllib.request.urlopen(request, timeout=timeout) as response:
                    return bytes(response.read())
            except urllib.error.HTTPError as error:
                seconds = seconds_to_wait(error, retries)
                if seconds is None:
                    raise
                if retries == MAX_RETRIES or self.waited + seconds > MAX_WAIT_SECONDS:
                    raise RateLimited(f"GitHub's rate limit lasts another {seconds} s or more") from error
            runner.annotate("notice", f"GitHub's rate limit was reached; trying again in {seconds} s")
            time.sleep(seconds)
            self.waited += seconds
            retries += 1


def seconds_to_wait(error: urllib.error.HTTPError, retries: int) -> int | None:
    """None if the answer is not about a rate limit. A missing permission is a 403 too."""
    if error.code not in (403, 429):
        return None
    retry_after, reset = (error.headers.get(name, "").strip() for name in ("Retry-After", "X-RateLimit-Reset"))
    is_used_up = error.headers.get("X-RateLimit-Remaining") == "0"
    if retry_after.isdecimal():
        return max(int(retry_after), 1)
    if is_used_up and reset.isdecimal():
        # The runner's clock may be ahead of GitHub's.
        return max(math.ceil(int(reset) - time.time()), 0) + (1 << retries)
    # Only its text tells a secondary limit without these headers from a refusal.
    if error.code == 429 or is_used_up or retry_after or b"rate limit" in error.read().lower():
        return UNNAMED_WAIT_SECONDS << retries
    return None
