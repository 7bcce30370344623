"""Errors whose message is written for the user."""


class InsightNetError(Exception):
    """A problem that the user can fix. The command line prints it without a traceback."""


class InvalidReviewError(InsightNetError, ValueError):
    """A record that is not an acceptable review.

    `reason` is one of a few fixed words, fit for a metric label. The message never quotes the
    record, so it is safe to log.
    """

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.reason, str(self))
