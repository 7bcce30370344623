import csv
import io
import itertools

import jsonschema
import lxml.html
import pytest

from insightnet.labelled import load_labelled
from tools.worker_process import wait_for

HOSTILE = '=HYPERLINK("x")<script>alert(1)</script>'
TOKEN = "correct horse"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def http(served, event, write_events, net, tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    events = [event(n, "+weight", days_ago=100 - n / 10, rating=5) for n in range(600)]
    events += [event(f"z{n}", "-zipper", rating=1) for n in range(20)]
    events.append(event("h", ("-=evil", HOSTILE, 0.5), product="-x", product_name=HOSTILE))
    asked = {"product_id": "asked", "text": "Please add a carry strap.", "created_at": "2026-03-01"}
    events += net.analyze([{**asked, "review_id": n} for n in range(3)])
    path = write_events(folder / "events.jsonl", events)
    with served("observer", path, "--allowed-hosts", "Reviews.example", cwd=folder) as client:
        yield client


def edit_of(http, review_id, insights):
    ids = {"product_id": "tent", "review_id": review_id}
    return {
        **ids,
        "text_digest": http.get("/api/review", params=ids).json()["text_digest"],
        "insights": insights,
    }


def test_every_documented_view_answers_as_openapi_says(http):
    document = http.get("/api/openapi.json").json()
    required = {"subject": "all", "product_id": "tent", "review_id": "1"}
    ranges = [{}, {"to": "0001-01-01"}, {"to": "9999-12-31"}, {"subject": "product:asked"}]
    for (path, methods), extra in itertools.product(document["paths"].items(), ranges):
        if operation := methods.get("get"):
            given = {p["name"]: p["required"] for p in operation["parameters"]}
            query = {name: required[name] for name in given if given[name]}
            response = http.get(path, params=query | {n: v for n, v in extra.items() if n in given})
            assert response.status_code == 200, (path, extra, response.text)
            ((media, content),) = operation["responses"]["200"]["content"].items()
            assert response.headers["Content-Type"].startswith(media)
            if media == "application/json":
                schema = content["schema"] | {"components": document["components"]}
                jsonschema.Draft202012Validator(schema).validate(response.json())


@pytest.mark.parametrize(
    ("target", "status", "message"),
    [
        ("compare", 400, "subject"),
        ("compare?subject=tent", 400, "product:ID"),
        ("compare?subject=brand:nobody", 404, "brand 'nobody'"),
        ("compare?subject=all&from=2026-02-30", 400, "from"),
        ("compare?" + "subject=all&" * 9, 400, "<= 8"),
        ("product?from=2026-02-02&to=2026-02-01", 400, "ends before"),
        ("product?subjet=all", 400, "unknown field"),
        ("quotes.csv?topic=l3:nothing", 404, "no review mentions"),
        ("quotes?limit=1&limit=2", 400, "twice"),
        ("review?product_id=tent&review_id=%00'--", 404, "no such review"),
        ("nothing", 404, "Not Found"),
    ],
)
def test_a_bad_query_gets_its_reason(http, target, status, message):
    response = http.get(f"/api/{target}")
    assert (response.status_code, message in response.json()["error"]) == (status, True)


def test_like_suggestions_are_counted_together(http):
    (group,) = http.get("/api/suggestions").json()["groups"]
    assert (group["text"], group["reviews"]) == ("Please add a carry strap", 3)


def test_a_csv_is_whole_and_holds_no_formula(http):
    tables = {
        name: list(
            csv.reader(
                io.StringIO(http.get(f"/api/{name}.csv?subject=all").content.decode("utf-8-sig"))
            )
        )
        for name in ("quotes", "compare", "changes", "product", "alerts")
    }
    assert len(tables["quotes"]) == 1 + 624
    assert len(tables["alerts"]) == 2
    cells = {cell for rows in tables.values() for row in rows for cell in row}
    assert {f"'{HOSTILE}", "'-x", "'=evil"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_the_report_needs_nothing_else_and_text_stays_text(http):
    page = lxml.html.fromstring(http.get("/api/report.html?subject=product:-x&subject=all").text)
    assert not page.xpath("//script | //link | //img | //*[@src or @href]")
    assert HOSTILE in page.xpath("//h1/bdi/text()")
    assert "zipper" in page.xpath("//article//h3/bdi/text()")


def test_corrections_change_the_counts_and_export_for_training(http, tmp_path):
    words = [{"start": 0, "end": 6}]
    insights = [{"topic": "Comfort", "polarity": "negative", "verbatims": words}]
    insights.append({"topic": "wobble", "polarity": "positive"})
    assert http.post("/api/corrections", json=edit_of(http, "7", insights)).json()["corrected"]
    assert http.get("/api/quotes?topic=l3:weight").json()["total"] == 599

    (path := tmp_path / "labelled.jsonl").write_bytes(http.get("/api/labelled.jsonl").content)
    (row,) = load_labelled(path)
    stated = [(i.topic, i.polarity, i.new, i.verbatims) for i in row.insights]
    assert stated == [("comfort", "negative", False, [(0, 6)]), ("wobble", "positive", True, [])]

    assert not http.delete("/api/corrections?product_id=tent&review_id=7").json()["corrected"]
    assert http.get("/api/quotes?topic=l3:weight").json()["total"] == 600
    assert http.get("/api/labelled.jsonl").content == b""


@pytest.mark.parametrize(
    "insight",
    [
        {"topic": " ", "polarity": "negative"},
        {"topic": "defective", "polarity": "positive"},
        {"topic": "zipper", "polarity": "negative", "verbatims": [{"start": 0, "end": 999}]},
    ],
)
def test_a_bad_correction_is_refused(http, insight):
    assert http.post("/api/corrections", json=edit_of(http, "8", [insight])).status_code == 400


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_another_site_cannot_write(http, headers, status):
    assert (
        http.post("/api/corrections", json=edit_of(http, "8", []), headers=headers).status_code
        == status
    )
    assert http.get("/api/status").json()["corrected"] == 0


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("reviews.example", 200),
        ("other.example", 403),
        ("localhost.other.example", 403),
    ],
)
def test_the_host_header_is_checked(http, host, status):
    assert http.get("/api/status", headers={"Host": host}).status_code == status
    assert http.get("/healthz", headers={"Host": host}).status_code == 200


