"""Runs the demo, and takes docs/page.png once a new model has been promoted and a feature has drifted.

usage: retake_page_picture.py WINDROW PICTURE
"""

import re
import subprocess
import sys

from page_browser import chromium, visit
from playwright.sync_api import expect


def main(windrow: str, picture: str) -> None:
    with (
        chromium() as browser,
        subprocess.Popen([windrow, "demo"], stdout=subprocess.PIPE, text=True) as demo,
    ):
        assert demo.stdout is not None
        url = next(found[0] for line in demo.stdout if (found := re.search(r"http://\S+", line)))
        with visit(browser, url) as page:
            expect(page.locator("#quality .mark.good").first).to_be_attached()
            expect(page.locator("#drift .drifted").first).to_be_visible()
            page.get_by_role("button", name="promoted").nth(-2).dispatch_event("click")
            bottom = page.locator("#versions").evaluate(
                "panel => panel.getBoundingClientRect().bottom"
            )
            page.screenshot(
                path=picture,
                full_page=True,
                clip={"x": 0, "y": 0, "width": 1280, "height": bottom + 10},
            )
        demo.terminate()
        demo.communicate()


if __name__ == "__main__":
    main(*sys.argv[1:])
