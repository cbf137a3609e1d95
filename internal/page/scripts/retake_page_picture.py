"""Runs the demo, and takes docs/page.png once a new model has been promoted and a feature has drifted.

usage: retake_page_picture.py WINDROW PICTURE
"""

import io
import re
import subprocess
import sys

import numpy as np
from page_browser import chromium, visit
from PIL import Image
from playwright.sync_api import expect


def with_palette(image: Image.Image) -> Image.Image:
    """Keeps flat areas in their exact colours, where Pillow's own ways tint the pale ones."""
    pixels = np.asarray(image.convert("RGB"), dtype=np.int32).reshape(-1, 3)
    colours, places, counts = np.unique(pixels, axis=0, return_inverse=True, return_counts=True)
    chosen, error = [], np.full(len(colours), 3 * 255**2)
    for _ in range(256):
        chosen.append(colours[(error * counts).argmax()])
        error = np.minimum(error, ((colours - chosen[-1]) ** 2).sum(axis=1))
    palette = np.array(chosen)
    nearest = ((colours[:, None] - palette) ** 2).sum(axis=2).argmin(axis=1)
    result = Image.frombytes("P", image.size, nearest[places].astype(np.uint8).tobytes())
    result.putpalette(palette.astype(np.uint8).tobytes())
    return result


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
            taken = page.screenshot(
                full_page=True,
                clip={"x": 0, "y": 0, "width": 1280, "height": bottom + 10},
            )
        demo.terminate()
        demo.communicate()
    with_palette(Image.open(io.BytesIO(taken))).save(picture, optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
