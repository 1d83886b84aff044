import shutil
import subprocess

import numpy as np
import pytest
from matplotlib.image import imread

import ecgpipe
from ecgpipe.analysis import page_trace
from ecgpipe.analysis.viewer import write_viewer
from ecgpipe.records.simulate import simulate
from tests.analysis.pages import ABNORMAL, BEATS, FS, analysis_of, finding, in_view, pixels, spikes, window
from tests.browser import browser, page  # noqa: F401

# ruff: noqa: F811
TWELVE = ("I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6")
INK = [31, 41, 55]


@pytest.fixture
def show(page, tmp_path):
    def show(signal=None, title="walk.csv", **changes):
        analysis = analysis_of(spikes() if signal is None else signal, **changes)
        write_viewer(tmp_path / "report.html", analysis, title)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    return show


def titles(page):
    return page.locator("#findings h2").all_inner_texts()


def test_the_gravest_finding_comes_first_and_each_is_a_click_from_its_trace(show):
    page = show(
        findings=[
            *(finding("tachycardia", start, start + 11, rate_bpm=120) for start in (0, 15, 45, 105)),
            finding("pause", 30, 35, may_be_loose_lead=True),
            finding("ventricular_tachyarrhythmia", 80, 100),
        ]
    )
    assert titles(page)[:3] == [
        "Ventricular tachyarrhythmia for 20 s",
        "Pause for 5 s",
        "Fast heart rate, 4 times, 44 s in all",
    ]
    assert in_view(page, 80)
    page.click("text=At 0:30 for 5 s, may be a loose lead instead")
    assert in_view(page, 30) and in_view(page, 35)
    page.click("text=List all")
    page.click("text=1:45 for 11 s, 120 a minute")
    assert in_view(page, 105)
    assert page.inner_text("#status") == "Fast heart rate, 4 of 4, from 1:45.0 to 1:56.0, 120 a minute."


def test_a_flat_stretch_of_an_analysed_recording_is_the_first_thing_said(page, tmp_path):
    recording, _ = simulate(40, FS, leads=["II"])
    recording.signal[:, 15 * FS : 25 * FS] = 0
    write_viewer(tmp_path / "report.html", ecgpipe.analyse(recording.signal, FS), "simulated")
    page.goto((tmp_path / "report.html").as_uri())
    assert titles(page)[0].startswith("Pause for 1") and "loose lead" in page.inner_text("#findings a")
    assert in_view(page, 15) and in_view(page, 25)


def test_a_close_verdict_shows_both_sides_and_every_lead(show):
    shares = {"normal": 0.48, "infarction": 0.52}
    page = show(
        spikes(10, 12), leads=TWELVE, classes=list(shares), verdict="infarction", verdict_probabilities=shares
    )
    assert titles(page)[0] == "The model's verdict: infarction, by a narrow margin"
    assert "52% for infarction against 48% for normal" in page.inner_text("#findings")

    def spikes_drawn():
        ink = pixels(page, INK, 60)
        column = round(BEATS[3] / FS * 100)  # A second is 100 pixels.
        rows = np.unique(ink[(abs(ink[:, 0] - column) <= 1) & (ink[:, 1] > page.evaluate("paperTop")), 1])
        return 1 + (np.diff(rows) > 5).sum()

    assert spikes_drawn() == 12
    page.select_option("#leads", "V2")
    assert spikes_drawn() == 1


def test_abnormal_beats_are_visited_in_order_named_and_coloured(show):
    page = show()
    vermilion = [213, 94, 0]
    assert len(pixels(page, vermilion)) == 0
    for i, label in ABNORMAL.items():
        page.keyboard.press("n")
        assert window(page)[0] + window(page)[1] / 2 == pytest.approx(BEATS[i] / FS)
        assert f"Probability: {label} 91%" in page.inner_text("#status")
    assert len(pixels(page, vermilion)) > 100
    page.keyboard.press("p")
    expected = "Supraventricular beat (S), 2 of 3, at 0:33.36, 800 ms after the beat before."
    assert page.inner_text("#status").startswith(expected)
    names = [row.split("\n")[0] for row in page.locator("#key th").all_inner_texts()]
    assert names == ["N Normal", "S Supraventricular", "V Ventricular", "F Fusion", "? Unreadable"]


@pytest.mark.parametrize(
    ("name", "times"), [("Ventricular", [32.56, 96.56]), ("Unreadable stretch", [50, 69])]
)
def test_the_legend_steps_both_ways_and_wraps(show, name, times):
    page = show(unreadable_s=[(50, 51), (69, 73)])
    for way, time in [("Next", times[0]), ("Next", times[1]), ("Next", times[0]), ("Previous", times[1])]:
        page.get_by_label(f"{way}: {name}", exact=True).click()
        assert in_view(page, time)
    assert page.inner_text("#status").startswith("Back to the last. ")


