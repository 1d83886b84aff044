"""Make docs/page.png, the picture of a simulated recording's page. It needs Chromium on PATH."""

import io
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

import ecgpipe
from ecgpipe.analysis.viewer import write_viewer
from ecgpipe.records.simulate import Conditions, simulate

WIDTH = 1100
COLOURS = 128  # A palette keeps the file small.


def main() -> None:
    conditions = Conditions(heart_rate=88, fibrillation=True, ventricular_share=0.08)
    recording, _ = simulate(30, seed=1, leads=("II", "V2"), conditions=conditions)
    analysis = ecgpipe.analyse(recording.signal, recording.fs, recording.leads)
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "report.html")
        write_viewer(path, analysis, "A simulated recording")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 1000})
        page.goto(path.as_uri())
        page.keyboard.press("n")
        bottom = page.evaluate("document.querySelector('.caption').getBoundingClientRect().bottom")
        picture = page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + 8})
    small = Image.open(io.BytesIO(picture)).convert("RGB").quantize(COLOURS, Image.Quantize.MAXCOVERAGE)
    small.save(Path(__file__).with_name("page.png"), optimize=True)


if __name__ == "__main__":
    main()
