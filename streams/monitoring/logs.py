"""Logs as JSON lines on stderr, free of review text and secrets."""

import logging
import traceback
from datetime import UTC, datetime

import orjson

REPEAT_SECONDS = 10
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class JsonFormatter(logging.Formatter):
    """An exception is logged by type and place. Its message could quote a review."""

    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        entry |= {key: value for key, value in vars(record).items() if key not in _STANDARD}
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            entry["error"] = type(error).__name__
            entry["traceback"] = [f"{f.filename}:{f.lineno} in {f.name}" for f in frames]
        return orjson.dumps(entry, default=str).decode()


class _Throttle(logging.Filter):
    """Lets each aiokafka message through once in a while: an outage makes hundreds a second."""

    def __init__(self) -> None:
        super().__init__()
        self._passed_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("aiokafka"):
            return True
        place = record.pathname, record.lineno
        if record.created - self._passed_at.get(place, 0) < REPEAT_SECONDS:
            return False
        self._passed_at[place] = record.created
        return True


def configure_logs(level: str, *, libraries: int = logging.WARNING) -> None:
    """`level` is for our own logs. Libraries may log payloads below a warning."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    handler.addFilter(_Throttle())
    logging.basicConfig(handlers=[handler], level=libraries, force=True)
    logging.captureWarnings(True)
    logging.getLogger("streams").setLevel(level.upper())
    # It warns whenever one of Faust's timers is late, which a busy model makes routine.
    logging.getLogger("mode.timers").setLevel(logging.ERROR)


def tame_hub() -> None:
    """The hub's client writes bars and plain lines to stderr, where each line has to be JSON."""
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    hub = logging.getLogger("huggingface_hub")
    hub.handlers.clear()
    hub.propagate = True
