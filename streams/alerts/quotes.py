"""Fetches an alert's quotes from the insights topic, since the counter's state holds no text."""

from contextlib import suppress

import msgspec
from msgspec.structs import replace

from insightnet.events import InsightEvent
from insightnet.taxonomy import Taxonomy
from streams.alerts.finding import Finding
from streams.alerts.records import Alert, Quote
from streams.count.contributions import mention_of, renamed
from streams.kafka.connection import Connection
from streams.kafka.reader import Reader, open_reader

MAX_QUOTES = 5
MAX_CHARS = 300
WAIT_MS = 2000


async def with_quotes(
    connection: Connection, place: tuple[str, int], finding: Finding, taxonomy: Taxonomy | None
) -> Alert:
    """Also names the product. An event that has expired gives no quote."""
    alert, quotes, name = finding.alert, [], None
    async with open_reader(connection, [place], fetch_max_wait_ms=50) as reader:
        for witness in finding.witnesses[:MAX_QUOTES]:
            event = await _event_at(reader, witness.offset or 0)
            review = alert.product_id, witness.review_id
            if event and (event.product_id, event.review_id) == review:
                name = name or event.product_name
                if text := _quote(event, alert.l3, taxonomy):
                    quotes.append(Quote(event.review_id, text[:MAX_CHARS]))
    return replace(alert, quotes=quotes, product_name=name and name[:MAX_CHARS])


async def _event_at(reader: Reader, offset: int) -> InsightEvent | None:
    reader.seek(dict.fromkeys(reader.partitions, offset))
    with suppress(IndexError, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        record = (await reader.poll(wait_ms=WAIT_MS))[0]
        return msgspec.json.decode(record.value or b"", type=InsightEvent)
    return None


def _quote(event: InsightEvent, topic: str, taxonomy: Taxonomy | None) -> str | None:
    for insight in event.insights:
        mention = renamed(mention_of(insight), taxonomy)
        if (mention.l3, mention.polarity) == (topic, "negative") and insight.verbatims:
            return insight.verbatims[0].text
    return None
