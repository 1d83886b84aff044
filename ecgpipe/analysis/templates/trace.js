// Draw the leads on ECG paper, on the screen.

const trace = byId("trace");
const INK = "#1f2937", SOFT = "#59616e", SHADE = "rgba(107, 114, 128, 0.28)";
const FINE_LINE = "#fbe6e6", BOLD_LINE = "#f1bcbc";
const TIME_STEPS = [0.04, 0.2, 1, 5, 10, 30, 60, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400, 604800];
// Heights in pixels. Each kind of finding has a row above the beats' letters.
const FINDING_ROW = 17, LETTER_ROW = 24, AXIS_ROW = 20;
const lettersTop = FINDING_ROW * findings.length, paperTop = lettersTop + LETTER_ROW;
const millimetre = () => (trace.clientWidth < 600 ? 3 : trace.clientWidth < 1400 ? 4 : 5);
const timeStep = (perSecond, pixels) => TIME_STEPS.find((step) => step * perSecond >= pixels) ?? Infinity;
/** `gain` is in mm for each unit of the signal. `mark` is the selected beat or episode, as {start, stop, beat}. */
const view = { start: 0, span: 1, gain: paperGain, leads: [...data.leads.keys()], mark: undefined };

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

/** The shortest finding stays visible. Unreadable stretches are not widened so, or a few would grey out a day. */
function fillEpisodes(pen, kind, x, from, to, top, height) {
  const [colour, leastPixels] = kind === unreadable ? [SHADE, 0.4] : [kind.colour, 2];
  pen.beginPath();
  for (const [start, stop] of episodesWithin(kind, from, to)) {
    pen.rect(x(start), top, Math.max(leastPixels, x(stop) - x(start)), height);
  }
  pen.fillStyle = colour;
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

/** Returns the seconds that a large square spans. */
function drawPaper(pen, x, width, bottom) {
  const perSecond = width / view.span, large = Math.max(0.2, timeStep(perSecond, 12));
  pen.fillStyle = "#fffafa";
  pen.fillRect(0, paperTop, width, bottom - paperTop);
  for (const [colour, share] of [[FINE_LINE, 0.2], [BOLD_LINE, 1]]) {
    const step = large * share;
    if (step * perSecond < 2.9) continue;
    pen.fillStyle = colour;
    for (let n = Math.ceil(view.start / step); x(n * step) < width; n++) {
      pen.fillRect(Math.round(x(n * step)), paperTop, 1, bottom - paperTop);
    }
    for (let y = paperTop; y <= bottom; y += 5 * share * millimetre()) pen.fillRect(0, y, width, 1);
  }
  return large;
}

/** A lead between two times: point by point, or block by block once a block is about a pixel wide. */
function strokeSignal(pen, lead, x, y, from, to) {
  const blockWidth = x(blockSeconds) - x(0);
  pen.beginPath();
  if (blockWidth < 2) {
    for (let b = Math.floor(from / blockSeconds); b * blockSeconds < to; b++) {
      const block = blockAt(lead, b);
      if (!block) continue;
      pen.rect(x(b * blockSeconds), y(block.high), Math.max(1, blockWidth), y(block.low) - y(block.high) + 1);
    }
    return pen.fill();
  }
  // Points that share half a pixel are drawn as their two extremes, in the order in which they came.
  let column, low, high, rising, drawing = false;
  const flush = () => {
    if (low <= high) {
      const ends = rising ? [low, high] : [high, low];
      if (!drawing) pen.moveTo(column / 2, y(ends[0]));
      for (const value of ends) pen.lineTo(column / 2, y(value));
    }
    drawing = low <= high;
  };
  eachPoint(lead, from, to, (time, value) => {
    if (Math.round(2 * x(time)) !== column) {
      flush();
      [column, low, high] = [Math.round(2 * x(time)), Infinity, -Infinity];
    }
    if (value < low) [low, rising] = [value, false];
    if (value > high) [high, rising] = [value, true];
  });
  flush();
  pen.stroke();
}

function beatsInView() {
  const first = firstFrom(beats, view.start - 0.5), stop = firstFrom(beats, view.start + view.span + 0.5);
  return Array.from({ length: stop - first }, (_, i) => first + i);
}

function drawLead(pen, x, { lead, top, height }) {
  const from = view.start, to = Math.min(from + view.span, data.duration), perUnit = view.gain * millimetre();
  const centre = centreOf(lead, from, to, height / perUnit), perSecond = x(1) - x(0);
  const y = (value) => clamp(top + height / 2 - (value - centre) * perUnit, -1e4, 1e5);
  pen.strokeStyle = pen.fillStyle = INK;
  pen.lineWidth = perSecond < 20 ? 1 : 1.3;
  strokeSignal(pen, lead, x, y, from, to);
  for (const beat of perSecond < 4 ? [] : beatsInView().filter((beat) => classOf(beat).abnormal)) {
    const before = Math.min(0.2, 0.35 * (beats[beat] - beats[beat - 1]) || 1);
    const after = Math.min(0.42, 0.65 * (beats[beat + 1] - beats[beat]) || 1);
    pen.fillStyle = pen.strokeStyle = classOf(beat).colour;
    pen.lineWidth = perSecond < 20 ? 1.4 : 2.2;
    strokeSignal(pen, lead, x, y, beats[beat] - before, beats[beat] + after);
  }
  pen.fillStyle = "rgba(255, 255, 255, 0.85)";
  pen.fillRect(0, top + 1, pen.measureText(data.leads[lead]).width + 10, 18);
  pen.fillStyle = INK;
  pen.fillText(data.leads[lead], 5, top + 11);
}

/** A letter for each beat. When they would crowd, only those of other classes than the normal one. */
function drawLetters(pen, x) {
  const roomy = x(1) - x(0) >= 22;
  let taken = -Infinity;
  pen.textAlign = "center";
  for (const beat of beatsInView()) {
    const { colour, letter, abnormal } = classOf(beat), left = x(beats[beat]);
    if (colour === INK && !roomy) continue;
    pen.fillStyle = colour;
    if (!roomy) pen.fillRect(left - 0.5, paperTop - 3, 1.5, 7);
    const half = pen.measureText(letter).width / 2 + 4;
    if (!roomy && left - half < taken) continue;
    taken = left + half;
    if (abnormal) {
      pen.fillRect(left - half, lettersTop + 3, 2 * half, 18);
      pen.fillStyle = "#fff";
    }
    pen.fillText(letter, left, lettersTop + 13);
  }
  pen.textAlign = "left";
}

function drawFindings(pen, x, from, to) {
  findings.forEach((kind, row) => {
    fillEpisodes(pen, kind, x, from, to, row * FINDING_ROW, FINDING_ROW - 1);
    pen.fillStyle = "#fff";
    for (const [start, stop] of episodesWithin(kind, from, to)) {
      if (x(stop) - x(start) < pen.measureText(kind.name).width + 10) continue;
      pen.fillText(kind.name, x(start) + 5, (row + 0.5) * FINDING_ROW);
    }
  });
}

function drawTrace() {
  let bottom = paperTop;
  const lanes = view.leads.map((lead) => {
    const least = view.leads.length === 1 ? 50 : view.leads.length < 4 ? 25 : 15;
    const lane = { lead, top: bottom, height: laneMm(leadHeights[lead] * view.gain, least) * millimetre() };
    bottom += lane.height;
    return lane;
  });
  trace.style.height = `${bottom + AXIS_ROW}px`;
  const { pen, width, height } = prepare(trace);
  const from = view.start, to = from + view.span, x = (time) => ((time - from) / view.span) * width;
  const large = drawPaper(pen, x, width, bottom);
  if (view.mark?.beat >= 0) {
    const half = Math.max(4, x(0.3) - x(0));
    pen.fillStyle = "rgba(240, 228, 66, 0.25)";
    pen.fillRect(x(view.mark.start) - half, lettersTop, 2 * half, bottom - lettersTop);
  }
  pen.save();
  pen.font = "bold 13px system-ui, sans-serif";
  for (const lane of lanes) drawLead(pen, x, lane);
  drawLetters(pen, x);
  pen.restore();
  drawFindings(pen, x, from, to);
  fillEpisodes(pen, unreadable, x, from, to, paperTop, bottom - paperTop);
  pen.clearRect(0, bottom + 1, width, AXIS_ROW);
  drawTimeAxis(pen, x, from, to, width, height);

  const wide = large < 60 ? `${large} s` : `${large / 60} min`;
  const tall = data.inMillivolts ? `${Number((5 / view.gain).toPrecision(3))} mV high` : "in unknown units";
  byId("scale").textContent = `Large square: ${wide} wide, ${tall}`;
  byId("position").textContent =
    `${clockText(from, 1)} to ${clockText(Math.min(to, data.duration), 1)} of ${clockText(data.duration)}`;
  Object.assign(trace.dataset, { start: from, span: view.span });
}
