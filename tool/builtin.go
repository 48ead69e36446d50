package tool

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A Kind says what a built-in tool does. It decides the rule that the tool needs,
// and how its calls are shown.
type Kind string

// The kinds of tool.
const (
	// KindOther is that of every tool that is not built in.
	KindOther Kind = ""
	// KindRead reads one file, and KindSearch looks through a folder. Their details are a [Page].
	KindRead   Kind = "read"
	KindSearch Kind = "search"
	// KindEdit creates or changes one file. Its details are a [Change].
	KindEdit Kind = "edit"
	// KindExecute runs a command. Its details are [BashDetails].
	KindExecute Kind = "execute"
	// KindJob reads, waits for or stops a background command. Its details are [BashDetails].
	KindJob Kind = "job"
	// KindRecall reads only the agent's own conversation.
	KindRecall Kind = "recall"
	// KindTodo sets the agent's todo list.
	KindTodo Kind = "todo"
	// KindCatalog gives the definitions of tools that are loaded on demand.
	KindCatalog Kind = "catalog"
	// KindAgent gives a job to a sub-agent.
	KindAgent Kind = "agent"
	// KindFetch reads a web page. Its details are [FetchDetails].
	KindFetch Kind = "fetch"
)

func (k Kind) worksOnFiles() bool { return k == KindRead || k == KindSearch || k == KindEdit }

// A builtIn is what is known of a built-in tool from its name, which is all that a journal has of it.
type builtIn struct {
	kind       Kind
	verb, unit string
	subject    func(subjectArgs) string
	// aliases are the names that other agents have for it.
	aliases []string
}

var builtIns = map[string]builtIn{
	"read":    {kind: KindRead, verb: "Read", unit: "line", subject: subjectArgs.path, aliases: []string{"read_file"}},
	"ls":      {kind: KindSearch, verb: "List", unit: "item", subject: subjectArgs.path, aliases: []string{"list_dir", "list_directory"}},
	"find":    {kind: KindSearch, verb: "Find", unit: "file", subject: subjectArgs.search, aliases: []string{"glob"}},
	"grep":    {kind: KindSearch, verb: "Search", unit: "result", subject: subjectArgs.search},
	"edit":    {kind: KindEdit, verb: "Edit", subject: subjectArgs.path, aliases: []string{"edit_file", "multiedit"}},
	"write":   {kind: KindEdit, verb: "Write", subject: subjectArgs.path, aliases: []string{"write_file"}},
	"bash":    {kind: KindExecute, verb: "Run", subject: subjectArgs.command, aliases: []string{"shell"}},
	"job":     {kind: KindJob, verb: "Job", subject: subjectArgs.job},
	"recall":  {kind: KindRecall, verb: "Recall", subject: subjectArgs.recalled},
	"todo":    {kind: KindTodo, verb: "Todo", subject: subjectArgs.none, aliases: []string{"todowrite", "todo_write"}},
	"agent":   {kind: KindAgent, verb: "Agent", subject: subjectArgs.delegated},
	"fetch":   {kind: KindFetch, verb: "Fetch", subject: subjectArgs.address, aliases: []string{"webfetch", "web_fetch"}},
	LoadTools: {kind: KindCatalog, verb: "Load tools", subject: subjectArgs.loaded},

	// The coding agent has this one in plan mode. Its plan is shown apart.
	"propose_plan": {verb: "Propose a plan", subject: subjectArgs.none},
}

// subjectArgs are the arguments that say what a call is about.
type subjectArgs struct {
	Path    string `json:"path"`
	Pattern string `json:"pattern"`
	Command string `json:"command"`
	// Other tools have these of any type, which must not hide the arguments above.
	ID    any `json:"id"`
	Query any `json:"query"`
	Names any `json:"names"`
	Wait  any `json:"wait"`
	Stop  any `json:"stop"`

	Name   any `json:"name"`
	Prompt any `json:"prompt"`
	Todos  any `json:"todos"`
	URL    any `json:"url"`
}

// fit reports whether the arguments can be those of the built-in tool of that kind.
// A workflow's own tool may have a name as common as "job".
func (a subjectArgs) fit(kind Kind) bool {
	switch kind {
	case KindJob:
		_, isNumber := a.ID.(float64)
		return isNumber
	case KindAgent:
		return a.Prompt != nil
	case KindFetch:
		return a.address() != ""
	case KindTodo:
		return a.Todos != nil
	default:
		return true
	}
}

func (subjectArgs) none() string      { return "" }
func (a subjectArgs) path() string    { return cmp.Or(a.Path, ".") }
func (a subjectArgs) command() string { return a.Command }

func (a subjectArgs) address() string {
	url, _ := a.URL.(string)
	return url
}

func (a subjectArgs) recalled() string {
	id, _ := a.ID.(string)
	query, _ := a.Query.(string)
	return strings.TrimSpace(id + " " + query)
}

func (a subjectArgs) loaded() string {
	names, _ := a.Names.([]any)
	query, _ := a.Query.(string)
	return strings.TrimSpace(fmt.Sprintln(append(names, query)...))
}

// delegated returns the first line of a sub-agent's prompt, after its name if it has one.
func (a subjectArgs) delegated() string {
	prompt, _ := a.Prompt.(string)
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	if name, _ := a.Name.(string); name != "" {
		return name + ": " + line
	}
	return line
}

func (a subjectArgs) job() string {
	subject := fmt.Sprint(a.ID)
	if seconds, _ := a.Wait.(float64); seconds > 0 {
		subject += fmt.Sprintf(", wait up to %g s", seconds)
	}
	if a.Stop == true {
		subject += ", stop"
	}
	return subject
}

func (a subjectArgs) search() string {
	if a.path() == "." {
		return a.Pattern
	}
	return a.Pattern + " in " + a.Path
}

// KindOf returns the kind of the built-in tool with this name, or [KindOther].
func KindOf(name string) Kind { return builtIns[name].kind }

// A Description says what a call is about, for showing it to a person. Its texts are
// as the model wrote them, and not yet safe for a terminal.
type Description struct {
	Kind Kind
	// Verb and Subject make a phrase, such as "Search" and "TODO in src". For a tool
	// that is not built in, they are its name and its arguments.
	Verb, Subject string
	// Target follows the name of any tool, as on a command line: the call's command, or
	// its pattern and path, or else all its arguments.
	Target string
	// Path and Command are the arguments of those names, if the call has them.
	Path, Command string
	// Unit is what the [Page] of the result counts, such as "line".
	Unit string
}

// Describe describes a call of the named tool. The arguments need not be valid.
func Describe(name string, args json.RawMessage) Description {
	var known subjectArgs
	_ = jsonx.Unmarshal(args, &known) // those that do not fit are shown whole
	d := Description{
		Verb:    name,
		Subject: string(args),
		Target:  cmp.Or(known.Command, strings.TrimSpace(known.Pattern+" "+known.Path), string(args)),
		Path:    known.Path,
		Command: known.Command,
	}
	tool, ok := builtIns[name]
	if !known.fit(tool.kind) {
		return d
	}
	if ok {
		d.Kind = tool.kind
		d.Verb = tool.verb
		d.Subject = tool.subject(known)
		d.Unit = tool.unit
	}
	if slices.Contains([]Kind{KindJob, KindCatalog, KindAgent, KindTodo, KindFetch}, d.Kind) {
		d.Target = d.Subject
	}
	return d
}
