// Draw the heart rate of the whole recording, under lanes that mark its findings and abnormal beats.

const rate = byId("rate");
const RATE_MARGIN = 34, MARK_LANE = 6, HIGHEST_RATE = 300;
const rateX = (time) => RATE_MARGIN + (time / data.duration) * (rate.clientWidth - RATE_MARGIN);
let rateImage;

/** The mean rate in each stretch of `seconds`, as [time, rate]. A rate of NaN breaks the line. */
function rateCurve(seconds) {
  const curve = [];
  for (let i = 1; i < beats.length; ) {
    let sum = 0, count = 0;
    const first = i;
    do {
      if (intervals[i] > 0) {
        sum += intervals[i];
        count++;
      }
    } while (beats[++i] < beats[first] + seconds);
    const time = (beats[first] + beats[i - 1]) / 2;
    curve.push([time, (60 * count) / sum]);
    if (!(intervals[i] > 0) && beats[i] - beats[i - 1] > seconds) curve.push([time, NaN]);
  }
  return curve;
}

/** Each kind has its own lane, so that a common one hides no rare one. Returns the height that they take. */
function drawMarkLanes(pen, width) {
  const shown = data.classes.filter((entry) => entry.abnormal && entry.count);
  const count = findings.length + shown.length, lane = Math.min(MARK_LANE, (8 * MARK_LANE) / count);
  findings.forEach((kind, row) => fillEpisodes(pen, kind, rateX, 0, data.duration, row * lane, lane - 1));
  const perSecond = rateX(1) - rateX(0), ticked = data.classes.map(() => -1);
  for (let i = 0; i < beats.length; i++) {
    const left = Math.floor(RATE_MARGIN + beats[i] * perSecond), entry = classOf(i);
    if (!entry.abnormal || ticked[kinds[i]] === left) continue;
    ticked[kinds[i]] = left;
    pen.fillStyle = entry.colour;
    const top = lane * (findings.length + shown.indexOf(entry));
    pen.fillRect(left - 1, top, beats.length < width / 8 ? 5 : 2, lane - 1);
  }
  return count * lane;
}

function drawRateCurve(pen, width, top, bottom) {
  const curve = rateCurve((2 * data.duration) / width);
  const rates = curve.map((point) => Math.min(point[1], HIGHEST_RATE)).filter(Number.isFinite);
  pen.fillStyle = SOFT;
  if (!rates.length) {
    pen.textAlign = "center";
    return pen.fillText("Too few readable beats for a heart rate", width / 2, (top + bottom) / 2);
  }
  const lowest = Math.min(...rates), highest = Math.max(...rates);
  const step = [10, 20, 50, 100].find((size) => highest - lowest <= 4 * size);
  const low = step * Math.floor(lowest / step), high = step * Math.floor(highest / step + 1);
  const y = (value) => bottom - ((Math.min(value, high) - low) / (high - low)) * (bottom - top);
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
}

function drawRateChart() {
  const { pen, width, height } = prepare(rate), bottom = height - AXIS_ROW;
  fillEpisodes(pen, unreadable, rateX, 0, data.duration, 0, bottom);
  drawRateCurve(pen, width, drawMarkLanes(pen, width) + 10, bottom - 8);
  drawTimeAxis(pen, rateX, 0, data.duration, width, height);
  rateImage = rate.width ? pen.getImageData(0, 0, rate.width, rate.height) : undefined;
}

/** Frame the part of the recording that the trace shows. */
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
