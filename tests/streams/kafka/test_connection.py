import pytest

from insightnet import InsightNetError
from streams.kafka.security import security_options
from streams.settings import BrokerSettings
from tools.local_kafka import free_port

LOGIN = {"sasl_mechanism": "PLAIN", "sasl_username": "shop", "sasl_password": "hidden"}


def test_credentials_go_over_tls_unless_plaintext_is_asked_for():
    options = security_options(BrokerSettings(**LOGIN))
    assert options["security_protocol"] == "SASL_SSL"
    assert options["ssl_context"].check_hostname
    plain = security_options(BrokerSettings(security_protocol="SASL_PLAINTEXT", **LOGIN))
    assert plain["ssl_context"] is None
    assert "hidden" not in repr(BrokerSettings(**LOGIN))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sasl_username": "shop"}, "needs --sasl-mechanism"),
        ({"sasl_mechanism": "PLAIN"}, "needs --sasl-username"),
        ({"sasl_mechanism": "OAUTHBEARER"}, "needs --oauth-token"),
        ({"security_protocol": "SSL", **LOGIN}, "go together"),
        ({"security_protocol": "PLAINTEXT", "tls_ca_file": "ca"}, "unused"),
        ({"sasl_password_file": "file", **LOGIN}, "not both"),
    ],
)
def test_settings_that_disagree_are_refused(settings, message):
    with pytest.raises(InsightNetError, match=message):
        security_options(BrokerSettings(**settings))


def test_a_one_off_command_names_a_broker_that_is_away(cli):
    address = f"127.0.0.1:{free_port()}"
    result = cli("publish", "-", "--broker", address, input="{}", status=1)
    assert f"can't reach Kafka at {address}" in result.stderr
