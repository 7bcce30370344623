"""Serves /metrics, /healthz and /readyz, and nothing else."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client.aiohttp import make_aiohttp_handler

from insightnet.errors import InsightNetError

log = logging.getLogger(__name__)

Check = Callable[[], str | None]
"""Returns what is wrong, or None."""


@asynccontextmanager
async def serve(host: str, port: int, *, stalled: Check, unready: Check) -> AsyncIterator[None]:
    """It answers from the agents' event loop, so a blocked loop fails every probe."""
    app = web.Application()
    app.router.add_get("/metrics", make_aiohttp_handler())
    app.router.add_get("/healthz", _probe(stalled))
    app.router.add_get("/readyz", _probe(unready))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise InsightNetError(
                f"can't listen on {host}:{port} ({error.strerror}): set --http-port, 0 for any"
            ) from error
        log.info("listening", extra={"host": host, "port": runner.addresses[0][1]})
        yield
    finally:
        await runner.cleanup()


def _probe(check: Check) -> Handler:
    async def answer(request: web.Request) -> web.Response:
        problem = check()
        return web.Response(status=503 if problem else 200, text=f"{problem or 'ok'}\n")

    return answer
