"""The site: the guard in front, then the pages, the API and the probes."""

import mimetypes
from functools import partial
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from insightnet.errors import InsightNetError
from streams.observer.follower import Follower, KafkaAwayError
from streams.observer.store.keeper import Keeper
from streams.observer.views.correcting import StaleEditError
from streams.observer.views.queries import NotFoundError, Query
from streams.observer.web.api import Api, json_response, read_body
from streams.observer.web.security import HEADERS, Guard

STATIC = Path(__file__).parents[1] / "static"
PAGES = ("/", "/compare", "/product", "/alerts", "/correct")
PROBES = ("/healthz", "/readyz")
MAX_BODY_BYTES = 2**18

_STATUSES = {NotFoundError: 404, StaleEditError: 409, KafkaAwayError: 503}


class Login(Query):
    token: str


def build_app(keeper: Keeper, follower: Follower | None, guard: Guard) -> web.Application:
    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return _refusal(guard, request) or await handler(request)
        except InsightNetError as error:
            return json_response({"error": str(error)}, _STATUSES.get(type(error), 400))
        except web.HTTPError as error:
            return json_response({"error": error.text}, error.status)

    async def log_in(request: web.Request) -> web.Response:
        if not guard.is_token(request, (await read_body(request, Login)).token):
            raise web.HTTPUnauthorized(text="that is not the token")
        guard.open_session(request, response := json_response({}))
        return response

    async def probe(_: web.Request) -> web.Response:
        await keeper.run(lambda store: None)  # It fails to answer if the store's thread hangs.
        return web.Response(text="ok\n")

    app = web.Application(middlewares=[guarded], client_max_size=MAX_BODY_BYTES)
    app.on_response_prepare.append(_add_headers)
    assets = (path for path in STATIC.rglob("*") if path.is_file())
    app.add_routes(
        [
            *(web.get(page, partial(_asset, STATIC / "index.html")) for page in PAGES),
            *(
                web.get(f"/static/{p.relative_to(STATIC).as_posix()}", partial(_asset, p))
                for p in assets
            ),
            *(web.get(path, probe) for path in PROBES),
            web.post("/login", log_in),
            *Api(keeper, follower).routes(),
        ]
    )
    return app


def _refusal(guard: Guard, request: web.Request) -> web.Response | None:
    """Raises, or returns the login page. Probes and assets tell nothing, and need no token."""
    if request.path in PROBES:
        return None
    guard.check_host(request)
    if request.method not in ("GET", "HEAD"):
        guard.check_write(request)
    if request.path == "/login" or request.path.startswith("/static/") or guard.admits(request):
        return None
    if request.path in PAGES:
        response = _file_response(STATIC / "login.html", 401)
    else:
        response = json_response({"error": "send the token as Authorization: Bearer"}, 401)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


async def _asset(path: Path, _: web.Request) -> web.Response:
    return _file_response(path, 200)


def _file_response(path: Path, status: int) -> web.Response:
    media = mimetypes.guess_type(path)[0]
    return web.Response(body=path.read_bytes(), status=status, content_type=media, charset="utf-8")


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.pop("Server", None)
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
