import json
import shutil
from contextlib import chdir

import pytest

from ecgpipe.errors import InputError
from ecgpipe.pipeline.report import report
from ecgpipe.report.leaderboard import boards, results_text
from ecgpipe.report.tables import markdown
from tests.browser import browser, page  # noqa: F401


@pytest.mark.parametrize("width", [1280, 375])
def test_the_report_works_offline_and_fits_the_screen(trained, page, width):  # noqa: F811
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((trained / "data/report.html").as_uri())
    text = page.inner_text("body")
    for heading in (
        "The leakage gap",
        "Confusion matrices",
        "ROC curves",
        "Learning curves",
        "Evolved networks",
        "Typical beats",
        "worst patients",
        "best kernel of each family",
        "Simulated data",
        "Patients leak",
    ):
        assert heading in text
    figures = page.evaluate("[...document.images].map(image => [image.alt, image.naturalWidth])")
    assert all(drawn for _, drawn in figures)
    for title in (
        "ga beside hill_climb",
        "settings by epoch",
        "by beat length",
        "species over time",
        "samples it reads",
        "score against connections",
        "fitness by generation",
    ):
        assert any(title in alt for alt, _ in figures), title
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_class_name_stays_text_in_the_report(trained, tmp_path, page):  # noqa: F811
    folder = shutil.copytree(trained, tmp_path / "copy")
    section = folder / "data/reports/records/section.json"
    section.write_text(section.read_text("utf-8").replace("infarction", "<marquee>x</marquee>"), "utf-8")
    with chdir(folder):
        report()
    page.goto((folder / "data/report.html").as_uri())
    assert page.locator("marquee").count() == 0
    assert "<marquee>x</marquee>" in page.inner_text("body")


def test_markdown_cells_stay_text():
    assert markdown([{"a": "<b>|x"}]).splitlines()[-1] == r"| \<b\>\|x |"


def test_a_comparison_is_dropped_once_a_score_has_moved(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "copy")
    assert "Against the best" in boards(folder)[0].rows()[0]
    path = folder / "metrics/beats/ga.json"
    metrics = json.loads(path.read_text("utf-8"))
    metrics["headline"]["test"] -= 0.01
    path.write_text(json.dumps(metrics))
    assert "Against the best" not in boards(folder)[0].rows()[0]


def test_an_unknown_revision_is_named(trained):
    with pytest.raises(InputError, match="no commit, branch or tag 'nowhere'"):
        results_text(trained, "nowhere")