def test_a_selected_beat_stays_in_view_while_zooming_and_is_forgotten_once_left(show):
    page = show()
    page.click("#trace", position={"x": BEATS[13] / FS * 100, "y": 99})
    for _ in range(4):
        page.click("#zoom-in")
        assert in_view(page, BEATS[13] / FS) and "at 0:10.96" in page.inner_text("#status")
    page.keyboard.press("End")
    assert page.inner_text("#status") == ""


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
    page.keyboard.down("Control")
    page.mouse.wheel(0, -250)
    page.wait_for_function(f"view.span < {span}")
    page.keyboard.up("Control")
    assert window(page) == pytest.approx([1.625 * span, span / 2], abs=0.05)
    page.click("#zoom-out")
    page.keyboard.press("End")
    assert window(page) == pytest.approx([120 - span, span])


def test_a_typed_time_is_kept_through_a_reload(show):
    page = show(spikes(2 * 3600))
    for text, time in [("1:30:05", 5405), ("1:30", 5400), ("20:00", 1200), ("90", 90), ("1 h 2 min", 3720)]:
        page.fill("#time", text)
        page.keyboard.press("Enter")
        assert window(page)[0] == time
    for wrong in ("soon", "3 h"):
        page.fill("#time", wrong)
        page.keyboard.press("Enter")
        assert page.evaluate("time.validationMessage") == "Give a time from 0:00:00 to 2:00:00."
    page.wait_for_url("**#from=3720.00")
    page.reload()
    assert window(page)[0] == 3720 and page.input_value("#time") == "1:02:00"


def test_on_a_phone_a_pinch_zooms_and_nothing_moves_under_the_finger(show, page):
    page.set_viewport_size({"width": 390, "height": 900})
    phone = page.context.new_cdp_session(page)
    phone.send("Emulation.setTouchEmulationEnabled", {"enabled": True, "maxTouchPoints": 2})
    show()
    assert "pinch" in page.inner_text("#viewer") and "wheel" not in page.inner_text("#viewer")
    page.evaluate("viewer.scrollIntoView()")
    places = [page.locator(name).bounding_box() for name in ("#legend", "#trace", "#rate")]
    page.get_by_label("Next: Ventricular", exact=True).click()
    assert [page.locator(name).bounding_box() for name in ("#legend", "#trace", "#rate")] == places
    assert page.evaluate("byId('status').scrollHeight <= byId('status').clientHeight + 1")
    _, span = window(page)
    for kind, apart in [("touchStart", 40), ("touchMove", 60), ("touchMove", 80)]:
        fingers = [{"x": 195 + side * apart, "y": places[1]["y"] + 60, "id": side + 1} for side in (-1, 1)]
        phone.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    phone.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function(f"Math.abs(view.span / {span} - 0.5) < 0.02", timeout=5000)


def test_small_beats_on_a_drift_stay_on_the_paper_at_standard_gain(show):
    signal = spikes(30) / 5 + np.sin(np.arange(30 * FS) / FS * 1.5, dtype=np.float32)
    page = show(signal)
    assert page.inner_text("#scale") == "Large square: 0.2 s wide, 0.5 mV high"
    top, bottom = page.evaluate("[paperTop, trace.height - AXIS_ROW]")
    ink = pixels(page, INK, 60)
    rows = ink[(ink[:, 0] > 30) & (ink[:, 1] >= top) & (ink[:, 1] < bottom), 1]
    assert top + 2 < rows.min() and rows.max() < bottom - 2
    assert np.ptp(rows) == pytest.approx(np.ptp(signal[0, : 12 * FS]) * 40, abs=3)  # A mV is 40 pixels.


def test_the_heart_rate_skips_unreadable_time_and_a_click_goes_there(show):
    page = show()
    rates = page.evaluate("rateCurve(0.1).map((point) => point[1]).filter(Number.isFinite)")
    assert len(rates) == len(BEATS) - 7 and np.allclose(rates, 75)
    shaded_paper = [214, 212, 216]
    before = len(pixels(page, shaded_paper))
    page.click("#rate", position={"x": page.evaluate("rateX(71)"), "y": 50})
    assert window(page)[0] + window(page)[1] / 2 == pytest.approx(71, abs=0.2)
    assert len(pixels(page, shaded_paper)) > before + 30_000


def points_of(page, lead, start, stop):
    script = (
        "([...span]) => { const all = []; eachPoint(...span, (...point) => all.push(point)); return all; }"
    )
    return np.array(page.evaluate(script, [lead, start, stop])).T


@pytest.mark.parametrize("budget", [10**9, 30_000])
def test_the_page_holds_each_lead_with_every_peak_at_full_height(show, monkeypatch, budget):
    monkeypatch.setattr(page_trace, "POINT_BUDGET", budget)
    monkeypatch.setattr(page_trace, "CHUNK_BLOCKS", 16)
    page = show(spikes(leads=2) * np.float32([[1], [-2]]), leads=("I", "II"))
    times, values = points_of(page, 1, 60, 80)
    assert len(times) == pytest.approx(20 * (FS if budget > 10**6 else 120), abs=3)
    expected = [time for time in BEATS / FS if 60 < time < 70 or 72 <= time < 80]
    np.testing.assert_allclose(times[values == -3], expected, atol=0.01)
    assert np.isnan(values[(times > 70.02) & (times < 71.98)]).all()


