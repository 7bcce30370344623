"""A stand-in for the Hugging Face hub on loopback, with one repository at one commit."""

import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

COMMIT = "c0ffee" + "0" * 34


@contextmanager
def local_hub(repository: str, folder: Path) -> Iterator[str]:
    """Yields the URL for HF_ENDPOINT."""
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    listing = {"id": repository, "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}
    paths = {f"/{repository}/resolve/{COMMIT}/{name}": body for name, body in files.items()}
    for revision in ("main", COMMIT):
        paths[f"/api/models/{repository}/revision/{revision}"] = json.dumps(listing).encode()

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self) -> None:
            body = paths.get(self.path, b"")
            self.send_response(200 if body else 404)
            if not body:
                self.send_header("X-Error-Code", "RepoNotFound")
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()

        def do_GET(self) -> None:
            self.do_HEAD()
            self.wfile.write(paths.get(self.path, b""))

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
