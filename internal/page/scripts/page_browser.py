"""Opens the live page in the Chromium on the PATH, and fails on whatever a page must never do."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import Browser, ConsoleMessage, Page, Request, expect, sync_playwright

PATIENCE_MS = 60_000
START_MS = 180_000
FLAGS = [
    "--disable-gpu",
    "--disable-lcd-text",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium() -> Iterator[Browser]:
    path = shutil.which("chromium")
    if path is None:
        raise SystemExit("chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=FLAGS, timeout=START_MS) as browser,
    ):
        yield browser


@contextmanager
def visit(browser: Browser, url: str, width: int = 1280) -> Iterator[Page]:
    """Yields the page. Afterwards it fails on an error in a script, a breach of the policy or a stray request."""
    faults: list[str] = []

    def check_request(request: Request) -> None:
        if (
            urlsplit(request.url)[:2] != urlsplit(url)[:2]
            or request.method != "GET"
            or request.headers.get("referer")
        ):
            faults.append(f"{request.method} {request.url} with {request.headers}")

    def check_message(message: ConsoleMessage) -> None:
        # The state may be refused or out of reach, and the page then says so.
        expected = "page/state" in message.location["url"] or "DISCONNECTED" in message.text
        if message.type == "error" and not expected:
            faults.append(message.text)

    with browser.new_context(viewport={"width": width, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", check_request)
        page = context.new_page()
        page.on("console", check_message)
        page.on("pageerror", lambda error: faults.append(error.stack or error.message))
        page.on("dialog", lambda dialog: faults.append(f"a dialog: {dialog.message}"))
        try:
            page.goto(url)
            yield page
        finally:
            assert not faults, faults
