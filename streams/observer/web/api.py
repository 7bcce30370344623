"""The API's handlers."""

from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial

import msgspec
from aiohttp import web
from msgspec.structs import replace

from insightnet.corrections import Correction, correction_event
from insightnet.errors import InsightNetError
from streams.observer.follower import Follower
from streams.observer.store.keeper import SLICE_REVIEWS, Keeper
from streams.observer.store.store import Arrival, Store
from streams.observer.views import correcting
from streams.observer.views.queries import MAX_LIMIT, PagedQuery
from streams.observer.views.review import ReviewQuery, ShownReview, review
from streams.observer.views.subjects import Status
from streams.observer.web.openapi import openapi
from streams.observer.web.report import REPORT_POLICY, ReportQuery, write_report
from streams.observer.web.routes import VIEWS, Q, View, read_query
from streams.observer.web.tables import as_csv


class Api:
    def __init__(self, keeper: Keeper, follower: Follower | None) -> None:
        self._keeper = keeper
        self._follower = follower

    def routes(self) -> list[web.RouteDef]:
        tabled = (view for view in VIEWS if view.table)
        return [
            *(web.get(f"/api/{view.name}", partial(self._view, view)) for view in VIEWS),
            *(web.get(f"/api/{view.name}.csv", partial(self._table, view)) for view in tabled),
            web.post("/api/corrections", self._correct),
            web.delete("/api/corrections", self._withdraw),
            web.get("/api/labelled.jsonl", self._labelled),
            web.get("/api/report.html", self._report),
            web.get("/api/openapi.json", self._openapi),
        ]

    async def _view(self, view: View, request: web.Request) -> web.Response:
        answer = await self._keeper.run(view.answer, read_query(request, view.query_type))
        if isinstance(answer, Status) and (kafka := self._follower):
            answer.live, answer.problems = True, kafka.problems
            answer.alerts_problem = kafka.alerts_problem
        return json_response(answer)

    async def _table(self, view: View, request: web.Request) -> web.StreamResponse:
        """A list that has pages is given whole, unless the query sets a limit."""
        query = read_query(request, view.query_type)

        paged = query if isinstance(query, PagedQuery) and "limit" not in request.query else None

        async def pages() -> AsyncIterator[bytes]:
            assert view.table, "only a view with a table has this route"
            first = replace(paged, limit=MAX_LIMIT) if paged else query
            answer = await self._keeper.run(view.answer, first)
            yield as_csv(view.table(answer))
            if paged:
                for offset in range(paged.offset + MAX_LIMIT, answer.total, MAX_LIMIT):
                    page = replace(paged, offset=offset, limit=MAX_LIMIT)
                    answer = await self._keeper.run(view.answer, page)
                    yield as_csv(view.table(answer), with_header=False)

        return await _download(request, f"{view.name}.csv", "text/csv", pages())

    async def _labelled(self, request: web.Request) -> web.StreamResponse:
        async def blocks() -> AsyncIterator[bytes]:
            numbers = await self._keeper.run(correcting.corrected_reviews)
            for start in range(0, len(numbers), SLICE_REVIEWS):
                some = numbers[start : start + SLICE_REVIEWS]
                rows = await self._keeper.run(correcting.labelled, some)
                yield msgspec.json.Encoder().encode_lines(rows)

        return await _download(request, "labelled.jsonl", "application/jsonl", blocks())

    async def _report(self, request: web.Request) -> web.Response:
        text = await write_report(self._keeper, read_query(request, ReportQuery))
        headers = _attachment("report.html") | {"Content-Security-Policy": REPORT_POLICY}
        return web.Response(text=text, content_type="text/html", headers=headers)

    async def _openapi(self, _: web.Request) -> web.Response:
        return json_response(openapi())

    async def _correct(self, request: web.Request) -> web.Response:
        edit = await read_body(request, correcting.Edit)
        return await self._apply(partial(correcting.correction_of, edit=edit))

    async def _withdraw(self, request: web.Request) -> web.Response:
        query = read_query(request, ReviewQuery)
        return await self._apply(partial(correcting.withdrawal_of, query=query))

    async def _apply(self, make: Callable[[Store], Correction]) -> web.Response:
        """Kafka has it first, so the site never shows a correction that the counts won't get."""
        correction = await self._keeper.run(make)
        if self._follower:
            await self._follower.send(correction)
        return json_response(await self._keeper.run(_take_correction, correction))


def json_response(value: object, status: int = 200) -> web.Response:
    body = msgspec.json.encode(value)
    return web.Response(body=body, status=status, content_type="application/json")


async def read_body(request: web.Request, body_type: type[Q]) -> Q:
    try:
        return msgspec.json.decode(await request.read(), type=body_type)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InsightNetError(str(error)) from None


def _take_correction(store: Store, correction: Correction) -> ShownReview:
    store.ingest([Arrival(correction_event(correction), 0)])
    ids = ReviewQuery(product_id=correction.product_id, review_id=correction.review_id)
    return review(store, ids)


def _attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="insightnet-{name}"'}


async def _download(
    request: web.Request, name: str, media: str, blocks: AsyncIterator[bytes]
) -> web.StreamResponse:
    first = await anext(blocks, b"")  # A bad query fails here, while it can still be refused.
    response = web.StreamResponse(headers=_attachment(name))
    response.content_type, response.charset = media, "utf-8"
    if request.method != "HEAD":
        with suppress(ConnectionError):  # The download was cancelled.
            await response.prepare(request)
            await response.write(first)
            async for block in blocks:
                await response.write(block)
    return response
