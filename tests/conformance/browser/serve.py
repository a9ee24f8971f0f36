"""Serves a folder on a free port of this machine while a command runs. `{}` in the command is the folder's address."""

from __future__ import annotations

import functools
import http.server
import subprocess
import sys
import threading


def main(folder: str, command: list[str]) -> int:
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        return subprocess.run([word.replace("{}", address) for word in command], check=False).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
