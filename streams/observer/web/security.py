"""Who may ask: the Host header, the token, and where a write comes from."""

import hmac
import ipaddress
import secrets
import time
from collections import deque
from contextlib import suppress
from urllib.parse import urlsplit

from aiohttp import web

from insightnet.cli.options import read_secret
from insightnet.errors import InsightNetError
from streams.observer.settings import SiteSettings

COOKIE = "insightnet_session"
SESSION_SECONDS = 30 * 86_400
MAX_WRONG_TOKENS = 10
"""From one address in a minute."""
_MAX_ADDRESSES = 10_000

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none';"
    " frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Server": "insightnet",
}


class Guard:
    """Sessions are signed with a key of this process, so a restart ends them."""

    def __init__(self, site: SiteSettings) -> None:
        self._token = (read_secret("token", site.token, site.token_file) or "").strip()
        self._is_exposed = not _is_loopback(site.host)
        if (self._is_exposed or site.token_file) and not self._token:
            raise InsightNetError(
                f"{site.token_file} is empty"
                if site.token_file
                else f"others can reach --host {site.host!r}: set --token or --token-file"
            )
        named = (*site.allowed_hosts.replace(",", " ").split(), site.host)
        self._hosts = {_host_name(name.rpartition("://")[2]) for name in named} - {""}
        self._key = secrets.token_bytes(32)
        self._failures: dict[str | None, deque[float]] = {}

    def check_host(self, request: web.Request) -> None:
        """Stops a page whose own name has been pointed at this machine. An address is no name."""
        name = _host_name(request.headers.get("Host", ""))
        if not (name in self._hosts or _is_loopback(name) or (self._is_exposed and _address(name))):
            raise web.HTTPForbidden(text="this host name is not in --allowed-hosts")

    def check_write(self, request: web.Request) -> None:
        """A browser names where a request comes from, and sends no JSON elsewhere unasked."""
        site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
        is_own = origin is None or origin.partition("://")[2].lower() == request.host.lower()
        is_named = origin and _host_name(origin.partition("://")[2]) in self._hosts
        if site not in (None, "same-origin") or not (is_own or (site and is_named)):
            raise web.HTTPForbidden(text="a write must come from the Observer's own pages")
        if request.method == "POST" and request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType(text="send the body as application/json")

    def admits(self, request: web.Request) -> bool:
        if not self._token or self._has_session(request):
            return True
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.is_token(request, offered)

    def is_token(self, request: web.Request, offered: str) -> bool:
        """Raises once an address has guessed too often, whatever it offers then."""
        now = time.monotonic()
        failures = self._failures.get(request.remote) or deque(maxlen=MAX_WRONG_TOKENS)
        if len(failures) == MAX_WRONG_TOKENS and now - failures[0] < 60:
            raise web.HTTPTooManyRequests(text="too many wrong tokens: wait a minute")
        if hmac.compare_digest(self._sign(offered.strip()), self._sign(self._token)):
            return True
        failures.append(now)
        self._failures[request.remote] = failures
        if len(self._failures) > _MAX_ADDRESSES:
            del self._failures[next(iter(self._failures))]
        return False

    def open_session(self, request: web.Request, response: web.StreamResponse) -> None:
        ends = f"{int(time.time()) + SESSION_SECONDS}"
        response.set_cookie(
            COOKIE,
            f"{ends}.{self._sign(f'session {ends}')}",
            max_age=SESSION_SECONDS,
            httponly=True,
            samesite="Lax",
            secure=request.headers.get("Origin", "").startswith("https:"),
        )

    def _has_session(self, request: web.Request) -> bool:
        ends, _, signature = request.cookies.get(COOKIE, "").partition(".")
        expected = self._sign(f"session {ends}")
        return (
            signature.isascii()
            and hmac.compare_digest(signature, expected)
            and int(ends) > time.time()
        )

    def _sign(self, text: str) -> str:
        return hmac.digest(self._key, text.encode(errors="backslashreplace"), "sha256").hex()


def _host_name(authority: str) -> str:
    with suppress(ValueError):
        if (parts := urlsplit(f"//{authority}")).username is None:
            return (parts.hostname or "").removesuffix(".")
    return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(name)
    return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name.lower() == "localhost"
