"""Drives Chromium through each page. Any error in the console fails the test."""

import shutil
from contextlib import contextmanager

import pytest

from insightnet.labelled import load_labelled

pytestmark = pytest.mark.browser

MARKUP = "<script>window.broken = 1</script><svg onload=window.broken=1>"
RIGHT_TO_LEFT = "הרוכסן נשבר السحاب مكسور"
TEXT = f"👩‍👩‍👧😀 so light, {MARKUP} but {RIGHT_TO_LEFT} 🎉 and dear"
NAME = f"Wisp 😀 {MARKUP}"
PAGES = ["/", "/compare", "/product", "/alerts", "/correct"]
BOTH = "/compare?subject=product:tent&subject=product:other"


@pytest.fixture(scope="module")
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=15_000)
    return expect


@pytest.fixture(scope="module")
def browsing():
    from playwright.sync_api import sync_playwright

    @contextmanager
    def open_page(http, refusals=()):
        problems = []
        with browser.new_context(base_url=str(http.base_url)) as context:
            page = context.new_page()
            page.on("pageerror", lambda error: problems.append(error.message))
            page.on("console", lambda said: said.type == "error" and problems.append(said.text))
            yield page
            assert page.evaluate("window.broken") is None
        assert not [text for text in problems if not any(r in text for r in refusals)]

    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield open_page
        browser.close()


@pytest.fixture(scope="module")
def http(served, event, write_events, net, tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    tent = {"product_name": NAME, "brand": "Acme", "category": "tents"}
    events = [event(n, "+weight", days_ago=50 - n / 10, rating=5, **tent) for n in range(70)]
    events += [event(f"z{n}", "-zipper", days_ago=2, rating=1, **tent) for n in range(12)]
    events += [event(n, "-weight", product="other", category="tents") for n in range(40)]
    events.append(event(1, "+price", product="rare"))
    opinions = (
        ("+weight", "so light", 0.9),
        ("-zipper", RIGHT_TO_LEFT, 0.95),
        ("-<b>x", MARKUP, 0.4),
    )
    events.append(event("hard", *opinions, text=TEXT, title=RIGHT_TO_LEFT, rating=2, **tent))
    asked = {"review_id": "s", "product_id": "tent", "created_at": "2026-01-01"}
    events += net.analyze([{**asked, "text": "Please add a carry strap."}])
    with served("observer", write_events(folder / "events.jsonl", events), cwd=folder) as client:
        yield client


@pytest.fixture
def page(browsing, http):
    with browsing(http) as opened:
        yield opened


def test_what_changed_leads_to_a_review_with_its_spans_marked(page, expect):
    page.goto("/")
    rising = page.locator(".finding", has=page.get_by_role("heading", name="zipper"))
    for text in (NAME, "significant", "13 of 13", "0 of 70"):
        expect(rising).to_contain_text(text)
    expect(page.get_by_role("heading", name="<b>x")).to_be_visible()

    rising.locator(".quote", has_text=RIGHT_TO_LEFT).click()
    page.reload()
    review = page.get_by_role("dialog", name="Review")
    expect(review.locator("mark")).to_have_text(["so light", MARKUP, RIGHT_TO_LEFT])
    expect(review.locator(".field.text")).to_have_text(TEXT)
    expect(review.locator(".field.title")).to_have_css("direction", "rtl")
    page.keyboard.press("Escape")
    expect(review).to_be_hidden()
    page.wait_for_url("/")


def test_compare_picks_draws_drills_down_and_quotes(page, expect):
    page.goto("/compare")
    for count, typed in enumerate(("wisp", "other", "rare"), 1):
        page.get_by_role("combobox", name="Add a product").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator(".sample")).to_have_count(count)
    expect(page.locator(".sample").nth(1)).to_contain_text("40 reviews")
    expect(page.locator(".sample").nth(2)).to_contain_text("too few reviews")

    weight = page.locator(".group", has_text="weight")
    praise, fault = weight.locator(".positive .s0 .fill"), weight.locator(".negative .s1 .fill")
    above, axis, below = (part.bounding_box() for part in (praise, weight.locator(".axis"), fault))
    assert above["y"] < axis["y"] < below["y"]
    assert above["height"] / below["height"] == pytest.approx(71 / 84, abs=0.01)
    expect(weight.locator(".value")).to_have_text(["✱85%", "✱100%"])
    page.get_by_role("link", name="Counts").click()
    expect(weight.locator(".value")).to_have_text(["✱71", "✱40"])
    page.get_by_label("Sort").select_option("difference")
    page.get_by_label("Dates").select_option("7")
    expect(weight.locator(".value")).to_have_text(["1", "40"])

    page.get_by_role("link", name="L1").click()
    page.locator(".name a", has_text="design and build").click()
    page.locator(".name a", has_text="parts").click()
    expect(page.locator(".group .name")).to_have_text(["zipper"])
    page.locator("a.bar").click()
    drawer = page.get_by_role("dialog", name="Quotes")
    expect(drawer.locator(".quote")).to_have_count(13)
    drawer.locator(".quote").first.click()
    expect(page.locator("#review mark.chosen")).to_have_text(RIGHT_TO_LEFT)
    page.go_back()
    expect(page.locator("#review")).to_be_hidden()
    expect(drawer).to_be_visible()