def test_another_address_than_loopback_needs_a_token(cli, tmp_path):
    refused = cli("observer", "--offline", "--host", "0.0.0.0", status=1, cwd=tmp_path)
    assert "set --token" in refused.stderr
    assert not list(tmp_path.iterdir())


def test_with_a_token_nothing_is_told_without_it(served, tmp_path):
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    with served("observer", "--offline", "--token-file", "token", cwd=tmp_path) as http:
        paths = http.get("/api/openapi.json", headers=BEARER).json()["paths"]
        assert {http.get(path).status_code for path in (*paths, "/", "/correct")} == {401}
        assert http.get("/readyz").status_code == 200
        readable = (path for path in paths if "get" in paths[path] and "review" not in path)
        for path in readable:  # Every view also answers with no data.
            query = {"subject": "all"} if "compare" in path else {}
            assert http.get(path, params=query, headers=BEARER).status_code == 200, path
        forged = {"Cookie": "insightnet_session=9999999999.00"}
        assert http.get("/api/status", headers=forged).status_code == 401

        assert "HttpOnly" in http.post("/login", json={"token": TOKEN}).headers["Set-Cookie"]
        guesses = [http.post("/login", json={"token": f"{n}"}).status_code for n in range(11)]
        assert guesses == [401] * 10 + [429]
        assert http.get("/api/status").status_code == 200


def test_the_demo_fills_the_site_raises_alerts_and_takes_corrections(served, tmp_path):
    with served("demo", "--serve", "--rate", 1000, cwd=tmp_path) as http:

        def alerted():
            return {a["subject"]["key"] for a in http.get("/api/alerts").json()["alerts"]}

        wait_for(lambda: http.get("/api/status").json()["reviews"] == 430, "the samples", 90)
        wait_for(lambda: alerted() == {"product:tent-wisp", "product:buds-hush"}, "alerts", 30)
        assert http.get("/api/changes").json()["rising"][0]["topic"]["name"] == "zipper"
        review = http.get("/api/queue").json()["reviews"][0]
        edit = {name: review[name] for name in ("product_id", "review_id", "text_digest")}
        assert http.post("/api/corrections", json=edit | {"insights": []}).json()["corrected"]
