"""Fetches pages of one site politely: by its robots.txt, slowly, and within limits."""

import asyncio
import math
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import httpx
from protego import Protego

from insightnet.errors import InsightNetError
from insightnet.reading.pages.extraction import MAX_PAGE_BYTES

USER_AGENT = "InsightNet"
MIN_GAP_SECONDS = 1.0
MAX_GAP_SECONDS = 600
MAX_SECONDS = 30
MAX_REDIRECTS = 5


class Fetched(NamedTuple):
    url: httpx.URL
    status: int
    headers: httpx.Headers
    content: bytes
    encoding: str | None


class Fetcher:
    """It never leaves the site of `start`, so a page can't send it to another host."""

    def __init__(self, start: httpx.URL) -> None:
        self._start = start
        self._robots: dict[tuple[str, bytes], Protego] = {}
        self._gap = MIN_GAP_SECONDS
        self._last = -math.inf

    def is_on_site(self, url: httpx.URL) -> bool:
        """With or without www, and by https if the start was."""
        hosts = {address.host.removeprefix("www.") for address in (url, self._start)}
        is_web = url.scheme in ("https", self._start.scheme)
        return is_web and len(hosts) == 1 and url.port == self._start.port

    def forget_robots(self) -> None:
        self._robots.clear()

    def allows(self, url: httpx.URL) -> bool:
        if (origin := (url.scheme, url.netloc)) not in self._robots:
            answer = self._follow(url.join("/robots.txt"), is_page=False)
            # By RFC 9309, a missing file allows everything, and an unreachable one nothing.
            if answer.status >= 500 or answer.status == 429:
                raise InsightNetError(f"its robots.txt answers with status {answer.status}")
            rules = answer.content.decode("utf-8-sig", "replace") if answer.status < 300 else ""
            self._robots[origin] = robots = Protego.parse(rules)
            self._gap = max(MIN_GAP_SECONDS, robots.crawl_delay(USER_AGENT) or 0)
            if self._gap > MAX_GAP_SECONDS:
                raise InsightNetError(f"its robots.txt asks for {self._gap:.0f} s between pages")
        return bool(self._robots[origin].can_fetch(str(url), USER_AGENT))

    def page(self, url: httpx.URL) -> Fetched:
        answer = self._follow(url, is_page=True)
        if answer.status != httpx.codes.OK:
            raise InsightNetError(f"{url.path} answers with status {answer.status}")
        return answer

    def _follow(self, url: httpx.URL, *, is_page: bool) -> Fetched:
        for _ in range(MAX_REDIRECTS + 1):
            if is_page and not self.allows(url):
                raise InsightNetError(f"the site's robots.txt forbids {url.path}")
            answer = self._request(url)
            if not (httpx.codes.is_redirect(answer.status) and "location" in answer.headers):
                return answer
            target = joined(url, answer.headers["location"])
            if not target or not self.is_on_site(target):
                raise InsightNetError(f"it redirects to another site, {str(target)[:200]!r}")
            url = target
        raise InsightNetError(f"it redirects more than {MAX_REDIRECTS} times")

    def _request(self, url: httpx.URL) -> Fetched:
        time.sleep(max(0, self._last + self._gap - time.monotonic()))
        try:
            # Only a cancellable request has a limit on its whole time. The caller may have a loop.
            with ThreadPoolExecutor(1) as pool:
                return pool.submit(asyncio.run, _get(url)).result()
        except TimeoutError:
            raise InsightNetError(f"{url.path} takes over {MAX_SECONDS} s") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise InsightNetError(f"can't fetch {url.path}: {error!r}") from error
        finally:
            self._last = time.monotonic()


def joined(url: httpx.URL, link: str) -> httpx.URL | None:
    try:
        return url.join(link.strip()).copy_with(fragment=None)
    except (httpx.InvalidURL, ValueError):
        return None


async def _get(url: httpx.URL) -> Fetched:
    headers = {"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"}
    async with (
        asyncio.timeout(MAX_SECONDS),
        httpx.AsyncClient(headers=headers, timeout=None) as client,
        client.stream("GET", url) as response,
    ):
        content = bytearray()
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_PAGE_BYTES:
                raise InsightNetError(f"{url.path} is over {MAX_PAGE_BYTES // 2**20} MB")
    encoding = response.encoding if response.charset_encoding else None
    return Fetched(url, response.status_code, response.headers, bytes(content), encoding)
