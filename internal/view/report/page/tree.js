// The step tree. Only the rows in view exist as elements.

const ROW_HEIGHT = 30;
const SIGNS = { done: "✓", failed: "✕", running: "…", unfinished: "…", superseded: "–" };

const tree = {
  rows: [],
  selected: root,
  open: new Uint8Array(steps.length),
  // While there is a filter: which steps to list, the event at which each matched, and the text to mark.
  listed: null,
  hits: null,
  pattern: null,
};

const hasChildren = (step) => step.after > step.index + 1;
const isFailed = (step) => step.status === "failed";

function openPathTo(step) {
  for (let s = step.parent; s; s = s.parent) tree.open[s.index] = 1;
}

function listRows() {
  tree.rows = [];
  for (let i = 0; i < steps.length; ) {
    const listed = !tree.listed || tree.listed[i];
    if (listed) tree.rows.push(steps[i]);
    i = listed && tree.open[i] ? i + 1 : steps[i].after;
  }
  byId("rows").style.height = `${tree.rows.length * ROW_HEIGHT}px`;
  drawRows();
}

// gist is how a step ended, in a line.
function gist(step) {
  if (!step.outcome) return "";
  const { data } = eventAt(step.outcome);
  const text = data.error?.replace?.(/^step \S+ \(.*?\) failed: /, "") ?? (typeof data.output === "string" ? data.output : JSON.stringify(data.output));
  return text === "null" || text === "{}" ? "" : clip(text ?? "", 160);
}

function rowView(step, position) {
  const bar = el("i", isFailed(step) ? "bad" : { infer: "model", agent: "model", tool: "tool" }[step.kind] ?? "plain");
  bar.style.left = `min(${(100 * step.start) / (root.end || 1)}%, 100% - 2px)`;
  bar.style.width = `${(100 * (step.end - step.start)) / (root.end || 1)}%`;
  const twist = el("span", "twist"), sign = el("span", "sign", SIGNS[step.status]);
  sign.role = "img";
  sign.ariaLabel = step.status;
  const row = el("div", `row ${step.status}`, twist, sign,
    step.id && el("span", "id", step.id), el("span", "name", step.name), el("span", "kind", step.kind),
    step.trouble && el("span", "pill warn", count(step.trouble, "error")),
    el("span", "gist", (step.gist ??= gist(step))), el("span", "time", duration(step.end - step.start)), el("span", "track", bar));
  Object.assign(row, { id: `step-${step.index}`, role: "treeitem", ariaLevel: step.depth + 1, ariaSelected: step === tree.selected });
  if (hasChildren(step)) row.ariaExpanded = Boolean(tree.open[step.index]);
  row.style.top = `${position * ROW_HEIGHT}px`;
  row.style.setProperty("--depth", step.depth);
  row.onclick = ({ target }) => {
    const wasOpen = tree.open[step.index];
    if (target === twist || step === tree.selected || !wasOpen) setOpen(step, !wasOpen);
    select(step);
  };
  return row;
}

function drawRows() {
  const view = byId("tree");
  const from = Math.max(0, Math.floor(view.scrollTop / ROW_HEIGHT) - 8), to = from + Math.ceil(Math.max(innerHeight, 480) / ROW_HEIGHT) + 16;
  byId("rows").replaceChildren(...tree.rows.slice(from, to).map((step, i) => rowView(step, from + i)));
  view.setAttribute("aria-activedescendant", `step-${tree.selected.index}`);
}

function setOpen(step, open) {
  tree.open[step.index] = open;
  listRows();
}

function select(step, seq) {
  const view = byId("tree"), top = tree.rows.indexOf(step) * ROW_HEIGHT, room = view.clientHeight - ROW_HEIGHT;
  const away = Math.max(view.scrollTop - top, top - view.scrollTop - room);
  if (away > ROW_HEIGHT) view.scrollTop = top - 4 * ROW_HEIGHT;
  view.scrollTop = Math.max(top - room, Math.min(top, view.scrollTop));
  tree.selected = step;
  drawRows();
  showDetail(step, seq || tree.hits?.[step.index] || (isFailed(step) && step.outcome), tree.pattern);
}

