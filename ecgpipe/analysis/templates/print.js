// Lay the trace out for the printer: a strip for each lead and each 10 s. Every length here is in millimetres.

const PULSE_MM = 10, STRIP_MM = PULSE_MM + ROW_S * MM_PER_S, TEXT_ROW_MM = 4;
const MOST_STRIPS = 120, EPISODES_PRINTED = 3;

function draw(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const line = (svg, name, d, stroke, width) =>
  draw(svg, "path", { class: name, d, stroke, "stroke-width": width, fill: "none", "stroke-linejoin": "round" });

function drawGrid(svg, top, height) {
  for (const [step, colour, width] of [[1, "#f6d0d0", 0.08], [5, "#e89c9c", 0.16]]) {
    let path = "";
    for (let x = 0; x <= STRIP_MM; x += step) path += `M${x} ${top}v${height}`;
    for (let y = 0; y <= height; y += step) path += `M0 ${top + y}h${STRIP_MM}`;
    line(svg, "grid", path, colour, width);
  }
}

/** Above a row's first strip go a bar for each finding, the time, and the beats' letters. */
function drawRowHeading(svg, x, from, to, shown) {
  shown.forEach((kind, row) => {
    for (const [start, stop] of episodesWithin(kind, from, to)) {
      const y = row * TEXT_ROW_MM + 1, width = x(stop) - x(start);
      const bar = draw(svg, "svg", { x: x(start), y, width, height: TEXT_ROW_MM - 0.4 });
      draw(bar, "rect", { width, height: TEXT_ROW_MM, fill: kind.colour });
      draw(bar, "text", { x: 1, y: 2.8, fill: "#fff" }, kind.name);
    }
  });
  const y = (shown.length + 1) * TEXT_ROW_MM;
  draw(svg, "text", { x: 0, y, fill: SOFT, "font-size": 2.3 }, clockText(from));
  for (let beat = firstFrom(beats, from); beats[beat] < to; beat++) {
    const { letter, colour } = classOf(beat);
    draw(svg, "text", { x: x(beats[beat]), y, fill: colour, "text-anchor": "middle", "font-weight": 700 }, letter);
  }
}

function printStrip(lead, from, isFirst) {
  const to = Math.min(from + ROW_S, data.duration), x = (time) => PULSE_MM + (time - from) * MM_PER_S;
  const shown = stretches.filter((kind) => !episodesWithin(kind, from, to).next().done);
  const top = isFirst ? (shown.length + 1) * TEXT_ROW_MM + 1 : 0;
  const [low, high] = extent(blocksBetween(lead, from, to));
  const height = laneMm((high - low) * paperGain, view.leads.length > 3 ? 15 : 25);
  const centre = centreOf(lead, from, to, height / paperGain), bottom = top + height;
  const size = { width: `${STRIP_MM}mm`, height: `${bottom}mm`, viewBox: `0 0 ${STRIP_MM} ${bottom}` };
  const svg = draw(byId("sheets"), "svg", { ...size, "font-size": 2.8 });
  drawGrid(svg, top, height);
  if (isFirst) drawRowHeading(svg, x, from, to, shown);
  // The calibration pulse is 1 mV high and 0.2 s wide.
  const pulse = Math.min(paperGain, height);
  if (data.inMillivolts && pulse === paperGain) line(svg, "pulse", `M3 ${bottom - 1}h1v-${pulse}h5v${pulse}h1`, "#000", 0.25);
  let path = "", command = "M";
  eachPoint(lead, from, to, (time, value) => {
    const y = clamp(top + height / 2 - (value - centre) * paperGain, top, bottom);
    if (Number.isFinite(y)) path += `${command}${x(time).toFixed(2)} ${y.toFixed(2)}`;
    command = Number.isFinite(y) ? "L" : "M";
  });
  line(svg, "signal", path, "#000", 0.22);
  draw(svg, "text", { x: 0.5, y: top + 3, "font-weight": 700 }, data.leads[lead]);
}

/** [heading, from, to] of what is printed: everything, or of a long recording the view and the longest episodes. */
function excerpts() {
  const strips = Math.ceil(data.duration / ROW_S) * view.leads.length;
  if (strips <= MOST_STRIPS || data.duration <= data.excerpt) return [["The whole recording", 0, data.duration]];
  const start = Math.floor(view.start);
  const episodes = findings.flatMap((kind) =>
    longestFirst(kind).slice(0, EPISODES_PRINTED).map((i) => {
      const from = Math.max(0, Math.ceil(kind.starts[i] - data.leadIn));
      return [`Excerpt: ${kind.name}, from ${clockText(kind.starts[i])}`, from, from + ROW_S];
    }),
  );
  return [...episodes, [`Excerpt: ${data.excerpt} s from the view on screen`, start, start + data.excerpt]];
}

addEventListener("beforeprint", () => {
  const gain = data.inMillivolts ? `${Number(paperGain.toPrecision(3))} mm/mV` : "height in unknown units";
  const scale = `${MM_PER_S} mm/s, ${gain}. A large square measures 5 mm when printed at 100%.`;
  byId("sheets").replaceChildren();
  for (const [heading, from, to] of excerpts()) {
    byId("sheets").appendChild(document.createElement("h2")).textContent = `${heading}. ${scale}`;
    for (let start = from; start < Math.min(to, data.duration); start += ROW_S) {
      view.leads.forEach((lead, row) => printStrip(lead, start, row === 0));
    }
  }
});
