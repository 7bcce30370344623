"""Turns broker settings into the security options of aiokafka's clients."""

import ssl
import time
from typing import Any

import aiohttp
from aiokafka.abc import AbstractTokenProvider

from insightnet.cli.options import read_secret
from insightnet.errors import InsightNetError
from streams.settings import BrokerSettings

TOKEN_REQUEST_SECONDS = 10


def security_options(settings: BrokerSettings) -> dict[str, Any]:
    """Credentials go over TLS unless SASL_PLAINTEXT is asked for by name."""
    has_tls_files = bool(settings.tls_ca_file or settings.tls_cert_file or settings.tls_key_file)
    implied = "SASL_SSL" if settings.sasl_mechanism else "SSL" if has_tls_files else "PLAINTEXT"
    protocol = settings.security_protocol or implied
    uses_tls, uses_sasl = protocol.endswith("SSL"), protocol.startswith("SASL")
    if has_tls_files and not uses_tls:
        raise InsightNetError(f"--security-protocol {protocol} would leave the --tls files unused")
    if uses_sasl != bool(settings.sasl_mechanism):
        raise InsightNetError("--sasl-mechanism and a SASL --security-protocol go together")
    if settings.sasl_username and not uses_sasl:
        raise InsightNetError("--sasl-username needs --sasl-mechanism")
    return {
        "security_protocol": protocol,
        "ssl_context": _tls_context(settings) if uses_tls else None,
        **(_sasl_options(settings) if uses_sasl else {}),
    }


def _tls_context(settings: BrokerSettings) -> ssl.SSLContext:
    """Verifies the broker's certificate and host name."""
    password = read_secret(
        "tls-key-password", settings.tls_key_password, settings.tls_key_password_file
    )
    try:
        context = ssl.create_default_context(cafile=settings.tls_ca_file)
        if settings.tls_cert_file:
            context.load_cert_chain(settings.tls_cert_file, settings.tls_key_file, password or "")
    except ssl.SSLError as error:
        raise InsightNetError(f"can't load the --tls files, or wrong password: {error}") from error
    return context


def _sasl_options(settings: BrokerSettings) -> dict[str, Any]:
    mechanism = settings.sasl_mechanism
    password = read_secret("sasl-password", settings.sasl_password, settings.sasl_password_file)
    has_login = bool(settings.sasl_username and password)
    if mechanism != "OAUTHBEARER":
        if not has_login:
            raise InsightNetError(f"{mechanism} needs --sasl-username and --sasl-password")
        login = {"sasl_plain_username": settings.sasl_username, "sasl_plain_password": password}
        return {"sasl_mechanism": mechanism, **login}
    if not (
        settings.oauth_token
        or settings.oauth_token_file
        or (settings.oauth_token_url and has_login)
    ):
        raise InsightNetError(
            "OAUTHBEARER needs --oauth-token, or --oauth-token-url with --sasl-username and "
            "--sasl-password"
        )
    return {"sasl_mechanism": mechanism, "sasl_oauth_token_provider": _Tokens(settings, password)}


class _Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """A given token, or one from the client-credentials grant, kept for half of its life."""

    def __init__(self, settings: BrokerSettings, client_secret: str | None) -> None:
        self._settings = settings
        self._client_secret = client_secret or ""
        self._granted = ""
        self._renew_at = 0.0

    async def token(self) -> str:
        settings = self._settings
        if given := read_secret("oauth-token", settings.oauth_token, settings.oauth_token_file):
            return given
        if time.monotonic() >= self._renew_at:
            grant = await self._request_grant()
            self._granted = grant["access_token"]
            self._renew_at = time.monotonic() + float(grant.get("expires_in", 60)) / 2
        return self._granted

    async def _request_grant(self) -> Any:
        settings = self._settings
        scope = {"scope": settings.oauth_scope} if settings.oauth_scope else {}
        login = aiohttp.encode_basic_auth(settings.sasl_username or "", self._client_secret)
        try:
            async with aiohttp.request(
                "POST",
                settings.oauth_token_url or "",
                data={"grant_type": "client_credentials", **scope},
                headers={"Authorization": login},
                timeout=aiohttp.ClientTimeout(TOKEN_REQUEST_SECONDS),
                allow_redirects=False,
            ) as response:
                if response.status in (400, 401, 403):
                    raise InsightNetError(f"the token endpoint answered HTTP {response.status}")
                response.raise_for_status()
                return await response.json()
        except aiohttp.ClientError as error:
            # aiokafka tries again after an OSError. The cause would print the request's headers.
            raise ConnectionError(f"the token endpoint failed: {type(error).__name__}") from None
