// What each type of event says: a title, a tone, a note, and labelled parts.
// The detail pane shows these, and the filter searches them.

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));
const part = (label, value, more) => (value === undefined || value === "" ? [] : [{ label, text: asText(value), ...more }]);

// fields gives each long or many-lined text of an object a part of its own, where it can be read.
function fields(label, value) {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return part(label, value);
  const isLong = ([, v]) => typeof v === "string" && (v.includes("\n") || v.length > 200);
  const entries = Object.entries(value), long = entries.filter(isLong);
  if (!long.length) return part(label, value);
  const rest = entries.filter((entry) => !isLong(entry));
  return [...(rest.length ? part(label, Object.fromEntries(rest)) : []), ...long.flatMap(([name, text]) => part(joined(label, name), text))];
}

const filePart = (label, file) => ({
  label: joined(label, { image: "image", pdf: "PDF" }[file.type] ?? "file", file.name, file.pages && count(file.pages, "page"), file.size && count(file.size, "byte")),
  text: "", file,
});

// filesIn finds the files in a step's result or a run's input.
function filesIn(value) {
  if (value === null || typeof value !== "object") return [];
  return "mediaType" in value && typeof value.blob === "string" ? [value] : Object.values(value).flatMap(filesIn);
}

const valueParts = (value) => [...fields("", value), ...filesIn(value).map((file) => ({ ...filePart("", file), folded: true }))];

function contentParts(label, content) {
  return (content ?? []).flatMap((block) => {
    if (block.type === "image" || block.type === "pdf") return [filePart(label, block)];
    if (block.type === "thinking") return part("Thinking", block.text, { folded: true });
    if (block.type !== "toolCall") return part(label, block.text);
    try {
      return fields(`Calls ${block.name}`, parseJSON(block.arguments));
    } catch {
      return part(`Calls ${block.name}`, block.arguments || "(no arguments)");
    }
  });
}

const messageParts = (m) => contentParts(m.role === "tool" ? `Result of ${m.tool}` : { user: "User", assistant: "Assistant" }[m.role], m.content);

const headParts = ({ system, tools }) => [
  ...part("System", system, { folded: system?.length > 400 }),
  ...part(`Tools: ${tools?.map((t) => t.name).join(", ")}`, tools, { folded: true }),
];

const usageNote = (u) => (u ? joined(`${number(u.input)} in`, u.cacheRead && `${number(u.cacheRead)} cached`, `${number(u.output)} out`, u.cost !== undefined && dollars(u.cost)) : "usage not reported");

const failure = (d) => ({ title: "Failed", tone: "bad", note: d.cause?.type, parts: [...part("", d.error), ...fields("Details", d.details)], goTo: d.failedStepId });

const todoMarks = { pending: "○", in_progress: "▸", completed: "✓" };

function todoList(pinned) {
  const items = pinned ? JSON.parse(pinned) : [];
  return {
    title: "Todo list", tone: "tool", note: `${items.filter((i) => i.status === "completed").length} of ${items.length} done`,
    parts: part("", items.map((i) => `${todoMarks[i.status]} ${i.content}`).join("\n")),
  };
}

// planning describes the result of a call that set the todo list or proposed a plan, and nothing else.
function planning({ tool, pins, details }) {
  if (tool === "todo" && pins?.todo !== undefined) return todoList(pins.todo);
  if (tool !== "propose_plan" || !details?.verdict) return undefined;
  return { title: `Plan ${details.verdict}`, tone: details.verdict === "refused" ? "warn" : "good", parts: [...part("", details.plan), ...part("Note", details.note)] };
}

