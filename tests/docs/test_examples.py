"""Runs the manual's examples as written, page after page in one folder, as a reader would.

A block under `<!-- not run: REASON -->` is only checked against the commands' options. CI runs the
`make` lines itself, and tests/deploy checks what the deployment page and the runbook describe.
"""

import csv
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click
import pytest
import xlsxwriter
from confluent_kafka.admin import AdminClient, NewTopic

from insightnet.cli import main
from tools.configuration_page import PAGE, render
from tools.local_kafka import LocalKafka, free_port
from tools.local_site import local_site, review_page
from tools.outside_client import OutsideClient
from tools.worker_process import ROOT, wait_for
from tools.workload import SAMPLES

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("d[ao]*/*.md")]
READING_ORDER = [
    "README.md",
    *(f"docs/{name}.md" for name in ("input", "taxonomy", "training", "languages", "complaints")),
    *(f"docs/{name}.md" for name in ("operations", "alerts", "observer")),
]
SERVICES = {
    r"insightnet worker(?!.*--dry-run)": '"assigned"',
    r"insightnet (observer|demo --serve)": "The Observer is at",
    r"insightnet publish .*--watch": "sent 2 reviews",
    r"insightnet tail (?!.*--no-follow)": "",
}
"""Commands that run until they are stopped, and what each prints once it is up."""
SHORTCUTS = {"INSIGHTNET_EPOCHS": "1", "INSIGHTNET_ENCODER": "none"}
"""Training is cut short. tests/export checks what it learns."""


class Block(NamedTuple):
    language: str
    text: str
    is_run: bool

    @property
    def lines(self):
        lines = self.text.replace("\\\n", "").splitlines()
        return [re.sub(r"\s+# .*", "", line).strip() for line in lines]


def blocks(page):
    found = re.findall(r"(<!-- not run: [^\n]+\s+)?```(\w*)\n(.*?)```", page.read_text(), re.DOTALL)
    return [Block(language, text, not excuse) for excuse, language, text in found]


def shell_lines(page):
    return [line for block in blocks(page) if block.language == "sh" for line in block.lines]


class Shell:
    def __init__(self, folder, addresses):
        self.folder = folder
        self.addresses = addresses
        self.services = {}
        self.variables = os.environ | SHORTCUTS
        self.variables |= {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "INSIGHTNET_LANGUAGES": "all",
            "INSIGHTNET_BROKER": addresses["127.0.0.1:9092"],
            "INSIGHTNET_PORT": addresses["127.0.0.1:8750"].partition(":")[2],
            "INSIGHTNET_HTTP_PORT": "0",
            "COLUMNS": "100",
        }

    def run(self, line):
        """Returns what it printed. A service goes on until the next of its kind starts."""
        for documented, actual in self.addresses.items():
            line = line.replace(documented, actual)
        kind = next((kind for kind in SERVICES if re.match(kind, line)), None)
        self.stop(kind)
        log = self.folder.parent / f"{len(list(self.folder.parent.iterdir()))}.log"
        with log.open("wb") as file:
            process = subprocess.Popen(
                ["bash", "-o", "pipefail", "-c", line.replace("curl ", "curl --fail-with-body ")],
                cwd=self.folder,
                env=self.variables,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        if kind:
            self.services[kind] = process
            wait_for(lambda: SERVICES[kind] in log.read_text() or process.poll() is not None, line)
            with suppress(subprocess.TimeoutExpired):
                process.wait(3)
        status = process.poll() if kind else process.wait()
        assert status == (None if kind else 0), f"{line}\n{log.read_text()[-3000:]}"
        return log.read_text()

    def stop(self, kind):
        if (process := self.services.pop(kind, None)) and process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(60)


def write_table(path, rows):
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)


def write_readers_files(folder, net):
    """What the manual supposes that its reader has."""
    names = ["review_id", "product_id", "brand", "category", "title", "text", "created_at"]
    table = [names, *([review.get(name) for name in names] for review in SAMPLES)]
    for name in ("export.csv", "export.xlsx", "reviews.csv", "your-reviews.csv"):
        write_table(folder / name, table)
    events = [event for event in net.analyze(SAMPLES) if event.text]
    for name, label in (("tickets.csv", "complaint"), ("ideas.xlsx", "suggestions")):
        rows = [[event.text, int(bool(getattr(event, label)))] for event in events]
        write_table(folder / name, [["text", "label"], *rows])


@pytest.fixture(scope="module")
def shell(tmp_path_factory, net):
    (folder := tmp_path_factory.mktemp("manual") / "home").mkdir()
    write_readers_files(folder, net)
    with LocalKafka(tmp_path_factory.mktemp("kafka")) as kafka, local_site() as shop:
        shop.pages["/mug"] = review_page(["The handle broke.", "Keeps my coffee hot all morning."])
        admin = AdminClient({"bootstrap.servers": kafka.address})
        admin.create_topics([NewTopic("shop.feedback", 1)])["shop.feedback"].result()
        feedback = {"order": {"items": [{"sku": "mug"}]}, "body": "It leaks."}
        OutsideClient(kafka.address).send("shop.feedback", [feedback], key=b"r1")
        addresses = {
            "127.0.0.1:9092": kafka.address,
            "127.0.0.1:8750": f"127.0.0.1:{free_port()}",
            "https://shop.example": shop.url,
        }
        opened = Shell(folder, addresses)
        yield opened
        for kind in SERVICES:
            opened.stop(kind)


@pytest.mark.timeout(900)
@pytest.mark.parametrize("name", READING_ORDER)
def test_the_examples_run_and_print_what_is_shown(name, shell):
    printed = ""
    for block in (block for block in blocks(ROOT / name) if block.is_run):
        if block.language == "sh":
            printed = "".join(shell.run(x) for x in block.lines if not x.startswith("make "))
        elif block.language == "python":
            shown = re.findall(r"^# (.*)", block.text, re.MULTILINE)
            assert shell.run(f"python -c {shlex.quote(block.text)}").splitlines() == shown
        elif block.language == "text":
            printed = printed or shell.run("insightnet demo")
            for line in block.lines:
                assert " ".join(line.split()) in " ".join(printed.split())


def test_no_page_with_examples_is_left_out():
    with_examples = {
        str(page.relative_to(ROOT))
        for page in PAGES
        if any(block.is_run and block.language in ("sh", "python") for block in blocks(page))
    }
    assert with_examples == {*READING_ORDER, "docs/deployment.md"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_commands_options_and_links_exist(page):
    text = page.read_text()
    inline = re.findall(r"`([^`\n]+)`", text)
    for line in (*shell_lines(page), *inline):
        if call := re.search(r"(?:^|\| |-- )insightnet ([a-z][^|>]*)", line):
            assert_options_exist(call[1].split())
        elif target := re.match(r"make ([\w-]+)", line):
            assert re.search(rf"^(\S+ )*{target[1]}[ :]", (ROOT / "Makefile").read_text(), re.M)
        elif module := re.match(r"python -m ([\w.]+)", line):
            assert list(ROOT.glob(module[1].replace(".", "/") + "*")), line
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], path


def assert_options_exist(words):
    command = main
    while words and isinstance(command, click.Group) and not words[0].startswith("-"):
        command = command.get_command(None, name := words.pop(0))
        assert command, name
    known = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
    assert {word for word in words if word.startswith("--")} <= {*known, "--help"}, command.name


def test_the_configuration_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == render(), "run `make configuration`"
