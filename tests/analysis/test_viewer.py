import numpy as np
import pytest

from ecgpipe.report import viewer
from tests.browser import browser, page  # noqa: F401

# ruff: noqa: F811
FS = 360
BEATS = np.arange(200, 120 * FS, 288)  # 75 a minute
ABNORMAL = {40: "V", 41: "S", 120: "V"}


@pytest.fixture
def show(page, tmp_path):
    def show(**changes):
        signal = np.zeros(120 * FS, np.float32)
        signal[BEATS] = 1.5
        signal[70 * FS : 72 * FS] = np.nan
        labels = np.array([ABNORMAL.get(i, "N") for i in range(len(BEATS))], "U10")
        labels[(BEATS > 69 * FS) & (BEATS < 73 * FS)] = "unreadable"
        content = {
            "title": "walk.csv",
            "signal": signal,
            "fs": FS,
            "lead": "II",
            "in_millivolts": True,
            "samples": BEATS,
            "labels": labels,
            "classes": ["N", "S", "V", "F"],
            "normal": "N",
            "unreadable": np.array([[69 * FS, 73 * FS]]),
            "facts": [("Duration", "2 min")],
        }
        viewer.write_viewer(tmp_path / "report.html", **content | changes)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    return show


def window(page):
    return [float(page.get_attribute("#trace", f"data-{name}")) for name in ("start", "span")]


def centre(page):
    start, span = window(page)
    return start + span / 2


def pixels(page, colour):
    """How many pixels of the trace are close to a colour."""
    return page.evaluate(
        """(colour) => {
            const { data } = trace.getContext("2d").getImageData(0, 0, trace.width, trace.height);
            let count = 0;
            for (let i = 0; i < data.length; i += 4) {
                count += colour.every((c, k) => Math.abs(data[i + k] - c) < 8);
            }
            return count;
        }""",
        colour,
    )


def test_abnormal_beats_are_visited_in_order_and_coloured(show):
    page = show()
    vermilion = [213, 94, 0]
    assert pixels(page, vermilion) == 0
    for i, label in ABNORMAL.items():
        page.click("#next")
        assert centre(page) == pytest.approx(BEATS[i] / FS)
        assert page.inner_text("#status").startswith(f"{label} at ")
    assert pixels(page, vermilion) > 100
    page.keyboard.press("n")
    assert page.inner_text("#status") == "No later abnormal beat"
    page.keyboard.press("p")
    assert page.inner_text("#status") == "S at 0:33.36, 800 ms after the beat before"


def test_buttons_keys_wheel_and_drag_move_the_view(show):
    page = show()
    _, span = window(page)
    page.click("#later")
    page.keyboard.press("ArrowRight")
    assert window(page) == pytest.approx([span, span])
    box = page.locator("#trace").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.75, box["y"] + 99)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.25, box["y"] + 99)
    page.mouse.up()
    assert window(page)[0] == pytest.approx(1.5 * span, abs=0.05)
    page.mouse.wheel(0, -250)
    page.wait_for_function(f"view.span < {span}")
    assert window(page) == pytest.approx([1.625 * span, span / 2], abs=0.05)
    page.click("#zoom-out")
    page.keyboard.press("End")
    assert window(page) == pytest.approx([120 - span, span])


def test_the_heart_rate_skips_unreadable_time_and_a_click_goes_there(show):
    page = show()
    rates = page.evaluate("rateCurve(0.1).map((point) => point[1]).filter(Number.isFinite)")
    assert len(rates) == len(BEATS) - 7 and np.allclose(rates, 75)
    shaded_paper = [214, 212, 216]
    before = pixels(page, shaded_paper)
    page.click("#rate", position={"x": page.evaluate("rateX(71)"), "y": 50})
    assert centre(page) == pytest.approx(71, abs=0.2)
    assert pixels(page, shaded_paper) > before + 50_000


@pytest.mark.parametrize("budget", [10**9, 12_000])
def test_the_page_holds_the_trace_with_every_peak_at_full_height(show, monkeypatch, budget):
    monkeypatch.setattr(viewer, "POINT_BUDGET", budget)
    monkeypatch.setattr(viewer, "_BLOCKS_IN_CHUNK", 16)
    page = show()
    points = np.array(page.evaluate("Array.from({length: blockCount * data.block}, (_, i) => pointValue(i))"))
    times = page.evaluate("data.firstPointAt") + np.arange(len(points)) / page.evaluate(
        "data.pointsPerSecond"
    )
    assert len(points) < 1.1 * min(budget, 120 * FS)
    np.testing.assert_allclose(
        times[points == 1.5], BEATS[(BEATS < 70 * FS) | (BEATS >= 72 * FS)] / FS, atol=0.02
    )
    assert np.isnan(points[(times > 70.02) & (times < 71.98)]).all()


def test_users_text_stays_text_and_the_caution_stands_once(show):
    text = '</script><img src="x.png"> & {{ 1 }} <!--'
    page = show(title=text, lead=text, facts=[(text, text)], classes=["N", "S", "V", text])
    assert page.title() == page.inner_text("h1") == page.inner_text("dd") == text
    assert page.locator("img").count() == 0
    assert page.content().lower().count("diagnos") == 1


@pytest.mark.parametrize("width", [320, 1900])
def test_it_fits_the_screen(show, page, width):
    page.set_viewport_size({"width": width, "height": 700})
    show(title="x" * 200)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("#trace").bounding_box()["width"] > 0.8 * width


@pytest.mark.parametrize("signal", [np.zeros(1), np.full(5000, np.nan)])
def test_a_recording_with_no_beats(show, signal):
    nothing = {"samples": np.array([], int), "labels": np.array([], str), "unreadable": np.empty((0, 2))}
    page = show(signal=signal, normal=None, in_millivolts=False, **nothing)
    page.click("#zoom-out")
    page.click("#trace")
    assert "unknown units" in page.inner_text("#scale")
    assert page.locator("#next").count() == 0
