// The pane that tells all that one step did.

const EVENTS_PER_PAGE = 100;

// fileView shows an image, or offers a PDF. An older journal has an image's bytes in its event.
function fileView(file) {
  const stored = byId(`file-${file.blob}`), type = stored?.dataset.type ?? file.mediaType, data = stored?.textContent ?? file.data;
  if (stored?.dataset.problem) return el("p", "bad", `It can't be read: ${stored.dataset.problem}`);
  if (!data || !/^(image\/(png|jpeg|gif|webp)|application\/pdf)$/.test(type)) {
    return el("p", "quiet", joined("This page does not hold the file", file.blob && (/^\w+$/.test(file.blob) ? `the run has it as blobs/${file.blob}` : "it has a secret, so it was not stored")));
  }
  const url = `data:${type};base64,${data}`;
  if (type !== "application/pdf") return Object.assign(el("img"), { alt: file.name ?? `An image of type ${type}`, src: url });
  return Object.assign(el("a", "", "Save the PDF"), { href: url, download: `${String(file.name ?? "document").replace(/\.pdf$/i, "")}.pdf` });
}

function partView({ label, text, folded, file }, pattern) {
  const body = () => (file ? fileView(file) : textBlock(text, pattern));
  return folded ? fold(label, body, pattern?.test(text)) : el("div", "", label && el("div", "label", label), body());
}

function changesView({ files, more, outside, problems }) {
  const remark = (text) => el("p", "label", text);
  const changeView = (file, i) => fold(
    [file.path, el("span", "tally quiet", file.status), file.added && el("span", "tally good", `+${file.added}`), file.removed && el("span", "tally bad", `−${file.removed}`)],
    () => [file.diff && textBlock(file.diff, null, diffLines), ...(file.notes ?? []).map(remark)],
    i < 5 && (file.diff ?? "").split("\n").length < 40, "file");
  return [
    ...files.map(changeView),
    more && remark(`${count(more, "more path")} changed.`),
    outside && remark(`Changed by something else meanwhile: ${outside.join(", ")}`),
    ...(problems ?? []).map(remark),
  ];
}

function wholePrompt(request, pattern) {
  const head = request.data.context.like ? eventAt(request.data.context.like) : request;
  return [...headParts(head.data.context), ...messagesOf(request.seq).flatMap(messageParts)].map((p) => partView(p, pattern));
}

function eventView(seq, step, pattern) {
  const event = eventAt(seq), said = describe(event);
  if (!said) return null;
  const elsewhere = said.goTo && said.goTo !== step.id && steps.find((s) => s.id === said.goTo);
  const view = el("article", `event ${said.tone}`,
    el("div", "heading", el("h3", "", said.title), said.note && el("span", "", said.note), el("span", "when", `#${seq} · +${duration(event.time - step.start)}`)),
    said.earlier && fold(`The whole prompt, with ${count(said.earlier, "earlier message")}`, () => wholePrompt(event, pattern)),
    said.changes ? changesView(said.changes) : said.parts.map((p) => partView(p, pattern)),
    elsewhere && button(`Go to step ${elsewhere.id}`, () => showStep(elsewhere)));
  view.dataset.seq = seq;
  return view;
}

// pager is a button that puts a page of events in its own place, and another button for the rest.
function pager(step, from, to, backwards, pattern) {
  return from < to && button(`Show ${backwards ? "earlier" : "later"} events (${number(to - from)})`, (self) => {
    const edge = backwards ? Math.max(from, to - EVENTS_PER_PAGE) : Math.min(to, from + EVENTS_PER_PAGE);
    const views = (a, b) => step.seqs.slice(a, b).map((seq) => eventView(seq, step, pattern));
    self.replaceWith(...(backwards ? [pager(step, from, edge, true, pattern), ...views(edge, to)] : [...views(from, edge), pager(step, edge, to, false, pattern)]).filter(Boolean));
    byId("detail").focus({ preventScroll: true });
  });
}

// showDetail shows a step, at the event with the given seq if there is one.
function showDetail(step, seq, pattern) {
  const pane = byId("detail"), { seqs } = step;
  const from = Math.max(0, seqs.indexOf(seq) - EVENTS_PER_PAGE / 2), to = Math.min(seqs.length, from + EVENTS_PER_PAGE);
  const under = step.after - step.index - 1;
  pane.replaceChildren(...[
    el("h2", "", step.name, " ", pill(step === root ? run.status : step.status)),
    el("p", "quiet", joined(step.id ? `Step ${step.id}` : "", step.kind, duration(step.end - step.start), step.tokens && count(step.tokens, "token"), under && `${count(under, "step")} within`)),
    step.kind === "agent" && byId("context").hidden && contextPlot([step]),
    pager(step, 0, from, true, pattern),
    ...seqs.slice(from, to).map((s) => eventView(s, step, pattern)),
    pager(step, to, seqs.length, false, pattern),
  ].filter(Boolean));
  pane.scrollTop = 0;
  const target = pane.querySelector(`[data-seq="${seq}"]`);
  if (!target) return;
  const frame = pane.getBoundingClientRect(), box = target.getBoundingClientRect();
  pane.scrollTop = Math.min(box.top - frame.top - 14, box.bottom - frame.bottom + 14);
}
