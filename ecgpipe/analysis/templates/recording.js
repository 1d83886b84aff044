// The recording, unpacked. Times are seconds from its start. page_trace.py describes how the trace is packed.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const quantile = (values, share) => Float64Array.from(values).sort()[Math.round(share * (values.length - 1))];

function decode(text) {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes.buffer;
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

function clockText(seconds, decimals = 0) {
  const total = Number(seconds.toFixed(decimals)), hours = Math.floor(total / 3600);
  const minutes = String(Math.floor(total / 60) % 60);
  const rest = (total % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return data.duration >= 3600 ? `${hours}:${minutes.padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

// ---- Beats, findings and unreadable stretches

const beats = new Float64Array(new Uint32Array(decode(byId("samples").textContent))).map((n) => n / data.fs);
const kinds = new Uint16Array(decode(byId("kinds").textContent));
const percents = new Uint8Array(decode(byId("percents").textContent));
const unreadableKind = data.classes.length - 1;
const classOf = (beat) => data.classes[kinds[beat]];

const stretches = data.stretches.map((kind) => ({
  ...kind,
  starts: kind.episodes.map(([start]) => start),
  stops: kind.episodes.map(([, stop]) => stop),
}));
const findings = stretches.slice(0, -1), unreadable = stretches.at(-1);

/** The [start, stop] of each episode of a kind, cut to the time between `from` and `to`. */
function* episodesWithin(kind, from, to) {
  for (let i = firstFrom(kind.stops, from); kind.starts[i] < to; i++) {
    if (kind.stops[i] > from) yield [Math.max(from, kind.starts[i]), Math.min(to, kind.stops[i])];
  }
}

function longestFirst(kind) {
  const length = (i) => kind.stops[i] - kind.starts[i];
  return [...kind.starts.keys()].sort((a, b) => length(b) - length(a));
}

/** The time since the beat before, or NaN if something unreadable lies between them. */
const intervals = beats.map((time, i) => {
  if (i === 0 || kinds[i] === unreadableKind || kinds[i - 1] === unreadableKind) return NaN;
  return unreadable.starts[firstFrom(unreadable.stops, beats[i - 1])] < time ? NaN : time - beats[i - 1];
});

// ---- The signal

const blockSeconds = data.blockPoints / data.pointsPerSecond, chunkSeconds = blockSeconds * data.chunkBlocks;
const chunks = [], requested = new Set(), lostChunks = new Set();
const redraw = () => dispatchEvent(new Event("tracechange"));

function unpack(text) {
  const buffer = decode(text), rangeBytes = 2 * Float32Array.BYTES_PER_ELEMENT;
  const blocks = buffer.byteLength / (rangeBytes + data.blockPoints);
  return {
    blocksPerLead: blocks / data.leads.length,
    ranges: new Float32Array(buffer, 0, 2 * blocks),
    codes: new Uint8Array(buffer, rangeBytes * blocks),
  };
}

/** Each script in the folder beside the page calls this. */
function receiveChunk(number, text) {
  chunks[number] = unpack(text);
  redraw();
}

/** A chunk of the trace. One that lies in the folder beside the page is undefined until it has been read. */
function chunkAt(number) {
  if (number >= 0 && number < data.chunkCount && !requested.has(number)) {
    requested.add(number);
    const inside = byId(`chunk-${number}`);
    if (inside) return (chunks[number] = unpack(inside.textContent));
    const script = document.createElement("script");
    script.src = `${encodeURIComponent(data.folder)}/trace-${number}.js`;
    script.onerror = () => {
      lostChunks.add(number);
      redraw();
    };
    document.head.append(script);
  }
  return chunks[number];
}

/** A block's lowest and highest value and its points' codes, or undefined if it holds no signal. */
function blockAt(lead, block) {
  const chunk = chunkAt(Math.floor(block / data.chunkBlocks)), within = block % data.chunkBlocks;
  if (!chunk || within >= chunk.blocksPerLead) return undefined;
  const i = lead * chunk.blocksPerLead + within, low = chunk.ranges[2 * i], high = chunk.ranges[2 * i + 1];
  return low <= high ? { low, high, codes: chunk.codes, first: i * data.blockPoints } : undefined;
}

function blocksBetween(lead, from, to) {
  const blocks = [];
  for (let b = Math.floor(from / blockSeconds); b * blockSeconds < to; b++) blocks.push(blockAt(lead, b));
  return blocks.filter(Boolean);
}

/** Call `visit(time, value)` for each point between two times. A missing value is NaN. */
function eachPoint(lead, from, to, visit) {
  const index = (time) => (time - data.firstPointAt) * data.pointsPerSecond;
  const first = Math.max(0, Math.floor(index(from))), last = Math.ceil(index(to));
  let block;
  for (let i = first; i <= last; i++) {
    if (i === first || i % data.blockPoints === 0) block = blockAt(lead, Math.floor(i / data.blockPoints));
    const code = block ? block.codes[block.first + (i % data.blockPoints)] : data.missing;
    const value = code === data.missing ? NaN : block.low + ((block.high - block.low) * code) / (data.missing - 1);
    visit(data.firstPointAt + i / data.pointsPerSecond, value);
  }
}

/** The lowest and highest value of some blocks. With a `share` over 0, that share of outliers is ignored. */
function extent(blocks, share = 0) {
  if (!blocks.length) return [0, 0];
  return [quantile(blocks.map((b) => b.low), share), quantile(blocks.map((b) => b.high), 1 - share)];
}

/** The value to draw in the middle of a lane of `room` units: all of the signal fits, or else most of it. */
function centreOf(lead, from, to, room) {
  const blocks = blocksBetween(lead, from, to), whole = extent(blocks);
  const [low, high] = whole[1] - whole[0] <= room ? whole : extent(blocks, 0.25);
  return (low + high) / 2;
}

// ---- The scale of the paper

const MM_PER_S = 25, MM_PER_MV = 10, ROW_S = 10, TALLEST_LANE_MM = 80;

/** The height of a lead's signal in windows of `seconds`, sampled from the chunks within the page. */
function heights(lead, seconds) {
  const inside = [...document.querySelectorAll("[id^=chunk-]")].map((tag) => Number(tag.id.split("-")[1]));
  const every = Math.ceil(inside.length / 8), found = [];
  for (const number of inside.filter((_, i) => i % every === 0)) {
    const stop = (number + 1) * chunkSeconds - blockSeconds / 2;
    for (let from = number * chunkSeconds + blockSeconds / 2; from < Math.min(stop, data.duration); from += ROW_S / 2) {
      const [low, high] = extent(blocksBetween(lead, from, Math.min(stop, from + seconds)));
      if (high > low) found.push(high - low);
    }
  }
  return found.length ? found : [0];
}

/** Millimetres for each unit of the signal: the standard 10 mm/mV, unless beats would be invisible or off the paper. */
const paperGain = (() => {
  const beatHeight = Math.max(...data.leads.map((_, lead) => quantile(heights(lead, 1.5), 0.5))) || 1;
  const standardMm = beatHeight * MM_PER_MV;
  if (data.inMillivolts && standardMm > 0.5 && standardMm < TALLEST_LANE_MM) return MM_PER_MV;
  return MM_PER_MV * 2 ** Math.round(Math.log2(25 / standardMm));
})();

/** The height that holds nearly every screenful of each lead, with its drift. */
const leadHeights = data.leads.map((_, lead) => quantile(heights(lead, 1.5 * ROW_S), 0.98));

/** A lane's height in mm, in whole large squares. */
const laneMm = (signalMm, least) => clamp(5 * Math.ceil((signalMm + 2) / 5), least, TALLEST_LANE_MM);
