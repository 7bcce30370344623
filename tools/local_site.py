"""A web shop on loopback, for tests of fetching."""

import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

Answer = tuple[int, Mapping[str, str], bytes | Iterable[bytes]]


@dataclass
class LocalSite:
    url: str = ""
    pages: dict[str, str | Answer] = field(default_factory=dict)
    paths: list[str] = field(default_factory=list)
    """What has been asked for, and in `times` when."""
    times: list[float] = field(default_factory=list)


def review_page(texts: Iterable[str], next_link: str | None = None) -> str:
    reviews = "".join(
        f'<p itemscope itemtype="https://schema.org/Review"><b itemprop="reviewBody">{text}</b>'
        for text in texts
    )
    return f"<html>{reviews}" + (
        f'<div><a href="{next_link}">Next ›</a></div>' if next_link else ""
    )


@contextmanager
def local_site() -> Iterator[LocalSite]:
    site = LocalSite()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            site.paths.append(self.path)
            site.times.append(time.monotonic())
            page = site.pages.get(self.path, (404, {}, b""))
            html: Answer = 200, {"Content-Type": "text/html; charset=utf-8"}, str(page).encode()
            status, headers, body = html if isinstance(page, str) else page
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.writelines([body] if isinstance(body, bytes) else body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()
