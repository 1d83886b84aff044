// Move about the recording with buttons, keys, the mouse, fingers and the address.

const SHORTEST_SPAN_S = 0.5, LONGEST_SPAN_S = 1800, LONGEST_FITTED_S = 20, DRAG_PIXELS = 5;
const paperSpan = () => (trace.clientWidth || 1000) / (MM_PER_S * millimetre());
const allowedSpan = (span) => clamp(span, SHORTEST_SPAN_S, clamp(data.duration, paperSpan(), LONGEST_SPAN_S));
const inView = (mark) => mark && mark.stop >= view.start && mark.start <= view.start + view.span;
let addressTimer;

function show(start, span = view.span) {
  view.span = allowedSpan(span);
  view.start = clamp(start, 0, Math.max(0, data.duration - view.span));
  if (!inView(view.mark)) view.mark = undefined;
  drawTrace();
  drawRateWindow();
  chunkAt(Math.floor((view.start + data.excerpt) / chunkSeconds)); // The printer cannot wait for it.
  const lost = [...lostChunks].some((n) => inView({ start: n * chunkSeconds, stop: (n + 1) * chunkSeconds }));
  const missing = `This part of the trace is in the folder ${data.folder}, which is not beside this page.`;
  byId("status").textContent = lost ? missing : (view.mark?.text ?? "");
}

/** Show another part, and keep it in the time box and the address, so that a reload or a link returns to it. */
function move(start, span) {
  show(start, span);
  showTime();
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => {
    const zoomed = Math.abs(view.span - paperSpan()) > 0.01 ? `&span=${view.span.toFixed(2)}` : "";
    history.replaceState(null, "", `#from=${view.start.toFixed(2)}${zoomed}`);
  }, 100);
}

function showTime() {
  byId("time").value = clockText(view.start);
  byId("time").setCustomValidity("");
}

const scrollTrace = (screens) => move(view.start + screens * view.span);
const centreOn = (time, span = view.span) => move(time - span / 2, span);

/** Zoom about `anchor`, a share of the view's width, but keep a selected beat or episode in view. */
function zoomTo(wanted, anchor = 0.5) {
  const span = allowedSpan(wanted), start = view.start + anchor * (view.span - span);
  const kept = view.mark && Math.max(view.mark.start, view.start);
  move(view.mark ? clamp(start, kept - 0.85 * span, kept - 0.15 * span) : start, span);
}

function amplify(factor) {
  view.gain = clamp(view.gain * factor, paperGain / 64, paperGain * 64);
  show(view.start);
}

// ---- Stepping through beats and episodes

function beatMark(beat, place = "") {
  const { name, label, letter } = classOf(beat), start = beats[beat];
  const gap = intervals[beat] > 0 ? `, ${Math.round(1000 * intervals[beat])} ms after the beat before` : "";
  const shares = data.classes
    .slice(0, unreadableKind)
    .map((entry, kind) => ({ ...entry, percent: percents[kind * beats.length + beat] }))
    .filter((entry) => entry.percent)
    .sort((a, b) => b.percent - a.percent)
    .map((entry) => `${entry.label} ${entry.percent === 100 ? "over 99" : entry.percent}%`);
  const title = name === label ? `Beat labelled ${name}` : `${name} beat (${letter})`;
  const odds = shares.length ? ` Probability: ${shares.slice(0, 3).join(", ")}.` : "";
  return { beat, start, stop: start, text: `${title}${place} at ${clockText(start, 2)}${gap}.${odds}` };
}

/** A series has sorted `starts`, and `mark(i, place)` describes its member i. */
function beatSeries(wanted) {
  const members = [];
  for (let beat = 0; beat < beats.length; beat++) if (wanted(classOf(beat))) members.push(beat);
  return { starts: members.map((beat) => beats[beat]), mark: (i, place) => beatMark(members[i], place) };
}

function seriesOf(key) {
  const kind = stretches.find((each) => each.key === key);
  if (!kind) return beatSeries((entry) => (key === "abnormal" ? entry.abnormal : `beat:${entry.label}` === key));
  const mark = (i, place) => {
    const [start, stop, detail] = kind.episodes[i];
    const times = `from ${clockText(start, 1)} to ${clockText(stop, 1)}`;
    return { start, stop, text: `${kind.name}${place} ${times}${detail && `, ${detail}`}.` };
  };
  return { starts: kind.starts, mark };
}

