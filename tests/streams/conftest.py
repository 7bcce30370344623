import itertools
import shutil
import uuid

import pytest
from msgspec.structs import replace

from insightnet.model.bundle import DEFAULT_BUNDLE, TAXONOMY, load_bundle, seal_bundle
from insightnet.taxonomy import Taxonomy
from streams.demo.broker import in_process_broker
from streams.settings import TopicSettings
from tools.audit import audit
from tools.local_kafka import LocalKafka
from tools.outside_client import OutsideClient
from tools.worker_process import WorkerProcess, wait_for


class Site:
    """Topics and groups of one test's own on a broker, with the workers that it starts."""

    def __init__(self, broker, folder):
        self.broker = broker
        self.folder = folder
        self.client = OutsideClient(broker)
        self.prefix = prefix = uuid.uuid4().hex[:8]
        names = ("reviews", "insights", "counts", "dead_letters", "corrections", "alerts")
        settings = {f"{name}_topic": f"{prefix}-{name}" for name in names} | {"group": prefix}
        self.topics = TopicSettings(**settings)
        self.flags = ["--broker", broker]
        self.flags += [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
        self.workers = []
        self._numbers = itertools.count()

    def start(self, *arguments, ready=True, **options):
        log = self.folder / f"worker-{next(self._numbers)}.log"
        own = ("--state-dir", self.folder / "state", "--session-seconds", 6)
        self.workers.append(worker := WorkerProcess(log, *self.flags, *own, *arguments, **options))
        if ready:
            worker.wait_until_ready()
        return worker

    def publish(self, values, **options):
        return self.client.send(self.topics.reviews_topic, values, **options)

    def read(self, topic, at_least):
        def enough():
            records = list(self.client.read(topic))
            return [records] if len(records) >= at_least else None

        return wait_for(enough, f"{at_least} records in {topic}", 60)[0]

    def events(self, at_least):
        return [record.json for record in self.read(self.topics.insights_topic, at_least)]

    def letters(self, at_least):
        return self.read(self.topics.dead_letters_topic, at_least)

    def counts(self, window="1w"):
        """The last value of the window's one key, with its negative mentions by topic."""
        values = [r.json for r in self.client.read(self.topics.counts_topic)]
        last = [{"topics": []}, *(value for value in values if value["window"] == window)][-1]
        return {**last, "negative": {topic["l3"]: topic["negative"] for topic in last["topics"]}}

    def await_negative(self, expected):
        wait_for(lambda: self.counts()["negative"] == expected, f"the counts {expected}", 40)

    def assert_exact(self, sent):
        result = audit(self.client, self.topics, sent, seconds=30)
        assert result.is_exact, result
        return result


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with LocalKafka(tmp_path_factory.mktemp("kafka")) as running:
        yield running


@pytest.fixture
def site_on(tmp_path):
    sites = []

    def open_site(broker):
        sites.append(Site(broker, tmp_path))
        return sites[-1]

    yield open_site
    for site in sites:
        for worker in site.workers:
            worker.kill()


@pytest.fixture
def kafka_site(kafka, site_on):
    return site_on(kafka.address)


@pytest.fixture(params=["in-process", pytest.param("kafka", marks=pytest.mark.kafka)])
def site(request, site_on):
    """A test that takes this runs against both brokers."""
    if request.param == "kafka":
        yield request.getfixturevalue("kafka_site")
    else:
        with in_process_broker() as broker:
            yield site_on(broker)


@pytest.fixture
def edited_bundle():
    """Writes the shipped bundle under another name, with each topic passed through `edit`."""

    def write(folder, name, edit=lambda topic: topic):
        shutil.copytree(DEFAULT_BUNDLE, folder, dirs_exist_ok=True)
        bundle = load_bundle(folder)
        Taxonomy(map(edit, bundle.taxonomy.topics)).save(folder / TAXONOMY)
        return seal_bundle(folder, replace(bundle.manifest, name=name))

    return write


@pytest.fixture
def review():
    def build(review_id, text="The zipper broke.", **fields):
        ids = {"review_id": str(review_id), "product_id": "tent"}
        return {**ids, "text": text, "created_at": "2026-03-01T10:30:00Z", **fields}

    return build
