import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)

from tools.certificates import pkcs8
from tools.local_kafka import LocalKafka
from tools.worker_process import wait_for

pytestmark = pytest.mark.kafka

PASSWORD = "swordfish-41"


def unsigned_token(expires_in):
    claims = {"sub": "shop", "iat": int(time.time()) - 9999, "exp": int(time.time()) + expires_in}
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims))
    return "".join(base64.urlsafe_b64encode(part).decode().rstrip("=") + "." for part in parts)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("secrets"), trustme.CA()
    broker, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("shop.example")
    contents = {
        "ca": authority.cert_pem.bytes(),
        "other-ca": trustme.CA().cert_pem.bytes(),
        "broker": pkcs8(broker) + broker.cert_chain_pems[0].bytes(),
        "cert": client.cert_chain_pems[0].bytes(),
        "key": pkcs8(client, PASSWORD.encode()),
        "password": f"{PASSWORD}\n".encode(),
        "token": unsigned_token(3600).encode(),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return {name: folder / name for name in contents}


@pytest.fixture(scope="module")
def secured(files, tmp_path_factory):
    modules = "org.apache.kafka.common.security"
    logins = {
        "plain": f'plain.PlainLoginModule required user_shop="{PASSWORD}"',
        "scram-sha-256": "scram.ScramLoginModule required",
        "scram-sha-512": "scram.ScramLoginModule required",
        "oauthbearer": "oauthbearer.OAuthBearerLoginModule required "
        'unsecuredLoginStringClaim_sub="broker"',
    }
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": files["broker"],
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": files["ca"],
        "listener.name.mutual.ssl.client.auth": "required",
        "listener.name.sasl.sasl.enabled.mechanisms": ",".join(logins).upper(),
        **{
            f"listener.name.sasl.{m}.sasl.jaas.config": f"{modules}.{c};" for m, c in logins.items()
        },
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
        "super.users": "User:ANONYMOUS",
    }
    users = [f"--add-scram=SCRAM-SHA-{n}=[name=shop,password={PASSWORD}]" for n in (256, 512)]
    with LocalKafka(
        tmp_path_factory.mktemp("secured"),
        listeners={"TLS": "SSL", "MUTUAL": "SSL", "SASL": "SASL_SSL"},
        properties=properties,
        format_arguments=users,
    ) as kafka:
        yield kafka


@pytest.fixture(scope="module")
def token_url():
    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            login = base64.b64decode(self.headers["Authorization"].split()[1]).decode()
            is_known = (login, form) == (f"shop:{PASSWORD}", b"grant_type=client_credentials")
            self.send_response(200 if is_known else 401)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"access_token": unsigned_token(3600)}).encode())

    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/token"
        server.shutdown()


@pytest.fixture
def flags(secured, files, token_url):
    """Expands a line such as "SASL --sasl-password-file {password}"."""

    def expand(line):
        listener, *rest = line.format(**files, url=token_url, expired=unsigned_token(-999)).split()
        address = f"127.0.0.1:{secured.ports[listener]}"
        return ["--broker", address, "--tls-ca-file", files["ca"], *rest]

    return expand


LOGIN = "SASL --sasl-username shop --sasl-mechanism"