def test_a_trace_past_the_budget_goes_beside_the_page_but_its_findings_stay_inside(
    browser, tmp_path, monkeypatch
):
    path, folder = tmp_path / "report.html", tmp_path / "report_files"
    analysis = analysis_of(spikes(), findings=[finding("pause", 40, 44)])
    with monkeypatch.context() as patch:
        patch.setattr(page_trace, "POINT_BUDGET", 5000)
        patch.setattr(page_trace, "CHUNK_BLOCKS", 4)
        write_viewer(path, analysis, "week")
    tab = browser.new_page()
    tab.goto(f"{path.as_uri()}#from=100")
    tab.wait_for_function("blocksBetween(0, 100, 110).length >= 10")
    assert (points_of(tab, 0, 100, 104)[1] == 1.5).sum() == 5
    shutil.move(folder, tmp_path / "elsewhere")
    tab.reload()
    tab.wait_for_selector("text=which is not beside this page")
    assert np.nanmax(points_of(tab, 0, 38, 42)[1]) == 1.5
    tab.close()
    shutil.move(tmp_path / "elsewhere", folder)
    write_viewer(path, analysis, "week")
    assert list(folder.iterdir()) == []


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="pdftoppm is not on PATH")
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_all_of_30_s_prints_at_25_mm_a_second_and_10_mm_a_millivolt(show, tmp_path, paper):
    beats = BEATS[BEATS < 30 * FS]
    page = show(spikes(30))
    page.click("#zoom-in")
    page.click("#taller")
    page.pdf(path=tmp_path / "page.pdf", format=paper)
    subprocess.run(
        ["pdftoppm", "-r", "254", "-l", "1", "-png", "page.pdf", "sheet"], cwd=tmp_path, check=True
    )
    black = imread(tmp_path / "sheet-1.png")[..., :3].max(axis=2) < 0.5  # A pixel is 0.1 mm.
    # Upright strokes of over 9 mm, as (column, top, height): the spikes, and the sides of the pulses.
    edges = np.argwhere(np.diff(black.T.astype(np.int8), axis=1, prepend=0, append=0)).reshape(-1, 2, 2)
    strokes = np.column_stack([edges[:, 0], edges[:, 1, 1] - edges[:, 0, 1]])
    sides = strokes[(strokes[:, 2] > 90) & (strokes[:, 2] < 120) & (strokes[:, 0] < 180)]
    tall = strokes[strokes[:, 2] > 140]
    assert np.median(sides[:, 2]) == pytest.approx(102, abs=2)  # The line itself is 0.25 mm thick.
    assert np.median(tall[:, 2]) == pytest.approx(151, abs=3)
    rows = np.cumsum(np.diff(np.sort(tall[:, 1]), prepend=0) > 50)[np.argsort(np.argsort(tall[:, 1]))]
    times = np.sort(10 * (rows - 1) + (tall[:, 0] - 180) / 250)  # A row begins 18 mm from the sheet's edge.
    times = times[np.diff(times, prepend=-1) > 0.1]
    np.testing.assert_allclose(times, beats / FS, atol=0.025)


def test_a_long_recording_prints_its_findings_and_the_view(show):
    page = show(spikes(3600), findings=[finding("pause", 1000, 1004)])
    page.evaluate("move(2000); dispatchEvent(new Event('beforeprint'))")
    assert page.locator("#sheets > svg > text[fill='#59616e']").all_text_contents() == [
        "0:16:38",
        "0:33:20",
        "0:33:30",
        "0:33:40",
    ]


def test_users_text_stays_text_and_the_caution_stands_once(show):
    text = '</script><img src="x.png"> & {{ 1 }} <!--'
    page = show(spikes(leads=2), text, leads=(text, "I"), classes=["N", "S", text], diagnosis_withheld=text)
    page.keyboard.press("n")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.title() == page.inner_text("h1") == page.inner_text("#findings p") == text
    assert text in page.inner_text("#status")
    assert page.locator("img").count() == 0
    assert page.content().count("research") == 1


@pytest.mark.parametrize("width", [320, 1900])
def test_it_fits_the_screen(show, page, width):
    page.set_viewport_size({"width": width, "height": 700})
    show(title="x" * 200, findings=[finding("ventricular_tachyarrhythmia", 80, 100)])
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("#trace").bounding_box()["width"] > 0.8 * width


@pytest.mark.parametrize("signal", [np.zeros((1, 1)), np.full((1, 5000), np.nan), np.full((1, 999), np.inf)])
def test_a_recording_with_no_beats(show, signal):
    page = show(signal, beats=np.array([], int), in_millivolts=False)
    page.click("#zoom-out")
    page.click("#trace")
    page.keyboard.press("n")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert "unknown units" in page.inner_text("#scale")
    assert page.locator(".pulse").count() == 0
