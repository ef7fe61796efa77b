import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.flows.publish.stores import add_posts, many, post

pytestmark = pytest.mark.slow

LONG_NAME = "comments_under_the_videos_of_a_channel_about_cooking_and_gardening.jsonl"
# Where each word of a cell begins on the screen.
LEFT_EDGES = """(cell, words) => words.map(word => {
    const nodes = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
    while (!nodes.nextNode().data.includes(word));
    const range = new Range(), start = nodes.currentNode.data.indexOf(word);
    range.setStart(nodes.currentNode, start);
    range.setEnd(nodes.currentNode, start + word.length);
    return range.getBoundingClientRect().left;
})"""


@pytest.fixture
def tab():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield browser.new_page(viewport={"width": 1280, "height": 900})
        browser.close()


def test_the_page_makes_no_request_and_arabic_reads_right_to_left(store, page, reported, tab):
    arabic = post("ok ana fi new york delwa2ty :D", lang="arz")
    arabic["native"] = "ok انا فى new york دلوقتى :D"
    markup = post("privet", " <svg/onload=document.title='run'>", confidence=0.1)
    add_posts(store, [arabic, markup, *many(5, source=LONG_NAME)])
    reported()
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.goto(page.as_uri(), wait_until="networkidle")

    assert (requests, complaints, tab.title()) == ([page.as_uri()], [], "deroman report")
    assert markup["native"] in tab.inner_text("#lang-ru .samples")
    from_the_left = [":", "D", "دلوقتى", "new", "york", "فى", "انا", "ok"]
    edges = tab.locator("#lang-arz td.native").evaluate(LEFT_EDGES, from_the_left)
    assert edges == sorted(edges)
    boxes = [chart.bounding_box() for chart in tab.locator("svg").all()]
    assert len(boxes) >= 3 and all(box["width"] > 300 and box["height"] > 100 for box in boxes)

    tab.set_viewport_size({"width": 390, "height": 800})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    key = tab.locator(".legend li", has_text=LONG_NAME).bounding_box()
    assert key["x"] >= 0 and key["x"] + key["width"] <= 390
