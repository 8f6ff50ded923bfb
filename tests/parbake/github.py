"""Runs a command beside a stand-in for GitHub's comments and release downloads, in a new network namespace.

Usage: unshare -n python3 github.py DIRECTORY COMMAND...

DIRECTORY holds the files to serve, and state.json: `comments`, `read_only`, the `writes` that were asked for, and
`limits`: the status, headers and message with which to turn down each of the next requests to the API.
"""

from __future__ import annotations

import fcntl
import functools
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
MAX_COMMENT = 65_536
ISSUES = "/repos/shop/platform/issues"
THREAD = f"{ISSUES}/7/comments"

state: dict[str, Any] = {"comments": [], "read_only": False, "writes": [], "limits": []}


class GitHub(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if state["limits"]:
            self.turn_down()
        elif url.path == "/user":
            self.answer(403, {})
        elif url.path == THREAD:
            query = {name: int(values[0]) for name, values in parse_qs(url.query).items()}
            size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
            self.answer(200, state["comments"][size * (page - 1) : size * page])
        else:
            super().do_GET()

    def write_comment(self) -> None:
        body, comments = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"], state["comments"]
        by_path = {f"{ISSUES}/comments/{comment['id']}": comment for comment in comments}
        state["writes"].append(self.command)
        if state["read_only"] or self.headers["Authorization"] != "Bearer dummy":
            self.answer(403, {})
        elif len(body) > MAX_COMMENT:
            self.answer(422, {})
        elif self.command == "POST" and self.path == THREAD:
            comments.append({"id": len(comments), "body": body, "user": {"type": "Bot"}})
            self.answer(201, comments[-1])
        elif self.command == "PATCH" and self.path in by_path:
            by_path[self.path]["body"] = body
            self.answer(200, by_path[self.path])
        else:
            self.answer(404, {})

    do_POST = do_PATCH = write_comment

    def turn_down(self) -> None:
        status, headers, message = state["limits"].pop(0)
        self.answer(status, {"message": message}, headers)

    def answer(self, status: int, content: object, headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


def main(directory: str, *command: str) -> int:
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    stored = Path(directory, "state.json")
    state.update(json.loads(stored.read_text()))
    server = HTTPServer(("127.0.0.1", 8080), functools.partial(GitHub, directory=directory))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    code = subprocess.call(command)
    stored.write_text(json.dumps(state))
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