const describers = {
  run_start: (d) => ({ title: "Input", note: joined(d.source, d.cwd), parts: valueParts(d.input) }),
  run_end: (d) => ({ title: "Output", tone: "good", parts: fields("", d.output) }),
  run_error: failure,
  run_interrupted: (d) => ({ title: "Interrupted", tone: "warn", note: d.reason, parts: part("", d.message), goTo: d.step }),
  run_parked: (d) => ({ title: "Waiting for an answer", tone: "warn", parts: d.waiting.flatMap((q) => [...part(`Step ${q.stepId}`, q.question), ...part("Details", q.details)]), goTo: d.waiting[0]?.stepId }),
  run_resumed: (d) => ({ title: d.extend ? "Continued" : d.forked ? "Forked" : "Resumed", note: d.redo && `redoing ${d.redo.join(", ")}` }),
  step_start: (d) => d.attempt > 1 && { title: `Attempt ${d.attempt}`, tone: "warn" },
  step_end: (d) => ({ title: "Result", tone: "good", parts: valueParts(d.output) }),
  step_error: failure,
  step_reused: () => ({ title: "Reused", note: "the resumed run came to the same result" }),
  reply_kept: () => ({ title: "Reply kept", tone: "warn", note: "the code now makes another request, and the recorded reply stands" }),
  change_asked: (d) => ({ title: d.predates ? "Predates a change" : "Follows a change", note: d.name }),
  step_parked: (d) => ({ title: "Parked", tone: "warn", note: d.deadline && `the question lapses at ${d.deadline}` }),
  step_changed: () => ({ title: "Changed", tone: "warn", note: "this attempt does not end as the last one did" }),
  inference_request({ model, context, options, size }) {
    const added = context.messages.filter((m) => m.role);
    const earlier = context.messages.reduce((n, m) => n + (m.role ? 0 : m.to ? m.to - (m.from ?? 0) : 1), 0);
    return {
      title: "Prompt", tone: "model", earlier,
      note: joined(model, size && `${percent(size.tokens, size.tokenLimit)} of the context`),
      parts: [...headParts(context), ...added.flatMap(messageParts), ...(context.like || !Object.keys(options).length ? [] : part("Options", options, { folded: true }))],
    };
  },
  inference_response: (d) => ({
    title: d.stopReason === "length" ? "Reply, cut off" : "Reply", tone: d.stopReason === "length" ? "warn" : "model",
    note: joined(d.vectors && count(d.vectors, "vector"), d.cachedFrom ? `from the cache (run ${d.cachedFrom})` : usageNote(d.usage), d.firstDeltaMs && `first text after ${duration(d.firstDeltaMs * 1e3)}`), parts: contentParts("", d.content),
  }),
  inference_error: (d) => ({ title: "The model call failed", tone: "bad", note: joined(d.kind, d.retryInMs && `tried again after ${duration(d.retryInMs * 1e3)}`), parts: part("", d.error) }),
  model_wait: (d) => ({ title: `Waited ${duration(d.ms * 1e3)}`, note: joined(d.model, d.reason === "pace" ? "to keep the pace" : "after a rate limit") }),
  model_fallback: (d) => ({ title: `Fell back to ${d.to}`, tone: "warn", note: joined(`from ${d.from}`, d.cachedFrom && `as run ${d.cachedFrom} did`), parts: part("", d.error) }),
  context_cut: (d) => ({ title: "Context cut", tone: "warn", note: joined(d.policy, `kept ${d.items.filter((i) => i.kept).length} of ${d.items.length}`, d.stubs && `shortened ${d.stubs.length}`), parts: part("Summary", d.summary) }),
  agent_notice: (d) => ({
    ...(d.reason === "steering" ? { title: "The user wrote", tone: "model" } : { title: "Notice to the model", tone: "warn" }),
    note: d.reason.replaceAll("_", " "), parts: part("", d.text),
  }),
  pins_carried: (d) => ({ title: "Pinned earlier", parts: Object.entries(d.pins).flatMap(([name, text]) => part(name, text, { folded: true })) }),
  unsent: (d) => d.messages.length > 0 && { title: "Waiting for the model", parts: d.messages.flatMap((text) => part("", text, { folded: true })) },
  tool_call: (d) => ({ title: `Call ${d.tool}`, tone: "tool", parts: fields("", d.args).map((p) => ({ ...p, label: p.label || "Arguments", folded: Boolean(d.toolCallId) })) }),
  tool_result: (d) => planning(d) ?? ({
    title: `${d.isError ? "Error from" : "Result of"} ${d.tool}`, tone: d.isError ? "bad" : "tool", note: d.outcomeUnknown && "outcome unknown",
    parts: [...contentParts("", d.content), ...part("Structured result", d.structuredContent, { folded: true }), ...part("Details", d.details, { folded: true })],
  }),
  tool_blocked: (d) => ({
    ...(d.by === "steering" ? { title: `Not run: ${d.tool}`, tone: "warn" } : { title: `Refused: ${d.tool}`, tone: "bad" }),
    note: `by ${d.by}`, parts: [...part("", d.reason), ...fields("Arguments", d.args)],
  }),
  approval: (d) => ({ title: d.approved ? "Approved" : "Rejected", tone: d.approved ? "good" : "bad", note: `by ${d.approver}`, parts: [...part("", d.question), ...part("Details", d.details), ...part("As edited", d.edited), ...part("Note", d.note)] }),
  verification: (d) => ({ title: `Verdict: ${d.verdict}`, tone: d.verdict === "pass" ? "good" : "bad", parts: part("Findings", d.findings?.join("\n")) }),
  agent_lenient_mode: () => ({ title: "Lenient", note: "the model is shown its tools' errors, and goes on" }),
  skill_attached: (d) => ({ title: `Skill ${d.name}`, note: d.hash.slice(0, 12) }),
  memory_read: (d) => ({ title: `Read memory ${d.key}`, note: !d.found && "not found" }),
  memory_write: (d) => ({ title: `Wrote memory ${d.key}` }),
  server_question: (d) => ({ title: `Question of the MCP server ${d.server}`, tone: "tool", note: d.action, parts: [...part("", d.message), ...part("Link", d.url), ...fields("", d.values)] }),
  job_status: (d) => ({ title: d.stopped ? `Stopped job ${d.job}` : `Job ${d.job} is open at ${d.url}`, tone: "tool", note: clip(d.command, 300) }),
  check_start: (d) => ({ title: d.again ? "Check again, on the files that it changed" : `Check, try ${d.try} of ${d.tries}`, tone: "tool", parts: part("", d.command) }),
  check_outcome: (d) => ({
    title: `The check ${d.failure ?? "exited with 0"}`, tone: d.failure ? "bad" : "tool", note: duration(d.durationMs * 1e3),
    parts: [...part("", d.output), ...part("It changed", d.changed?.join("\n"))],
  }),
  check_report: (d) => ({
    title: { passed: "Check passed", failed: "Check failed" }[d.verdict] ?? "Check passed, but tests or the check itself may have changed",
    tone: { passed: "good", failed: "bad" }[d.verdict] ?? "warn", note: joined(clip(d.command, 300), `try ${d.tries}`),
    parts: [...part("Touched", d.touched?.map((t) => `${t.status} ${t.path} (${t.role})`).join("\n")), ...part("Not known", d.unknown?.join("\n"))],
  }),
  git_state: (d) => ({ title: "Before the task", parts: part("State of the repository", d, { folded: true }) }),
  file_changes: (d) => d.changes && { title: "Changed", tone: "tool", note: joined(clip(d.changes.map((c) => c.path).join(", "), 300), d.more && `${d.more} more`) },
  workspace_changes: (d) => ({ title: "Files changed", tone: "tool", changes: d, parts: d.files.flatMap((f) => part(f.path, f.diff ?? f.status)) }),
};

// describe returns nothing for an event with nothing to say. One that it can't read is shown as it was recorded.
function describe(event) {
  const recorded = () => ({ title: event.type.replaceAll("_", " "), parts: part("As recorded", event.data, { folded: true }) });
  let said;
  try {
    said = Object.hasOwn(describers, event.type) ? describers[event.type](event.data) : recorded();
  } catch {
    said = recorded();
  }
  return said && { tone: "plain", parts: [], ...said };
}

const mentions = (said, pattern) => said && [said.title, said.note || "", ...said.parts.flatMap((p) => [p.label, p.text])].some((text) => pattern.test(text));
