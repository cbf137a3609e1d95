"""The browser's side of the tests in chromium_test.go, which serves the jobs.

usage: check_page.py CHECK URL [ARGUMENT]...
WINDROW_SCREENSHOTS names a folder in which to leave pictures.
"""

import itertools
import os
import re
import sys
import unicodedata
from collections.abc import Callable
from pathlib import Path

from page_browser import PATIENCE_MS, chromium, visit
from playwright.sync_api import Browser, Page, expect

MARKUP = "<img src=x onerror=alert(1)>"
NARROW, WIDE = 390, 1280

SIDES = [("left", "right"), ("top", "bottom")]

BOXES = """selectors => selectors.map((selector) =>
  [...document.querySelectorAll(selector)].map((found) => found.getBoundingClientRect().toJSON()))"""
# The new size and the script reach the renderer by different ways, so either may be first.
REDRAW = """async ([width, patience]) => {
  const deadline = Date.now() + patience;
  while (innerWidth !== width && Date.now() < deadline) await new Promise((go) => setTimeout(go, 10));
  dispatchEvent(new Event('resize'));
  return innerWidth;
}"""
READER = """[String(getSelection()), document.querySelector('details').open, scrollY > 0,
  document.querySelector('#rejected .scroller').scrollTop >= 150]"""


def resize(page: Page, width: int, picture: str) -> None:
    """Sets the window's width, and checks that the page needs no more than that."""
    page.set_viewport_size({"width": width, "height": 900})
    assert page.evaluate(REDRAW, [width, PATIENCE_MS]) == width
    if folder := os.environ.get("WINDROW_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{picture}-{width}.png"), full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= width, (
        f"{picture} is too wide for {width}"
    )


def unlock(page: Page, token: str) -> None:
    requests: list[str] = []
    page.on("request", lambda request: requests.append(request.url))
    expect(page.get_by_label("Token")).to_be_focused()
    expect(page.locator("main")).to_be_hidden()
    entries = page.evaluate("history.length")
    page.keyboard.insert_text("a guess")
    page.keyboard.press("Enter")
    expect(page.locator("#refusal")).to_have_text("The job refused that token.")
    page.keyboard.insert_text(token)
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_visible()
    page.reload()
    expect(page.locator("main")).to_be_visible()
    assert page.evaluate("[history.length, localStorage.length, document.cookie]") == [
        entries,
        0,
        "",
    ]
    assert "secret" in token and "secret" not in " ".join([page.url, page.content(), *requests])


def hostile(browser: Browser, url: str, refused: str) -> None:
    with visit(browser, url) as page:
        unlock(page, os.environ["WINDROW_TOKEN"])
        for place, text in [
            ("h1", "job"),
            ("#graph", "source"),
            ("#nodes", "source"),
            ("#nodes", "label"),
            ("#throughput .legend", "source"),
            ("#scores", "class"),
            ("#drift", "column"),
            ("#drift", "category"),
            ("#rejected td:nth-child(3)", "column"),
            ("#rejected code", "record"),
        ]:
            expect(page.locator(place).filter(has_text=f"{text}<img").first).to_be_attached()
        expect(page.locator("#rejected")).to_contain_text(f"record{MARKUP}\"'`&amp;\\u{{202e}}")
        expect(page.locator("#rejected")).to_contain_text("\ufffd")
        expect(page.locator("#quality .line")).to_have_count(1)
        page.get_by_role("button", name=f"v{refused} refused").click()
        expect(page.locator("#versions")).to_contain_text(f"reason{MARKUP}")
        expect(page.locator("#versions p.bad")).to_contain_text(f"error{MARKUP}")

        assert page.locator("img, script, iframe, style, [onerror], [style]").count() == 2, (
            "only the icon and the script"
        )
        hidden = {
            c for c in page.content() + page.title() if unicodedata.category(c) in ("Cc", "Cf")
        }
        assert hidden <= {"\n", "\t"}, hidden
        for width in (WIDE, NARROW):
            resize(page, width, "hostile")


