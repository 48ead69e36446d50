// The top of the page, and the wiring.

const unknown = "unknown";
const sumOver = (covered, calls, sum) => (covered ? (covered < calls ? "≥ " : "") + sum : unknown);
const tokensOf = (spend, n) => sumOver(spend.reported, spend.calls, number(n));
const costOf = (spend) => sumOver(spend.priced, spend.calls, dollars(spend.usage.cost ?? 0));

function figures() {
  const { spend } = run, { usage } = spend;
  const failed = steps.filter((s) => s !== root && isFailed(s)).length, failedCalls = run.models.reduce((n, m) => n + m.failed, 0);
  const known = (value) => (!spend.calls ? "–" : spend.reported ? value : unknown);
  const coverage = (n, verb) => n < spend.calls && `${number(n)} of ${count(spend.calls, "call")} ${verb}`;
  return [
    ["Time", duration(root.end), "while running"],
    ["Steps", number(steps.length - 1), `${failed ? number(failed) : "none"} failed`],
    ["Model calls", number(spend.calls), `${failedCalls ? number(failedCalls) : "none"} failed`],
    ["Tokens", known(brief(usage.totalTokens)), coverage(spend.reported, "reported") || `${brief(usage.input)} in, ${brief(usage.output)} out`],
    ["Cache hits", known(percent(usage.cacheRead, usage.input)), "of input tokens"],
    ["Cost", spend.calls ? costOf(spend) : "–", coverage(spend.priced, "priced") || (spend.calls && `${dollars(usage.cost / spend.calls)} a call`)],
  ].map(([name, value, note]) => el("div", "card", el("dt", "", name), el("dd", "", value, el("small", "", note))));
}

function modelTable() {
  const row = (tag, cells) => el("tr", "", cells.map((cell) => el(tag, "", cell)));
  return run.models.length && el("table", "",
    row("th", ["Model", "Calls", "Cost", "Input", "Cache hits", "Output", "Mean time"]),
    run.models.map((m) => row("td", [
      m.model, number(m.calls), costOf(m), tokensOf(m, m.usage.input),
      m.reported ? `${number(m.usage.cacheRead)} (${percent(m.usage.cacheRead, m.usage.input)})` : unknown, tokensOf(m, m.usage.output), duration(m.time / m.calls),
    ])));
}

// culprit is the step that the run failed or stopped at, or else the first that failed by itself.
function culprit() {
  const id = describe(eventAt(root.seqs.at(-1))).goTo;
  return (id && steps.find((s) => s.id === id)) || steps.find((s) => isFailed(s) && !childrenOf(s).some(isFailed));
}

function notices(blamed) {
  const notice = (tone, title, text, step) => el("div", `notice ${tone}`, el("p", "", el("strong", "", `${title}. `), clip(text, 400)), step && step !== root && button(`Go to step ${step.id}`, () => showStep(step)));
  const ending = describe(eventAt(root.seqs.at(-1)));
  const checkedAt = root.seqs.findLast((seq) => eventAt(seq).type === "check_report");
  const verdict = checkedAt && describe(eventAt(checkedAt));
  return [
    verdict && notice(verdict.tone, verdict.title, joined(verdict.note, ...verdict.parts.map((p) => p.text))),
    ["failed", "interrupted", "parked"].includes(run.status) && notice(ending.tone, ending.title, ending.parts[0]?.text ?? "", blamed),
    run.status === "done" && blamed && notice("warn", "The run went on after a failure", `${blamed.name}: ${gist(blamed)}`, blamed),
    run.status === "crashed" && notice("bad", "Crashed", `The journal ends with no outcome. To go on: astralis resume ${run.id}`),
    run.status === "running" && notice("warn", "Still running", "This is the run as it stood when the report was written."),
    run.torn && notice("warn", "Torn line", "The last line of the journal is unfinished, and is left out."),
    run.fork && notice("plain", "Forked", `The steps before ${run.fork.before} are copied from run ${run.fork.runId}. Their calls, tokens and cost are not in the totals.`),
  ];
}

// fileChanges lists what a task, or each turn of a chat, did to files.
function fileChanges() {
  // A summary is recorded by the run itself, after the step that it is about.
  const about = (seq) => childrenOf(root).findLast((step) => step.seqs[0] < seq) ?? root;
  const summaries = root.seqs.map((seq) => [seq, describe(eventAt(seq))?.changes]).filter(([, changes]) => changes?.files.length).map(([seq, changes]) => [about(seq), changes]);
  return summaries.length && [
    el("h2", "", "Files changed"),
    ...summaries.flatMap(([step, changes]) => [summaries.length > 1 && el("p", "label", joined(`Step ${step.id}`, step.name)), ...changesView(changes)]),
  ];
}

function fill(id, ...children) {
  const present = children.flat().filter(Boolean);
  byId(id).replaceChildren(...present);
  byId(id).hidden = !present.length;
}

function start() {
  const blamed = culprit(), top = childrenOf(root);
  const turns = top.every((s) => s.kind === "agent") ? top : [];
  byId("loading").remove();
  document.querySelector("main").hidden = false;
  fill("name", run.title || run.workflow);
  fill("status", pill(run.status));
  fill("about", joined(run.title && run.workflow, run.id, new Date(run.began).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })));
  fill("notices", notices(blamed));
  fill("figures", figures());
  fill("models", modelTable());
  fill("timeline", timeline());
  fill("context", contextPlot(turns));
  fill("changes", fileChanges());

  byId("steps").classList.toggle("few", steps.length <= 3);
  tree.open[0] = 1;
  for (const step of steps) if (isFailed(step) || step.status === "unfinished" || steps.length <= 40) openPathTo(step);
  unfilter();
  reveal(blamed ?? (turns.length === 1 ? turns[0] : root));
  if (run.at) {
    showEvent(run.at);
    document.querySelector(`[data-seq="${run.at}"]`)?.classList.add("asked");
  }

  byId("tree").onscroll = onresize = drawRows;
  byId("tree").onkeydown = onTreeKey;
  byId("filter").oninput = byId("failed").onchange = applyFilter;
  byId("filter").onkeydown = (event) => {
    if (event.key === "Enter") event.preventDefault(), byId("tree").focus();
  };
  document.onkeydown = (event) => {
    if (event.key === "/" && event.target !== byId("filter")) event.preventDefault(), byId("filter").focus();
  };
  const prefersDark = matchMedia("(prefers-color-scheme: dark)"), { style } = document.documentElement;
  prefersDark.onchange = repaint;
  byId("theme").onclick = () => {
    style.colorScheme = (style.colorScheme ? style.colorScheme === "dark" : prefersDark.matches) ? "light" : "dark";
    repaint();
  };
}

start();
