"""The corrections topic: writing to it, and forwarding it through the insights topic."""

from collections.abc import Sequence

import msgspec

from insightnet.corrections import Correction, check_insights, correction_event
from insightnet.errors import InsightNetError, InvalidReviewError
from insightnet.events import InsightEvent
from insightnet.review import check_size, to_time
from streams.infer.encoding import to_record
from streams.kafka.records import Outgoing, Record
from streams.kafka.sender import Sender
from streams.monitoring import metrics

_CORRECTION = msgspec.json.Decoder(Correction)


def correction_record(topic: str, correction: Correction) -> Outgoing:
    """Keyed by review, so compaction keeps each review's last correction."""
    key = msgspec.json.encode((correction.product_id, correction.review_id))
    check_size(value := msgspec.json.encode(correction))
    return Outgoing(topic, key, value)


async def forward_corrections(
    sender: Sender, insights_topic: str, records: Sequence[Record]
) -> list[tuple[Record, InvalidReviewError]]:
    """Returns the records that are no corrections. Forwarding one again changes no count."""
    events, refused = [], []
    for record in records:
        try:
            if record.value is not None:
                events.append(read_correction(record.value))
        except InvalidReviewError as error:
            refused.append((record, error))
    await sender.send([to_record(insights_topic, event, with_text=False) for event in events])
    metrics.CORRECTIONS.inc(len(events))
    return refused


def read_correction(value: bytes) -> InsightEvent:
    """Its event for the insights topic. Raises InvalidReviewError if it is no correction."""
    try:
        check_size(value)
        correction = _CORRECTION.decode(value)
        # One from the far future would outrank all that follow it.
        to_time("corrected_at", correction.corrected_at)
        check_insights(correction.insights)
    except InsightNetError as error:
        raise InvalidReviewError("invalid_correction", str(error)) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise InvalidReviewError("invalid_correction", "the record is not a correction") from None
    return correction_event(correction)
