// The run: its outline, read at once, and its events, read as they are needed.

const run = JSON.parse(document.getElementById("outline").textContent);
const steps = run.steps;
const root = steps[0];
const blocks = document.querySelectorAll("script.events");
const owners = new Int32Array(run.events + 1);

// Steps come before their children, so the subtree of each is a range: from index up to after.
{
  const path = [];
  steps.forEach((step, index) => {
    step.index = index;
    step.after = index + 1;
    step.depth = index && step.id.split(".").length;
    step.parent = path[step.depth - 1];
    step.tokens ??= 0;
    if (step.stale) step.status = "superseded";
    else if (step.status === "running" && run.status !== "running") step.status = "unfinished";
    path[step.depth] = step;
    for (const seq of step.seqs) owners[seq] = index;
  });
  for (const step of steps.slice(1).reverse()) {
    step.parent.after = Math.max(step.parent.after, step.after);
    step.parent.tokens += step.tokens;
  }
}

const ownerOf = (seq) => steps[owners[seq]];

function childrenOf(step) {
  const children = [];
  for (let i = step.index + 1; i < step.after; i = steps[i].after) children.push(steps[i]);
  return children;
}

const lineCache = new Map();

function linesOf(block) {
  if (!lineCache.has(block)) {
    if (lineCache.size >= 32) lineCache.delete(lineCache.keys().next().value);
    lineCache.set(block, blocks[block].textContent.split("\n"));
  }
  return lineCache.get(block);
}

// parseJSON keeps the digits of integers that are too large for a number.
function parseJSON(text) {
  if (!JSON.rawJSON || !/[:,[]\s*-?\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, { source }) => (Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(source) : value));
}

function eventAt(seq) {
  const [time, type, data] = parseJSON(linesOf(Math.floor((seq - 1) / run.perBlock))[(seq - 1) % run.perBlock]);
  return { seq, time, type, data: data ?? {} };
}

// messagesOf follows a request's references back to the whole conversation that it sent.
function messagesOf(seq) {
  const messages = [];
  const todo = [{ seq, from: 0, to: Infinity }];
  while (todo.length) {
    const next = todo.pop();
    if (next.role) {
      messages.push(next);
      continue;
    }
    if (!next.to) {
      messages.push(messageIn(eventAt(next.seq)));
      continue;
    }
    const found = [];
    let at = 0;
    for (const entry of eventAt(next.seq).data.context.messages) {
      const size = entry.to ? entry.to - (entry.from ?? 0) : 1;
      const from = Math.max(next.from - at, 0), to = Math.min(next.to - at, size);
      if (from < to && !(entry.seq >= next.seq)) found.push(entry.to ? { seq: entry.seq, from: (entry.from ?? 0) + from, to: (entry.from ?? 0) + to } : entry);
      at += size;
    }
    for (const entry of found.reverse()) todo.push(entry);
  }
  return messages;
}

function messageIn({ type, data }) {
  const role = { inference_response: "assistant", context_cut: "user", agent_notice: "user" }[type] ?? "tool";
  return { role, tool: data.tool, content: data.content ?? [{ type: "text", text: data.summary ?? data.text ?? `Not run: ${data.reason}` }] };
}

// inSlices calls work for 0 to n-1, and lets the browser breathe. It returns false if it was aborted.
async function inSlices(n, signal, work) {
  for (let i = 0, began = performance.now(); i < n; i++) {
    work(i);
    if (performance.now() - began < 15) continue;
    await new Promise((resume) => setTimeout(resume));
    if (signal?.aborted) return false;
    began = performance.now();
  }
  return true;
}