// reveal selects a step wherever it is, dropping a filter that hides it.
function reveal(step, seq) {
  if (tree.listed && !tree.listed[step.index]) {
    byId("filter").value = "";
    byId("failed").checked = false;
    unfilter();
  }
  openPathTo(step);
  listRows();
  select(step, seq);
}

function showStep(step, seq) {
  reveal(step, seq);
  byId("steps").scrollIntoView({ block: "nearest" });
  byId("tree").focus({ preventScroll: true });
}

const showEvent = (seq) => showStep(ownerOf(seq), seq);

function onTreeKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const step = tree.selected, at = tree.rows.indexOf(step), isOpen = hasChildren(step) && tree.open[step.index];
  const page = Math.floor(byId("tree").clientHeight / ROW_HEIGHT);
  const move = (to) => () => tree.rows.length && select(tree.rows[Math.max(0, Math.min(tree.rows.length - 1, to))]);
  const toggle = () => setOpen(step, !isOpen);
  const action = {
    ArrowDown: move(at + 1), ArrowUp: move(at - 1), PageDown: move(at + page), PageUp: move(at - page), Home: move(0), End: move(Infinity),
    ArrowRight: isOpen ? move(at + 1) : toggle,
    ArrowLeft: isOpen ? toggle : () => select(step.parent ?? step),
    Enter: toggle, " ": toggle,
  }[event.key];
  if (action) event.preventDefault(), action();
}

// search returns, for each step, the first of its events that shows the text, or nothing if it was aborted.
async function search(text, pattern, signal) {
  const hits = new Int32Array(steps.length);
  // A plain word looks the same in JSON, so most events are passed over unparsed.
  const words = (text.match(/[a-z0-9]+/gi) ?? []).map((word) => new RegExp(word, "i"));
  const mayHold = (json) => words.every((word) => word.test(json));
  const finished = await inSlices(blocks.length, signal, (block) => {
    if (!mayHold(blocks[block].textContent)) return;
    linesOf(block).forEach((line, i) => {
      const seq = block * run.perBlock + i + 1;
      if (line && !hits[owners[seq]] && mayHold(line) && mentions(describe(eventAt(seq)), pattern)) hits[owners[seq]] = seq;
    });
  });
  return finished && hits;
}

let searching, openBeforeFilter;

function unfilter() {
  searching?.abort();
  Object.assign(tree, { open: openBeforeFilter ?? tree.open, listed: null, hits: null, pattern: null });
  openBeforeFilter = null;
  byId("count").value = count(steps.length - 1, "step");
}

async function applyFilter() {
  const text = byId("filter").value.trim(), failedOnly = byId("failed").checked;
  if (!text && !failedOnly) return unfilter(), reveal(tree.selected);
  searching?.abort();
  const { signal } = (searching = new AbortController());
  const pattern = text ? new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i") : null;
  byId("count").value = "Searching…";
  const hits = pattern && (await search(text, pattern, signal));
  if (signal.aborted) return;

  const matches = steps.filter((s) => (!failedOnly || isFailed(s)) && (!pattern || hits[s.index] || s.id === text || s.kind === text || pattern.test(s.name)));
  const listed = new Uint8Array(steps.length);
  for (const step of matches) for (let s = step; s && !listed[s.index]; s = s.parent) listed[s.index] = 1;
  openBeforeFilter ??= tree.open;
  Object.assign(tree, { listed, hits, pattern, open: listed.slice() });
  byId("count").value = `${number(matches.filter((s) => s !== root).length)} of ${count(steps.length - 1, "step")}`;
  byId("tree").scrollTop = 0;
  listRows();
  const innermost = matches.find((step, i) => !(matches[i + 1]?.index < step.after));
  if (innermost) select(innermost);
  else byId("detail").replaceChildren(el("p", "quiet", "No step matches."));
}
