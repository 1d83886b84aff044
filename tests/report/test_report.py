import json
import shutil
from contextlib import chdir

import pytest

from ecgpipe.errors import InputError
from ecgpipe.pipeline.report import report
from ecgpipe.report.leaderboard import boards, results_text
from ecgpipe.report.tables import markdown
from tests.browser import browser, page  # noqa: F401
from tests.projects import contents, metrics, shell

# ruff: noqa: F811


@pytest.fixture
def shown(trained, page):
    page.goto((trained / "data/report.html").as_uri())
    return page


def cut_off(page):
    """The elements that reach past the right edge of the page."""
    return page.evaluate(
        """[...document.querySelectorAll("nav a, td, th, img, dd, p")]
            .filter((each) => each.getBoundingClientRect().right > document.documentElement.clientWidth)
            .map((each) => each.outerHTML.slice(0, 80))"""
    )


def test_the_report_is_short_and_opens_to_every_figure(shown):
    assert shown.evaluate("document.documentElement.scrollHeight") < 6000
    shown.click("text=Open all")
    text = shown.inner_text("body")
    for heading in (
        "The leakage gap",
        "confusion matrices",
        "ROC curves",
        "Learning curves",
        "Evolved networks",
        "Typical beats",
        "worst patients",
        "best kernel of each family",
        "Simulated data",
        "Patients leak",
        "elsewhere (external)",
    ):
        assert heading in text
    shown.evaluate("Promise.all([...document.images].map((image) => image.decode()))")
    titles = shown.evaluate("[...document.images].map((image) => image.alt)")
    for title in (
        "ga beside hill_climb",
        "settings by epoch",
        "by beat length",
        "species over time",
        "samples it reads",
        "score against connections",
        "labels: error against connections for early",
        "fitness by generation",
    ):
        assert any(title in alt for alt in titles), title


def test_nothing_is_cut_off_on_a_screen_a_phone_or_a4(shown):
    shown.click("text=Open all")
    for width, media in [(1280, "screen"), (920, "screen"), (320, "screen"), (703, "print")]:
        shown.set_viewport_size({"width": width, "height": 800})
        shown.emulate_media(media=media)
        assert cut_off(shown) == [], width


def test_an_answer_leads_to_its_evidence_where_the_kept_kernel_is_marked(trained, shown):
    kernel = metrics(trained, "records", "svm_ga")["search"]["kernel"]
    answer = shown.locator("#study-records dt:text('Which kernel won?') + dd")
    assert kernel in answer.inner_text()
    answer.get_by_text("Show").click()
    table = shown.locator("[id='records.kernels'] table")
    assert "Validation accuracy" in table.inner_text()
    assert (
        kernel in table.locator(".marked").inner_text() and "(kept)" in table.locator(".marked").inner_text()
    )


def test_a_figure_downloads_with_its_study_in_its_name_and_title(shown):
    shown.click("[id='beats.classes'] > summary")
    with shown.expect_download() as started:
        shown.click("[id='beats.classes'] a[download]")
    assert started.value.suggested_filename == "beats-confusion.svg"
    svg = started.value.path().read_text("utf-8")
    assert "beats: the champion's confusion matrix" in svg and "Simulated data." in svg


def test_a_drawing_counts_the_connections_that_the_metrics_count(trained):
    for learner in ("neat", "topology_matrix"):
        count = metrics(trained, "records", learner)["search"]["connections"]
        svg = (trained / f"data/reports/records/figures/{learner}-network.svg").read_text("utf-8")
        assert f"{learner}, {count} connections" in svg


def test_the_outcomes_of_several_labels_agree_with_the_scores(trained):
    confusion = json.loads((trained / "data/reports/labels/section.json").read_bytes())["confusion"][
        "champion"
    ]
    scores = metrics(trained, "labels", "champion")["test_records"]["per_class"]
    for label, (found, missed, false_alarms, _) in zip(confusion["truths"], confusion["counts"], strict=True):
        assert found + missed == scores[label]["support"]
        assert found / max(found + false_alarms, 1) == pytest.approx(scores[label]["precision"], abs=1e-3)


def test_a_rerun_gives_the_same_bytes(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "copy")
    shell(folder, "python -m stages.compare labels && python -m stages.report", PYTHONHASHSEED="1")
    written = ("data/reports", "data/report.html", "metrics")
    assert contents(folder, *written) == contents(trained, *written)


def test_a_class_name_stays_text_in_the_report(trained, tmp_path, page):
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
    with pytest.raises(InputError, match="no commit, branch, tag or experiment 'nowhere'"):
        results_text(trained, "nowhere")