/** Select member i of a series, and return the [start, span] of a view of it. A short episode is shown whole. */
function select(series, i, note = "") {
  const count = series.starts.length;
  const place = count > 1 ? `, ${(i + 1).toLocaleString("en")} of ${count.toLocaleString("en")},` : "";
  view.mark = series.mark(i, place);
  view.mark.text = note + view.mark.text;
  const { start, stop, beat } = view.mark, span = view.span > 4 * paperSpan() ? paperSpan() : view.span;
  if (beat >= 0) return [start - span / 2, span];
  const whole = stop - start + 2 * data.leadIn, isShort = whole <= LONGEST_FITTED_S && stop - start < data.duration / 2;
  const fitted = Math.max(paperSpan(), isShort ? whole : 0);
  return [start - Math.min(data.leadIn, fitted / 3), fitted];
}

/** Go to the next or previous member, counting from the selection or else from the view's edge. It wraps. */
function step(key, direction) {
  const series = seriesOf(key), { starts } = series, instant = 1e-6;
  if (!starts.length) return;
  const i = direction > 0
    ? firstFrom(starts, view.mark ? view.mark.start + instant : view.start)
    : firstFrom(starts, view.mark ? view.mark.start : view.start + view.span) - 1;
  const wraps = starts.length > 1 && (i < 0 || i === starts.length);
  const note = wraps ? `Back to the ${direction > 0 ? "first" : "last"}. ` : "";
  move(...select(series, (i + starts.length) % starts.length, note));
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-series], a[href^='#']");
  if (!control || event.ctrlKey || event.metaKey) return;
  const { series, number, step: direction } = control.dataset;
  if (direction) return step(series, Number(direction));
  event.preventDefault();
  if (series) move(...select(seriesOf(series), Number(number)));
  else move(...(viewInAddress(control.hash) ?? [view.start]));
  const box = trace.getBoundingClientRect();
  if (box.top < 0 || box.top + Math.min(box.height, 300) > innerHeight) byId("viewer").scrollIntoView();
});

// ---- The time box and the address

/** Seconds, from "1:30:00", "14 h 5 min" or "90". "14:00" counts hours if the recording lasts that long. */
function parseTime(text) {
  if (/^\d+(:\d+){1,2}(\.\d+)?$/.test(text)) {
    const fields = text.split(":").map(Number), seconds = fields.reduce((sum, field) => 60 * sum + field);
    const meansHours = fields.length === 2 && data.duration >= 3600 && 60 * seconds <= data.duration;
    return meansHours ? 60 * seconds : seconds;
  }
  const units = { d: 86400, h: 3600, m: 60, s: 1, "": 1 }, term = /(\d+(?:\.\d+)?) *(?:([dhms])[a-z]*)? */g;
  if (!text || text.replace(term, "")) return NaN;
  return [...text.matchAll(term)].reduce((sum, [, count, unit = ""]) => sum + count * units[unit], 0);
}

byId("time").addEventListener("input", () => byId("time").setCustomValidity(""));
byId("go").addEventListener("submit", (event) => {
  event.preventDefault();
  const time = parseTime(byId("time").value.trim().toLowerCase());
  if (time <= data.duration + 1) return move(time);
  byId("time").setCustomValidity(`Give a time from ${clockText(0)} to ${clockText(data.duration)}.`);
  byId("time").reportValidity();
});

/** The [start, span] that an address asks for: `#t=` names a moment to show, and `#from=` the view's left edge. */
function viewInAddress(hash) {
  const fields = new URLSearchParams(hash.slice(1)), number = (name) => parseFloat(fields.get(name));
  const span = allowedSpan(number("span") || paperSpan());
  const start = fields.has("t") ? number("t") - Math.min(data.leadIn, span / 3) : number("from");
  return Number.isFinite(start) ? [start, span] : undefined;
}

addEventListener("hashchange", () => move(...(viewInAddress(location.hash) ?? [view.start])));

// ---- Buttons and keys

