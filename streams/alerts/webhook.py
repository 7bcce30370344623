"""Posts each alert to a URL, at least once. The URL is a secret, and is never logged."""

import asyncio
import html
import logging
from datetime import UTC, datetime, timedelta

import httpx
import msgspec

from insightnet.cli.options import read_secret
from insightnet.errors import InsightNetError
from streams.alerts.records import Alert, read_alerts
from streams.kafka.records import Record
from streams.monitoring import metrics
from streams.settings import CountSettings

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10
LONGEST_WAIT_SECONDS = 60
MAX_AGE = timedelta(days=1)
"""An older alert is no longer posted, so a new webhook is not flooded with the past."""
_REFUSED_FOR_ITS_BODY = (400, 413, 422)


def open_webhook(settings: CountSettings) -> "Webhook | None":
    url = read_secret("alert-webhook", settings.alert_webhook, settings.alert_webhook_file)
    return Webhook(url.strip()) if url else None


class Webhook:
    def __init__(self, url: str) -> None:
        try:
            self._url = httpx.URL(url)
            is_usable = self._url.scheme in ("http", "https") and bool(self._url.host)
        except (httpx.InvalidURL, ValueError):
            is_usable = False
        if not is_usable or (self._url.port or 0) >= 2**16:
            raise InsightNetError("--alert-webhook takes an http(s) URL")
        self._wait_seconds = 1

    async def deliver(self, records: list[Record]) -> bool:
        """Returns False, after a wait that grows, if the records have to come again."""
        for alert in read_alerts(records):
            is_stale = datetime.now(UTC) - alert.raised_at > MAX_AGE
            outcome, cause = ("dropped", "over a day old") if is_stale else await self._post(alert)
            metrics.WEBHOOK_POSTS.labels(outcome).inc()
            level = logging.INFO if outcome == "delivered" else logging.WARNING
            log.log(level, f"webhook {outcome}", extra={"alert_id": alert.alert_id, "cause": cause})
            if outcome == "failed":
                await asyncio.sleep(self._wait_seconds)
                self._wait_seconds = min(2 * self._wait_seconds, LONGEST_WAIT_SECONDS)
                return False
        self._wait_seconds = 1
        return True

    async def _post(self, alert: Alert) -> tuple[str, str]:
        """The answer's body is not read, and a redirection is not followed."""
        body = msgspec.to_builtins(alert) | {"text": summary(alert)}
        # Another writer of the topic may have put anything in the id.
        headers = {"Idempotency-Key": "".join(filter(str.isalnum, ascii(alert.alert_id)))[:64]}
        try:
            async with (
                asyncio.timeout(TIMEOUT_SECONDS),
                httpx.AsyncClient(timeout=None) as client,
                client.stream("POST", self._url, json=body, headers=headers) as response,
            ):
                cause = f"HTTP {response.status_code}"
        except (httpx.HTTPError, OSError, UnicodeError) as error:
            return "failed", type(error).__name__
        if response.status_code in _REFUSED_FOR_ITS_BODY:
            return "dropped", cause
        return "delivered" if response.is_success else "failed", cause


def summary(alert: Alert) -> str:
    """One line for chat tools. `<`, `>` and `&` are escaped, so a name can't mention or link."""
    recent, baseline = alert.recent, alert.baseline
    line = (
        f"{alert.product_name or alert.product_id}: {recent.negative} of the last {recent.reviews} "
        f"reviews are negative about {alert.l3} ({recent.ratio:.0%}), against "
        f"{baseline.ratio:.1%} of {baseline.reviews:,} before."
    )
    return html.escape(" ".join(line.split()), quote=False)