def check_graph(page: Page, name: str) -> None:
    nodes, labels, (whole,) = page.evaluate(BOXES, [".node > rect", ".label > rect", "svg.graph"])
    assert name.endswith(f"-{len(nodes)}-{len(labels)}"), (name, len(nodes), len(labels))
    assert min(node["height"] for node in nodes) >= 35, f"{name} is too small to read"
    for box in nodes + labels:
        assert all(whole[start] <= box[start] and box[end] <= whole[end] for start, end in SIDES)
    for a, b in itertools.combinations(nodes + labels, 2):
        apart = any(a[end] <= b[start] or b[end] <= a[start] for start, end in SIDES)
        assert apart, f"in {name}, {a} covers {b}"


def graphs(browser: Browser, url: str, *names: str) -> None:
    """The server has a job that is starting, and one job under each name."""
    with visit(browser, url) as page:
        expect(page.get_by_role("status")).to_have_text("Starting")
        expect(page.locator("section:visible")).to_have_count(1)
        for name in names:
            page.goto(f"{url}/{name}/")
            expect(page.locator("h1")).to_have_text(name)
            expect(page.locator("#versions")).to_contain_text("This job has no train node.")
            for width in (NARROW, WIDE):
                resize(page, width, name)
                check_graph(page, name)


def await_news(page: Page) -> None:
    """Waits until the page shows a later sample, in each of which more rows have been read."""
    read = page.locator("#figures .note").first
    expect(read).not_to_have_text(read.inner_text())


def live(browser: Browser, url: str) -> None:
    with visit(browser, url) as page:
        expect(page.get_by_role("status")).to_have_text("Running, with warnings")
        expect(page.locator("#status")).to_contain_text("drift in 3 features")
        expect(page.locator("#drift .number")).to_have_text(["∞", "NaN", "−∞"])
        expect(page.locator("#quality .mark text")).to_have_text(["▲ v2"])
        expect(page.locator("#versions tr.best td")).to_have_text(
            ["retrainbest", "0.1000", "0.3000", "0.2000"]
        )
        expect(page.locator("#lag .legend")).to_contain_text("in 1.2k")
        assert not re.search(
            r' (?!aria-label)[\w-]+="[^"]*\b(NaN|Infinity|undefined)\b', page.inner_html("main")
        )

        page.locator("#throughput svg").press("ArrowLeft")
        expect(page.locator("#lag .legend")).to_contain_text(re.compile(r"at \d\d:\d\d:\d\d"))
        page.get_by_text("By partition").press("Enter")  # a redraw may move it under a click
        page.locator("#rejected .scroller").evaluate("box => box.scrollTop = 150")
        page.locator("#nodes td.number").first.select_text()
        before = page.evaluate(READER)
        assert all(before), before
        await_news(page)
        assert page.evaluate(READER) == before
        page.evaluate("getSelection().empty()")
        expect(page.locator("#nodes td.number").first).not_to_have_text(before[0])

        light = page.evaluate("getComputedStyle(document.body).color")
        page.emulate_media(color_scheme="dark")
        expect(page.locator("body")).not_to_have_css("color", light)
        resize(page, WIDE, "dark")

        page.context.set_offline(True)
        expect(page.locator("#connection")).to_contain_text("Connection lost")
        expect(page.get_by_role("status")).to_have_text("Unknown")
        expect(page).to_have_title("Connection lost · live")
        resize(page, WIDE, "lost")
        page.context.set_offline(False)
        page.get_by_label("History").select_option("1 hour")
        expect(page.locator("#connection")).to_be_empty()
        page.get_by_role("button", name="Pause").click()
        expect(page.locator("#connection")).to_contain_text("Paused")


CHECKS: dict[str, Callable[..., None]] = {"hostile": hostile, "graphs": graphs, "live": live}


def main() -> None:
    with chromium() as browser:
        CHECKS[sys.argv[1]](browser, *sys.argv[2:])


if __name__ == "__main__":
    main()