@pytest.mark.parametrize(
    "line",
    [
        "TLS",
        "MUTUAL --tls-cert-file {cert} --tls-key-file {key} --tls-key-password-file {password}",
        f"{LOGIN} PLAIN --sasl-password-file {{password}}",
        f"{LOGIN} SCRAM-SHA-256 --sasl-password-file {{password}}",
        f"{LOGIN} scram-sha-512",
        "SASL --sasl-mechanism OAUTHBEARER --oauth-token-file {token}",
        f"{LOGIN} OAUTHBEARER --oauth-token-url {{url}}",
    ],
)
def test_a_secured_worker_counts_and_logs_no_secret(secured, site_on, flags, files, review, line):
    site = site_on(secured.address)
    variables = {} if "password" in line else {"INSIGHTNET_SASL_PASSWORD": PASSWORD}
    worker = site.start(*flags(line), "--partitions", 1, environment=variables)
    site.assert_exact(site.publish([review(1)]))
    assert worker.terminate() == 0
    assert PASSWORD not in worker.log.read_text()
    assert files["token"].read_text() not in worker.log.read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("TLS --tls-ca-file {other-ca}", "certificate verify failed"),
        ("MUTUAL", "can't log in"),
        ("MUTUAL --tls-cert-file {cert} --tls-key-file {key}", "wrong password"),
        (f"{LOGIN} PLAIN --sasl-password wrong-guess", "can't log in"),
        (f"{LOGIN} SCRAM-SHA-512 --sasl-password wrong-guess", "can't log in"),
        ("SASL --sasl-mechanism OAUTHBEARER --oauth-token {expired}", "can't log in"),
        (f"{LOGIN} OAUTHBEARER --oauth-token-url {{url}} --sasl-password wrong-guess", "HTTP 401"),
    ],
)
def test_a_refusal_is_not_waited_out(cli, flags, line, message):
    logged = cli("worker", "--role", "count", "--http-port", 0, *flags(line), status=1, timeout=40)
    assert message in logged.stderr
    assert "wrong-guess" not in logged.stderr


def only(kind, name, operation):
    literal, allow = ResourcePatternType.LITERAL, AclPermissionType.ALLOW
    return AclBinding(kind, name, literal, "User:shop", "*", operation, allow)


def grant(kafka, rules):
    admin = AdminClient({"bootstrap.servers": kafka.address})
    for creation in admin.create_acls(rules).values():
        creation.result()


def test_features_wait_for_their_permissions_while_counting_goes_on(
    secured, site_on, flags, cli, review
):
    site = site_on(secured.address)
    topics = site.topics
    assert "rolled out" in cli("model", "rollout", "shipped", *site.flags).stderr
    guarded = [(ResourceType.TOPIC, name) for name in (topics.rollouts_topic, topics.alerts_topic)]
    guarded.append((ResourceType.GROUP, f"{site.prefix}-correct"))
    grant(secured, [only(*resource, AclOperation.DESCRIBE_CONFIGS) for resource in guarded])
    login = flags(f"{LOGIN} PLAIN --sasl-password-file {{password}}")
    report = cli("worker", *site.flags, *login, "--dry-run").stderr
    assert "rollouts would wait" in report

    worker = site.start(*login, "--partitions", 1)
    site.assert_exact(site.publish([review(1)]))
    wait_for(lambda: worker.metric("insightnet_feature_blocked") == 3, "three blocked features")
    grant(secured, [only(*resource, AclOperation.ALL) for resource in guarded])
    wait_for(lambda: worker.logged("serving")[-1]["by"] == "rollout", "the rollout")
    wait_for(lambda: worker.metric("insightnet_feature_blocked") == 0, "no blocked feature")


def test_a_dry_run_names_the_missing_permissions(secured, site_on, flags, cli):
    site = site_on(secured.address)
    assert site.start("--partitions", 1).terminate() == 0
    login = flags(f"{LOGIN} PLAIN --sasl-password-file {{password}}")
    written = {topic: site.client.ends(topic) for topic in site.topics.names}
    assert "access: ok" in cli("worker", *site.flags, *login, "--dry-run").stderr

    rules = [
        only(ResourceType.TOPIC, site.topics.reviews_topic, AclOperation.WRITE),
        only(ResourceType.TOPIC, site.topics.dead_letters_topic, AclOperation.READ),
        only(ResourceType.GROUP, f"{site.prefix}-count", AclOperation.DESCRIBE_CONFIGS),
    ]
    grant(secured, rules)
    report = cli("worker", *site.flags, *login, "--dry-run", status=1).stderr
    assert [line for line in report.splitlines() if line.startswith("no access")] == [
        f"no access: may not read the topic {site.topics.reviews_topic}",
        f"no access: may not write the topic {site.topics.dead_letters_topic}",
        f"no access: may not use the group {site.prefix}-count",
    ]
    assert {topic: site.client.ends(topic) for topic in site.topics.names} == written
    own = ("--http-port", 0, "--state-dir", site.folder, "--languages", "en")
    assert "AuthorizationFailed" in cli("worker", *site.flags, *login, *own, status=1).stderr
