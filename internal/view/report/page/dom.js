// Elements and formats. Recorded text enters the page only as text nodes.

const byId = (id) => document.getElementById(id);

function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

function button(text, action) {
  const b = el("button", "", text);
  b.type = "button";
  b.onclick = () => action(b);
  return b;
}

// fold is a disclosure whose body is made when it first opens.
function fold(summary, makeBody, open, className) {
  const details = el("details", className, el("summary", "", summary));
  const fill = () => details.children.length === 1 && details.append(el("div", "", makeBody()));
  details.ontoggle = fill;
  if (open) (details.open = true), fill();
  return details;
}

const pill = (status) => el("span", `pill ${status}`, status);
const key = (tone, text) => el("span", `key ${tone}`, text);
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const numbers = new Intl.NumberFormat("en");
const number = (n) => numbers.format(n ?? 0);
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const brief = (n) => (n < 1e4 ? number(n) : n < 1e6 ? `${(n / 1e3).toFixed(1)}k` : `${(n / 1e6).toFixed(2)}M`);
const percent = (part, whole) => `${Math.round((100 * (part ?? 0)) / (whole || 1))}%`;
const dollars = (usd) => (usd > 0 && usd < 0.00005 ? "<$0.0001" : `$${usd.toFixed(usd && usd < 1 ? 4 : 2)}`);
const clip = (text, n) => (text.length > n ? `${text.slice(0, n)}…` : text);

function duration(micros) {
  const ms = micros / 1e3, s = Math.round(ms / 1e3);
  if (ms < 999.5) return `${ms && ms < 10 ? ms.toFixed(1) : Math.round(ms)} ms`;
  if (s < 60) return `${(ms / 1e3).toFixed(1)} s`;
  return s < 3600 ? `${Math.floor(s / 60)}m ${s % 60}s` : `${Math.floor(s / 3600)}h ${Math.floor(s / 60) % 60}m`;
}

const SHOWN_CHARACTERS = 3000;

// textBlock shows the start of a long text, or as much as holds the first match, and the rest on request.
function textBlock(text, pattern, lay = marked) {
  const match = pattern ? text.search(pattern) : -1;
  const shown = Math.max(match, 0) + SHOWN_CHARACTERS;
  if (text.length < shown + 500) return lay(text, pattern);
  const all = button(`Show all ${count(text.length, "character")}`, () => block.replaceChildren(lay(text, pattern)));
  const block = el("div", "text", lay(clip(text, shown), pattern), all);
  return block;
}

function marked(text, pattern) {
  const pre = el("pre");
  for (let marks = 0, match; pattern && marks < 200 && (match = pattern.exec(text)); marks++) {
    pre.append(text.slice(0, match.index), el("mark", "", match[0]));
    text = text.slice(match.index + match[0].length);
  }
  pre.append(text);
  return pre;
}

function diffLines(text) {
  const tones = { "+": "good", "-": "bad", "@": "quiet" };
  const lines = text.replace(/\n$/, "").split("\n");
  const firstHunk = Math.max(0, lines.findIndex((line) => line.startsWith("@@")));
  return el("pre", "diff", lines.slice(firstHunk).map((line) => el("span", tones[line[0]], line || " ")));
}
