"use strict";
// Times are seconds from the start of the recording. viewer.py describes how the trace is packed.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

function decode(text, Type) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Type(bytes.buffer);
}

/** The position of the first of the sorted `values` that is at least `value`. */
function firstFrom(values, value) {
  let low = 0, high = values.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

const quantile = (values, share) => Float64Array.from(values).sort()[Math.floor(share * (values.length - 1))];
const toSeconds = (text) => Float64Array.from(decode(text, Uint32Array), (sample) => sample / data.fs);

// ---- The recording

const MISSING = 255;
const beats = toSeconds(data.samples);
const kinds = decode(data.kinds, Uint16Array);
const unreadableKind = data.classes.length - 1;
const spanEdges = toSeconds(data.unreadable);
const spanStarts = spanEdges.filter((_, i) => i % 2 === 0);
const spanStops = spanEdges.filter((_, i) => i % 2 === 1);
const ranges = decode(data.ranges, Float32Array);
const blockCount = ranges.length / 2;
const blockSeconds = data.block / data.pointsPerSecond;
const chunkTags = document.querySelectorAll(".chunk");
const chunks = [];
const isAbnormal = (beat) => data.classes[kinds[beat]].abnormal;

function pointValue(i) {
  const n = Math.floor(i / data.chunk), block = Math.floor(i / data.block);
  if (i < 0 || block >= blockCount) return NaN;
  chunks[n] ??= decode(chunkTags[n].textContent, Uint8Array);
  const code = chunks[n][i % data.chunk], low = ranges[2 * block];
  return code === MISSING ? NaN : low + ((ranges[2 * block + 1] - low) * code) / (MISSING - 1);
}

/** `measure(low, high)` for up to 2,000 blocks spread between two times. */
function blockSample(from, to, measure) {
  const last = Math.min(blockCount - 1, Math.floor(to / blockSeconds)), values = [];
  const first = Math.max(0, Math.floor(from / blockSeconds));
  for (let b = first; b <= last; b += Math.ceil((last - first + 1) / 2000)) {
    if (!Number.isNaN(ranges[2 * b])) values.push(measure(ranges[2 * b], ranges[2 * b + 1]));
  }
  return values;
}

/** The time since the beat before, or NaN if something unreadable lies between them. */
const intervals = beats.map((time, i) => {
  if (i === 0 || kinds[i] === unreadableKind || kinds[i - 1] === unreadableKind) return NaN;
  return spanStarts[firstFrom(spanStops, beats[i - 1])] < time ? NaN : time - beats[i - 1];
});

function clockText(seconds, decimals = 0) {
  const total = Number(seconds.toFixed(decimals)), hours = Math.floor(total / 3600);
  const minutes = String(Math.floor(total / 60) % 60);
  const rest = (total % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return data.duration >= 3600 ? `${hours}:${minutes.padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

// ---- Drawing

const trace = byId("trace"), rate = byId("rate");
const INK = "#1f2937", SOFT = "#59616e", SHADE = "rgba(107, 114, 128, 0.28)";
const TIME_STEPS = [0.04, 0.2, 1, 5, 10, 30, 60, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400, 604800];
const LETTER_ROW = 26, AXIS_ROW = 20, RATE_MARGIN = 34;
const millimetre = () => (trace.clientWidth < 600 ? 4 : 5);
const timeStep = (perSecond, pixels) => TIME_STEPS.find((step) => step * perSecond >= pixels) ?? Infinity;
// gain is in millimetres for each unit of the signal.
const view = { start: 0, span: 1, gain: 1, selected: -1 };

function prepare(canvas) {
  const width = canvas.clientWidth, height = canvas.clientHeight, ratio = window.devicePixelRatio;
  canvas.width = Math.round(width * ratio);
  canvas.height = Math.round(height * ratio);
  const pen = canvas.getContext("2d");
  pen.scale(ratio, ratio);
  pen.font = "12px system-ui, sans-serif";
  pen.lineJoin = "round";
  pen.textBaseline = "middle";
  return { pen, width, height };
}

function shadeUnreadable(pen, x, from, to, height) {
  pen.beginPath();
  for (let i = firstFrom(spanStops, from); spanStarts[i] <= to; i++) {
    const left = x(Math.max(from, spanStarts[i]));
    pen.rect(left, 0, Math.max(1, x(Math.min(to, spanStops[i])) - left), height);
  }
  pen.fillStyle = SHADE;
  pen.fill();
}

function drawTimeAxis(pen, x, from, to, width, height) {
  const step = timeStep(x(1) - x(0), 70);
  pen.fillStyle = SOFT;
  pen.textAlign = "left";
  for (let n = Math.ceil(from / step); n * step <= to; n++) {
    const left = Math.round(x(n * step)), text = clockText(n * step, step < 0.2 ? 2 : step < 1 ? 1 : 0);
    pen.fillRect(left, height - AXIS_ROW, 1, 6);
    if (left + 4 + pen.measureText(text).width < width) pen.fillText(text, left + 4, height - AXIS_ROW / 2);
  }
}

/** ECG paper. Returns the seconds that a large square spans. */
function drawPaper(pen, x, width, bottom) {
  const perSecond = width / view.span, large = Math.max(0.2, timeStep(perSecond, 12));
  pen.fillStyle = "#fffafa";
  pen.fillRect(0, 0, width, bottom);
  for (const [colour, share] of [["#fbe6e6", 0.2], ["#f1bcbc", 1]]) {
    const step = large * share;
    if (step * perSecond < 3) continue;
    pen.fillStyle = colour;
    for (let n = Math.ceil(view.start / step); x(n * step) < width; n++) {
      pen.fillRect(Math.round(x(n * step)), 0, 1, bottom);
    }
    for (let y = bottom; y >= 0; y -= 5 * share * millimetre()) pen.fillRect(0, y, width, 1);
  }
  return large;
}

/** The trace between two times: point by point, or one stroke a pixel when blocks are narrower than that. */
function strokeSignal(pen, x, y, from, to) {
  const perSecond = x(1) - x(0);
  pen.beginPath();
  if (blockSeconds * perSecond < 2) {
    for (let left = Math.floor(x(from)); left < x(to); left++) {
      let low = Infinity, high = -Infinity;
      const first = Math.max(0, Math.floor((view.start + left / perSecond) / blockSeconds));
      for (let b = first; b < blockCount && x(b * blockSeconds) < left + 1; b++) {
        if (ranges[2 * b] < low) low = ranges[2 * b];
        if (ranges[2 * b + 1] > high) high = ranges[2 * b + 1];
      }
      if (low <= high) pen.rect(left, y(high), 1, Math.max(1, y(low) - y(high)));
    }
    return pen.fill();
  }
  const index = (time) => (time - data.firstPointAt) * data.pointsPerSecond;
  const stride = Math.max(1, Math.floor(data.pointsPerSecond / perSecond));
  let drawing = false;
  for (let i = Math.floor(index(from) / stride) * stride; i <= index(to) + 1; i += stride) {
    let low = Infinity, high = -Infinity;
    for (let j = i; j < i + stride; j++) {
      const value = pointValue(j);
      if (value < low) low = value;
      if (value > high) high = value;
    }
    const left = x(data.firstPointAt + i / data.pointsPerSecond);
    if (low <= high) {
      const ends = pointValue(i) === high ? [high, low] : [low, high];
      if (!drawing) pen.moveTo(left, y(ends[0]));
      for (const value of ends) pen.lineTo(left, y(value));
    }
    drawing = low <= high;
  }
  pen.stroke();
}

function drawBeats(pen, x, y, width, bottom) {
  const first = firstFrom(beats, view.start - 0.5), stop = firstFrom(beats, view.start + view.span + 0.5);
  const roomy = width / view.span >= 22;
  pen.font = "bold 13px system-ui, sans-serif";
  pen.textAlign = "center";
  let taken = -Infinity;
  const ticked = data.classes.map(() => -Infinity);
  for (let i = first; i < stop; i++) {
    const { colour, letter, abnormal } = data.classes[kinds[i]], left = x(beats[i]);
    if ((colour === INK && !roomy) || left < ticked[kinds[i]] + 1) continue;
    ticked[kinds[i]] = left;
    pen.fillStyle = pen.strokeStyle = colour;
    if (colour !== INK && width / view.span >= 4) {
      const before = Math.min(0.2, 0.35 * (beats[i] - beats[i - 1]) || 1);
      const after = Math.min(0.42, 0.65 * (beats[i + 1] - beats[i]) || 1);
      pen.lineWidth = roomy ? 2.2 : 1.4;
      strokeSignal(pen, x, y, beats[i] - before, beats[i] + after);
    }
    if (!roomy) pen.fillRect(left - 0.5, LETTER_ROW - 3, 1.5, 7);
    const half = pen.measureText(letter).width / 2 + 4;
    if (!roomy && left - half < taken) continue;
    taken = left + half;
    if (abnormal) {
      pen.fillRect(left - half, 4, 2 * half, 18);
      pen.fillStyle = "#fff";
    }
    pen.fillText(letter, left, 14);
  }
}

function drawTrace() {
  const { pen, width, height } = prepare(trace);
  const from = view.start, to = from + view.span, bottom = height - AXIS_ROW;
  const x = (time) => ((time - from) / view.span) * width;
  const lows = blockSample(from, to, (low) => low), highs = blockSample(from, to, (_, high) => high);
  const centre = lows.length ? (quantile(lows, 0.15) + quantile(highs, 0.85)) / 2 : 0;
  const y = (value) => clamp((bottom + LETTER_ROW) / 2 - (value - centre) * view.gain * millimetre(), -9, height);
  const large = drawPaper(pen, x, width, bottom);
  if (view.selected >= 0) {
    const half = Math.max(4, (0.3 * width) / view.span);
    pen.fillStyle = "rgba(240, 228, 66, 0.25)";
    pen.fillRect(x(beats[view.selected]) - half, LETTER_ROW, 2 * half, bottom - LETTER_ROW);
  }
  pen.strokeStyle = pen.fillStyle = INK;
  pen.lineWidth = view.span > 60 ? 1 : 1.3;
  strokeSignal(pen, x, y, from, Math.min(to, data.duration));
  pen.save();
  drawBeats(pen, x, y, width, bottom);
  pen.restore();
  shadeUnreadable(pen, x, from, to, bottom);
  pen.clearRect(0, bottom + 1, width, AXIS_ROW);
  drawTimeAxis(pen, x, from, to, width, height);

  const wide = large < 60 ? `${large} s` : large < 3600 ? `${large / 60} min` : `${large / 3600} h`;
  const tall = data.inMillivolts ? `${Number((5 / view.gain).toPrecision(3))} mV high` : "height in unknown units";
  byId("scale").textContent = `Large square: ${wide} wide, ${tall}`;
  byId("position").textContent =
    `${clockText(from, 1)} to ${clockText(Math.min(to, data.duration), 1)} of ${clockText(data.duration)}`;
  Object.assign(trace.dataset, { start: from, span: view.span });
}

/** The mean rate in each stretch of `seconds`, as [time, rate]. A rate of NaN breaks the line. */
function rateCurve(seconds) {
  const curve = [];
  for (let i = 1; i < beats.length; ) {
    let sum = 0, count = 0;
    const first = i;
    do {
      if (intervals[i] > 0) [sum, count] = [sum + intervals[i], count + 1];
    } while (beats[++i] < beats[first] + seconds);
    const time = (beats[first] + beats[i - 1]) / 2;
    curve.push([time, (60 * count) / sum]);
    if (!(intervals[i] > 0) && beats[i] - beats[i - 1] > seconds) curve.push([time, NaN]);
  }
  return curve;
}

const rateX = (time) => RATE_MARGIN + (time / (data.duration || 1)) * (rate.clientWidth - RATE_MARGIN);
let rateImage;

function drawRateChart() {
  const { pen, width, height } = prepare(rate);
  const bottom = height - AXIS_ROW, curve = rateCurve((2 * data.duration) / width);
  const rates = curve.map((point) => point[1]).filter(Number.isFinite);
  shadeUnreadable(pen, rateX, 0, data.duration, bottom);
  pen.fillStyle = SOFT;
  if (rates.length) {
    const lowest = Math.min(...rates), highest = Math.min(300, Math.max(...rates));
    const step = [10, 20, 50, 100].find((size) => highest - lowest <= 4 * size);
    const low = step * Math.floor(Math.min(lowest, highest) / step), high = step * Math.floor(highest / step + 1);
    const y = (value) => bottom - 8 - ((Math.min(value, high) - low) / (high - low)) * (bottom - 26);
    pen.textAlign = "right";
    for (let value = low; value <= high; value += step) {
      pen.fillStyle = SOFT;
      pen.fillText(value, RATE_MARGIN - 6, y(value));
      pen.fillStyle = "#e5e7eb";
      pen.fillRect(RATE_MARGIN, Math.round(y(value)), width, 1);
    }
    pen.beginPath();
    curve.forEach(([time, value], i) => {
      if (!Number.isFinite(value)) return;
      if (!Number.isFinite(curve[i - 1]?.[1])) pen.moveTo(rateX(time) - 1, y(value));
      pen.lineTo(rateX(time), y(value));
    });
    pen.strokeStyle = INK;
    pen.lineWidth = 1.4;
    pen.stroke();
  } else {
    pen.textAlign = "center";
    pen.fillText("Too few readable beats for a heart rate", width / 2, bottom / 2);
  }
  // Each abnormal class has its own lane of ticks, so that a common one hides no rare one.
  const shown = data.classes.filter((entry) => entry.abnormal && entry.count), lane = 12 / shown.length;
  const ticked = data.classes.map(() => -1);
  beats.forEach((time, i) => {
    const left = Math.floor(rateX(time)), entry = data.classes[kinds[i]];
    if (!entry.abnormal || ticked[kinds[i]] === left) return;
    ticked[kinds[i]] = left;
    pen.fillStyle = entry.colour;
    pen.fillRect(left - 1, 1 + lane * shown.indexOf(entry), beats.length < width / 8 ? 5 : 2, lane);
  });
  drawTimeAxis(pen, rateX, 0, data.duration, width, height);
  rateImage = rate.width ? pen.getImageData(0, 0, rate.width, rate.height) : undefined;
}

function drawRateWindow() {
  if (!rateImage) return;
  const pen = rate.getContext("2d"), left = rateX(view.start);
  const box = [left, 0.5, Math.max(2, rateX(view.start + view.span) - left), rate.clientHeight - AXIS_ROW];
  pen.putImageData(rateImage, 0, 0);
  pen.fillStyle = "rgba(0, 114, 178, 0.1)";
  pen.strokeStyle = "#0072b2";
  pen.lineWidth = 1;
  pen.fillRect(...box);
  pen.strokeRect(...box);
}

// ---- Moving about

const paperSpan = () => (trace.clientWidth || 1000) / (25 * millimetre());
const allowedSpan = (span) => clamp(span, 0.5, Math.max(data.duration, paperSpan()));

function show(start, span = view.span) {
  view.span = allowedSpan(span);
  view.start = clamp(start, 0, Math.max(0, data.duration - view.span));
  drawTrace();
  drawRateWindow();
}

const scroll = (screens) => show(view.start + screens * view.span);
const centreOn = (time, span = view.span) => show(time - span / 2, span);

function zoom(factor, anchor = 0.5) {
  const span = allowedSpan(view.span * factor);
  show(view.start + anchor * (view.span - span), span);
}

function amplify(factor) {
  view.gain *= factor;
  show(view.start);
}

/** 25 mm a second, and 10 mm a mV unless the beats would then be tiny or off the paper. */
function reset(time) {
  const heights = blockSample(0, data.duration, (low, high) => high - low).filter((height) => height > 0);
  const fitting = 22 / (heights.length ? quantile(heights, 0.9) : 2);
  const usual = data.inMillivolts && fitting > 6 && fitting < 25;
  view.gain = usual ? 10 : 10 * 2 ** Math.round(Math.log2(fitting / 10));
  centreOn(time, paperSpan());
}

function select(beat) {
  view.selected = beat;
  const gap = intervals[beat] > 0 ? `, ${Math.round(1000 * intervals[beat])} ms after the beat before` : "";
  byId("status").textContent = `${data.classes[kinds[beat]].name} at ${clockText(beats[beat], 2)}${gap}`;
}

/** Go to the nearest wanted beat: from the selected one if that is in view, else from the view's edge. */
function jump(direction, wanted, what) {
  const from = view.start, to = from + view.span, current = beats[view.selected];
  let i = direction > 0 ? firstFrom(beats, from) : firstFrom(beats, to) - 1;
  if (current >= from && current <= to) i = view.selected + direction;
  while (i >= 0 && i < beats.length && !wanted(i)) i += direction;
  if (i < 0 || i >= beats.length) {
    byId("status").textContent = `No ${direction > 0 ? "later" : "earlier"} ${what} beat`;
    return;
  }
  select(i);
  centreOn(beats[i], view.span > 4 * paperSpan() ? paperSpan() : view.span);
}

const actions = {
  previous: () => jump(-1, isAbnormal, "abnormal"),
  next: () => jump(1, isAbnormal, "abnormal"),
  earlier: () => scroll(-0.8),
  later: () => scroll(0.8),
  "zoom-out": () => zoom(2),
  "zoom-in": () => zoom(0.5),
  reset: () => reset(view.start + view.span / 2),
  shorter: () => amplify(0.5),
  taller: () => amplify(2),
};
for (const [id, action] of Object.entries(actions)) byId(id)?.addEventListener("click", action);
if (byId("next") && !data.classes.some((entry) => entry.abnormal && entry.count)) {
  byId("next").disabled = byId("previous").disabled = true;
  byId("status").textContent = "No beat is labelled abnormal";
}
document.querySelectorAll("#legend button").forEach((button, kind) => {
  button.addEventListener("click", () => jump(1, (i) => kinds[i] === kind, data.classes[kind].name));
});

const keys = {
  arrowleft: () => scroll(-0.2),
  arrowright: () => scroll(0.2),
  home: () => show(0),
  end: () => show(data.duration),
  "+": actions["zoom-in"],
  "=": actions["zoom-in"],
  "-": actions["zoom-out"],
  0: actions.reset,
  n: () => byId("next")?.click(),
  p: () => byId("previous")?.click(),
};
document.addEventListener("keydown", (event) => {
  const action = keys[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

trace.addEventListener("wheel", (event) => {
  event.preventDefault();
  const pixels = event.deltaMode ? 30 : 1;
  if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    scroll(((event.deltaX || event.deltaY) * pixels) / trace.clientWidth);
  } else {
    zoom(2 ** clamp((event.deltaY * pixels) / 250, -1, 1), event.offsetX / trace.clientWidth);
  }
}, { passive: false });

let grip;
trace.addEventListener("pointerdown", (event) => {
  grip = { x: event.clientX, start: view.start };
  trace.setPointerCapture(event.pointerId);
});
trace.addEventListener("pointermove", (event) => {
  if (trace.hasPointerCapture(event.pointerId)) {
    show(grip.start - ((event.clientX - grip.x) / trace.clientWidth) * view.span);
  }
});
trace.addEventListener("click", (event) => {
  if (!beats.length || Math.abs(event.clientX - grip.x) > 4) return;
  const time = view.start + (event.offsetX / trace.clientWidth) * view.span, after = firstFrom(beats, time);
  const nearest = after === beats.length || time - beats[after - 1] < beats[after] - time ? after - 1 : after;
  if (Math.abs(beats[nearest] - time) > Math.max(0.5, view.span / 100)) return;
  select(nearest);
  show(view.start);
});

const goToRate = (event) =>
  centreOn(((event.offsetX - RATE_MARGIN) / (rate.clientWidth - RATE_MARGIN)) * data.duration);
rate.addEventListener("pointerdown", (event) => {
  rate.setPointerCapture(event.pointerId);
  goToRate(event);
});
rate.addEventListener("pointermove", (event) => rate.hasPointerCapture(event.pointerId) && goToRate(event));

let drawnWidth = trace.clientWidth;
new ResizeObserver(() => {
  if (trace.clientWidth === drawnWidth || !trace.clientWidth) return;
  const span = drawnWidth ? (view.span * trace.clientWidth) / drawnWidth : paperSpan();
  drawnWidth = trace.clientWidth;
  drawRateChart();
  show(view.start, span);
}).observe(trace);

drawRateChart();
reset(0);
