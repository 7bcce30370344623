import asyncio
import gc
from contextlib import suppress
from pathlib import Path

import click

from insightnet.cli.options import EXISTING_FILE, FILE, INPUT_FILE, option, settings
from insightnet.taxonomy import load_taxonomy
from streams.commands.running import run_command
from streams.kafka.connection import Connection
from streams.observer.files import BATCH_EVENTS, find_past_alerts, load_events
from streams.observer.service import open_store, serving, until_stopped
from streams.observer.settings import SiteSettings
from streams.observer.store.store import Store
from streams.observer.web.security import Guard
from streams.settings import BrokerSettings, TopicSettings


@click.command()
@click.argument("events", nargs=-1, type=INPUT_FILE)
@option("database", "The SQLite file.", type=FILE, default=Path("insightnet-observer.db"))
@option("offline", "Serve the database as it is, with no broker.", default=False)
@option("taxonomy", "With no broker: the topics to count and correct under.", type=EXISTING_FILE)
@settings(site=SiteSettings, broker=BrokerSettings, topics=TopicSettings)
def observer(
    events: tuple[Path, ...],
    database: Path,
    offline: bool,
    taxonomy: Path | None,
    site: SiteSettings,
    broker: BrokerSettings,
    topics: TopicSettings,
) -> None:
    """Serve the site that compares products, shows what changed and takes corrections.

    It follows Kafka. Or it loads EVENTS, files that `analyze` wrote, and then follows Kafka only if
    --broker is given. The database keeps all that it has been given.
    """
    Guard(site)  # A refusal comes before a long load.
    is_live = not offline and bool(broker.broker or not events)
    if is_live and taxonomy:
        raise click.UsageError("with a broker the taxonomy is the workers': leave out --taxonomy")
    kafka = (Connection(broker), topics) if is_live else None
    with open_store(database, site.catalogue) as store:
        if held := len(store.columns):
            click.echo(f"{database} already holds {held:,} reviews", err=True)
        if taxonomy:
            store.adopt(load_taxonomy(taxonomy))
        while store.recount(BATCH_EVENTS):
            pass
        for path in events:
            click.echo(load_events(store, path), err=True)
        if events and not is_live:
            find_past_alerts(store)
        if site.catalogue and len(store.products):
            listed = f"{store.products.listed:,} of the {len(store.products):,} products"
            click.echo(f"{site.catalogue} lists {listed}", err=True)
        gc.freeze()  # Or each full collection would go through every product and topic.
        with suppress(KeyboardInterrupt):
            run_command(_serve(store, site, kafka))


async def _serve(
    store: Store, site: SiteSettings, kafka: tuple[Connection, TopicSettings] | None
) -> None:
    stopped = asyncio.create_task(until_stopped())
    async with serving(store, site, kafka) as running:
        click.echo(f"The Observer is at {running.url}", err=True)
        await stopped