const actions = {
  earlier: () => scrollTrace(-0.8),
  later: () => scrollTrace(0.8),
  "zoom-out": () => zoomTo(2 * view.span),
  "zoom-in": () => zoomTo(view.span / 2),
  reset: () => {
    view.gain = paperGain;
    zoomTo(paperSpan());
  },
  shorter: () => amplify(0.5),
  taller: () => amplify(2),
  print: () => print(),
};
for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
byId("leads")?.addEventListener("change", ({ target }) => {
  view.leads = target.selectedIndex ? [target.selectedIndex - 1] : [...data.leads.keys()];
  show(view.start);
});

const keys = {
  arrowleft: () => scrollTrace(-0.2),
  arrowright: () => scrollTrace(0.2),
  home: () => move(0),
  end: () => move(data.duration),
  "+": actions["zoom-in"],
  "=": actions["zoom-in"],
  "-": actions["zoom-out"],
  0: actions.reset,
  n: () => step("abnormal", 1),
  p: () => step("abnormal", -1),
};
document.addEventListener("keydown", (event) => {
  const action = keys[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  event.preventDefault();
  action();
});

// ---- The mouse and fingers

const shareOfTrace = (clientX) => (clientX - trace.getBoundingClientRect().left) / trace.clientWidth;

// A plain turn of the wheel is left to the page, since twelve leads are taller than the window.
trace.addEventListener("wheel", (event) => {
  const pixels = event.deltaMode ? 30 : 1;
  if (event.ctrlKey || event.metaKey) {
    zoomTo(view.span * 2 ** clamp((event.deltaY * pixels) / 250, -1, 1), shareOfTrace(event.clientX));
  } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    scrollTrace(((event.deltaX || event.deltaY) * pixels) / trace.clientWidth);
  } else return;
  event.preventDefault();
}, { passive: false });

const pointers = new Map();
let pressedAt, dragged;
trace.addEventListener("pointerdown", (event) => {
  pointers.set(event.pointerId, event);
  [pressedAt, dragged] = [event.clientX, pointers.size > 1];
  trace.setPointerCapture(event.pointerId);
});
trace.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
trace.addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId), other = [...pointers.values()].find((each) => each !== before);
  dragged ||= Math.abs(event.clientX - pressedAt) > DRAG_PIXELS;
  if (!before || !dragged) return;
  pointers.set(event.pointerId, event);
  if (!other) return scrollTrace((before.clientX - event.clientX) / trace.clientWidth);
  const apart = (finger) => Math.hypot(finger.clientX - other.clientX, finger.clientY - other.clientY) + 1;
  zoomTo((view.span * apart(before)) / apart(event), shareOfTrace(other.clientX));
});
trace.addEventListener("click", (event) => {
  if (!beats.length || dragged) return;
  const time = view.start + shareOfTrace(event.clientX) * view.span, after = firstFrom(beats, time);
  const nearest = after === beats.length || time - beats[after - 1] < beats[after] - time ? after - 1 : after;
  view.mark = Math.abs(beats[nearest] - time) <= Math.max(0.5, view.span / 100) ? beatMark(nearest) : undefined;
  show(view.start);
});

const goToRate = (event) => centreOn((event.offsetX - RATE_MARGIN) / (rateX(1) - rateX(0)));
rate.addEventListener("click", goToRate);
rate.addEventListener("pointermove", (event) => event.buttons && goToRate(event));

// ---- The first view: the one in the address, or else the longest episode of the gravest finding

let drawnWidth = trace.clientWidth, drawnPaperSpan = paperSpan();
new ResizeObserver(() => {
  if (trace.clientWidth === drawnWidth || !trace.clientWidth) return;
  const span = (view.span * paperSpan()) / drawnPaperSpan;
  [drawnWidth, drawnPaperSpan] = [trace.clientWidth, paperSpan()];
  drawRateChart();
  show(view.start, span);
}).observe(trace);
addEventListener("tracechange", () => show(view.start));

const gravest = () => findings[0] && select(seriesOf(findings[0].key), longestFirst(findings[0])[0]);
drawRateChart();
show(...(viewInAddress(location.hash) ?? gravest() ?? [0, paperSpan()]));
showTime();
