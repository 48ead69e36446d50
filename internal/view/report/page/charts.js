// The timeline and the plot of context use. Both are canvases, which cost the same at any size of run.

const paints = new WeakMap();
const resizes = new ResizeObserver((entries) => entries.forEach(({ target }) => paints.get(target)()));
const repaint = () => document.querySelectorAll("canvas").forEach((c) => paints.get(c)());

// chart calls draw(pen, width, colour) whenever the canvas changes size or theme.
function chart(height, description, draw) {
  const canvas = el("canvas");
  canvas.style.height = `${height}px`;
  canvas.role = "img";
  canvas.ariaLabel = description;
  const colour = (name) => ((canvas.style.color = `var(--${name})`), getComputedStyle(canvas).color);
  paints.set(canvas, () => {
    if (!canvas.isConnected) return resizes.unobserve(canvas);
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    draw(pen, canvas.clientWidth, colour);
  });
  resizes.observe(canvas);
  return canvas;
}

const MAX_LANES = 48;

// packLanes gives each bar the first lane that is free. Past the last lane, bars share.
function packLanes() {
  const bars = [], busyUntil = [];
  for (let i = 0; i < run.spans.length; i += 5) {
    const [seq, start, end, activity, wrong] = run.spans.slice(i, i + 5);
    bars.push({ seq, start, end, tone: wrong ? "bad" : ["model", "tool", "plain"][activity], lane: 0 });
  }
  bars.sort((a, b) => a.seq - b.seq);
  let crowded = false;
  bars.forEach((bar, i) => {
    while (busyUntil[bar.lane] > bar.start) bar.lane++;
    if (bar.lane === MAX_LANES) (bar.lane = i % MAX_LANES), (crowded = true);
    busyUntil[bar.lane] = Math.max(busyUntil[bar.lane] ?? 0, bar.end);
  });
  return { bars, lanes: busyUntil.length, crowded };
}

function timeline() {
  const { bars, lanes, crowded } = packLanes();
  if (!bars.length) return [];
  const laneHeight = Math.max(3, Math.min(20, Math.floor(88 / lanes))), total = root.end || 1;
  const parallel = lanes > 1 ? `${crowded ? "more than" : "up to"} ${lanes} at once` : "one at a time";
  const canvas = chart(lanes * laneHeight, `Timeline of ${count(bars.length, "call")}, ${parallel}. The step tree holds the same.`, (pen, width, colour) => {
    for (const tone of ["plain", "model", "tool", "bad"]) { // failures go on top
      pen.fillStyle = colour(tone);
      const painted = new Float64Array(lanes).fill(-1);
      for (const bar of bars) {
        if (bar.tone !== tone) continue;
        const size = Math.max(tone === "bad" ? 4 : 1, ((bar.end - bar.start) / total) * width - 1);
        const x = Math.min((bar.start / total) * width, width - size);
        if (x + size < painted[bar.lane] + 0.5) continue;
        painted[bar.lane] = x + size;
        pen.fillRect(x, bar.lane * laneHeight, size, laneHeight - (laneHeight > 6 ? 2 : 1));
      }
    }
  });
  const nearest = (pointer) => {
    const lane = Math.min(lanes - 1, Math.max(0, Math.floor(pointer.offsetY / laneHeight)));
    const pixel = total / canvas.clientWidth, time = pointer.offsetX * pixel;
    const gap = (bar) => (bar.lane === lane ? Math.max(bar.start - time, time - bar.end, 0) - (bar.tone === "bad" ? 4 * pixel : 0) : Infinity);
    return bars.reduce((best, bar) => (gap(bar) < gap(best) ? bar : best));
  };
  canvas.onclick = (pointer) => showEvent(nearest(pointer).seq);
  canvas.onmousemove = (pointer) => {
    const bar = nearest(pointer), step = ownerOf(bar.seq);
    canvas.title = joined(`${step.id} ${step.name}`, duration(bar.end - bar.start));
  };
  return [
    el("div", "heading", el("h2", "", "Timeline ", el("span", "id", parallel)), key("model", "model"), key("tool", "tool"), key("plain", "other"), key("bad", "failed or refused")),
    canvas,
    el("div", "axis", [0, 1, 2, 3, 4].map((i) => el("span", "", duration((total * i) / 4)))),
  ];
}

const CONTEXT_SOURCES = [
  ["plain", "system and tools", (s) => s.system + s.tools],
  ["warn", "prompts", (s) => s.prompts + (s.summary ?? 0)],
  ["model", "replies", (s) => s.replies],
  ["tool", "tool results", (s) => s.results],
];

// contextPlot shows how full each of the agents' requests was, and with what.
function contextPlot(agents) {
  const requests = [];
  let cut = false;
  for (const seq of agents.flatMap((step) => step.seqs)) {
    const { type, data } = eventAt(seq);
    if (type === "context_cut") cut = true;
    if (type === "inference_request" && data.size) requests.push({ seq, size: data.size, cut }), (cut = false);
  }
  if (!requests.length) return null;
  const peak = requests.reduce((a, b) => (b.size.tokens > a.size.tokens ? b : a)).size;
  // The limit is drawn only if it is near enough to leave the bars readable.
  const top = (peak.tokenLimit <= 4 * peak.tokens ? Math.max(peak.tokenLimit, peak.tokens) : peak.tokens) || 1, height = 90;
  const about = `peak of about ${number(peak.tokens)} tokens, ${percent(peak.tokens, peak.tokenLimit)} of ${number(peak.tokenLimit)}`;
  const canvas = chart(height, `Context use over ${count(requests.length, "request")}: ${about}`, (pen, width, colour) => {
    const slot = width / requests.length, bar = Math.max(1, Math.min(slot * 0.8, 56)), scale = (height - 2) / top;
    const colours = CONTEXT_SOURCES.map(([tone]) => colour(tone)), red = colour("bad");
    requests.forEach(({ size, cut }, i) => {
      const bytes = CONTEXT_SOURCES.map(([, , of]) => of(size)), all = bytes.reduce((a, b) => a + b) || 1;
      let y = height;
      bytes.forEach((n, source) => {
        const rise = (n / all) * size.tokens * scale;
        pen.fillStyle = colours[source];
        pen.fillRect(i * slot + (slot - bar) / 2, (y -= rise), bar, rise);
      });
      pen.fillStyle = red;
      if (cut) pen.fillRect(i * slot - 1, 0, 2, height);
    });
    pen.strokeStyle = colour("quiet");
    pen.setLineDash([4, 4]);
    pen.strokeRect(-2, height - peak.tokenLimit * scale, width + 4, 2 * height);
  });
  canvas.onclick = (pointer) => showEvent(requests[Math.min(requests.length - 1, Math.floor((pointer.offsetX / canvas.clientWidth) * requests.length))].seq);
  return el("div", "plot",
    el("div", "heading", el("h2", "", "Context use ", el("span", "id", about)), CONTEXT_SOURCES.map(([tone, name]) => key(tone, name)), requests.some((r) => r.cut) && key("bad", "cut")),
    canvas,
    el("div", "axis", el("span", "", "request 1"), el("span", "", number(requests.length))));
}