def test_quotes_come_in_pages_and_the_report_opens_from_a_file(page, expect, tmp_path):
    page.goto(BOTH)
    page.locator(".negative .s1").click()
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#quotes .quote")).to_have_count(40)
    page.get_by_role("button", name="Close").click()

    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Report").click()
    download.value.save_as(path := tmp_path / "report.html")
    page.goto(path.as_uri())
    expect(page.get_by_role("heading", name=NAME, level=1)).to_be_visible()
    expect(page.locator(".s1 .fill").first).to_have_css("background-color", "rgb(230, 159, 0)")


def test_an_alert_leads_to_its_product(page, expect):
    page.goto("/alerts")
    expect(page.locator(".alert")).to_contain_text(["zipper is -"])
    page.get_by_role("link", name="Trend").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(NAME)
    for title, text in {
        "Strengths": "weight",
        "Weaknesses": "zipper",
        "Trends": "zipper faulted",
        "What each problem costs": "13 reviews give 1.08, and the rest 5.00",
        "Suggestions": "Please add a carry strap",
        "Complaints": RIGHT_TO_LEFT,
        "Emerging topics": "zipper",
    }.items():
        heading = page.get_by_role("heading", name=title, exact=True)
        expect(page.locator("section", has=heading)).to_contain_text(text)


def test_an_analyst_corrects_by_keyboard_alone(page, expect, http, tmp_path):
    page.goto("/correct?subject=product:tent")
    insights = page.locator(".insights strong")
    expect(insights).to_have_text(["<b>x", "weight", "zipper"])
    page.keyboard.type("xpjtstitch")  # Remove, flip the next, and rename the last.
    page.keyboard.press("Enter")
    expect(insights).to_have_text(["weight", "stitching"])
    page.keyboard.type("nwobble")
    page.keyboard.press("Enter")
    expect(insights).to_have_count(3)
    page.keyboard.type("3a")
    expect(page.get_by_role("link", name="Checked 1")).to_be_visible()

    (path := tmp_path / "labelled.jsonl").write_bytes(http.get("/api/labelled.jsonl").content)
    (row,) = load_labelled(path)
    assert [(i.topic, i.polarity, row.text[slice(*i.verbatims[0])]) for i in row.insights] == [
        ("weight", "negative", "so light"),
        ("stitching", "negative", RIGHT_TO_LEFT),
        ("wobble", "negative", MARKUP),
    ]

    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Checked 2")).to_be_visible()
    for left in (1, 0):
        page.keyboard.press("u")
        expect(page.get_by_role("link", name=f"Checked {left}")).to_be_visible()
    expect(insights).to_have_text(["<b>x", "weight", "zipper"])


def test_no_page_is_wider_than_a_phone(page, expect):
    page.set_viewport_size({"width": 360, "height": 700})
    for path in (*PAGES, BOTH, "/product?subject=product:tent"):
        page.goto(path)
        expect(page.locator("h1")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_signing_in_leads_to_the_page_that_was_asked_for(served, browsing, expect, tmp_path):
    with (
        served("observer", "--offline", "--token", "open sesame", cwd=tmp_path) as http,
        browsing(http, refusals=["401"]) as page,
    ):
        page.goto("/alerts")
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("that is not the token")
        page.get_by_label("Token").fill("open sesame")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("Alerts")
        for path in PAGES:
            page.locator(f'nav a[href="{path}"]').click()
            expect(page.locator(f'nav a[href="{path}"]')).to_have_attribute("aria-current", "page")
            expect(page.get_by_text("No reviews yet")).to_be_visible()
