"""The compacted changelog: in each partition a header, and then one row for each contribution."""

import uuid
from collections.abc import Iterable

import msgspec
from aiokafka import TopicPartition

from insightnet.errors import InsightNetError
from streams.count.contributions import STATE_FORMAT, Contribution
from streams.kafka.reader import Reader
from streams.kafka.records import Outgoing, Record
from streams.kafka.sender import Sender

_HEADER_KEY = b"header:"
_ROW = msgspec.json.Decoder(Contribution)


class Header(msgspec.Struct):
    format: int
    partitions: int
    id: uuid.UUID
    """Tells this changelog from one of the same name that was deleted, or is in another cluster."""


async def read_header(
    reader: Reader, sender: Sender, topic: str, partition: int, partitions: int
) -> Header:
    """Writes the header if the partition is empty. Of two written at once, the first counts."""
    place = TopicPartition(topic, partition)
    if not (await reader.ends())[place]:
        fresh = Header(STATE_FORMAT, partitions, uuid.uuid4())
        key = _HEADER_KEY + fresh.id.hex.encode()
        await sender.send([Outgoing(topic, key, msgspec.json.encode(fresh), partition=partition)])
    records: list[Record] = []
    while not records:
        records = await reader.poll(place)
    if not (records[0].key or b"").startswith(_HEADER_KEY):
        raise InsightNetError(
            f"{topic} has lost the start of partition {partition}, or is not ours"
        )
    header = msgspec.json.decode(records[0].value or b"", type=Header)
    if header.format != STATE_FORMAT:
        raise InsightNetError(f"{topic} has state format {header.format}: upgrade InsightNet")
    if header.partitions != partitions:
        raise InsightNetError(
            f"{topic} was written with {header.partitions} partitions and now has {partitions}, "
            "which moves products away from their counts"
        )
    return header


def to_row(topic: str, partition: int, contribution: Contribution) -> Outgoing:
    value = msgspec.json.encode(contribution)
    return Outgoing(topic, contribution.changelog_key, value, partition=partition)


def to_tombstone(topic: str, partition: int, superseded: Contribution) -> Outgoing:
    return Outgoing(topic, superseded.changelog_key, None, partition=partition)


def from_rows(records: Iterable[Record]) -> list[Contribution]:
    """Tombstones are for compaction alone: a row that has one is outranked by a row that stays."""
    contributions = []
    for record in records:
        if record.value and not (record.key or b"").startswith(_HEADER_KEY):
            try:
                contributions.append(_ROW.decode(record.value))
            except msgspec.DecodeError as error:
                raise InsightNetError(
                    f"{record.topic} has a row that this version can't read, at partition "
                    f"{record.partition}, offset {record.offset}: {error}"
                ) from error
    return contributions
