package astralis_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// This file makes random workflows, and the world that they act on. What a
// workflow returns depends on its steps alone, however it is interrupted.

// A node is a part of a random workflow.
type node struct {
	kind, name string
	children   []*node
	fault      fault
	n          int // a fan-out's concurrency, or the turn at which an agent meets its fault
	turns      [][]call
	lenient    bool
	cancels    bool          // a "go" defers the cancel of its tasks' context
	timeout    time.Duration // of a question, or the length of a sleep
}

type call struct {
	tool   string
	nested *node // the steps that the tool starts, if any
}

type fault int

const (
	sound      fault = iota
	refuses          // always fails, and the workflow handles that
	babbles          // gives an answer that does not fit
	panics           // in a tool or a Do
	hiccups          // is rate limited once in each process
	outOfOrder       // fails, and ends the run, until it has been repaired
)

type program struct {
	// turns has the top node of the run, and of each time that it is extended.
	turns []*node
	// balks, if set, is a Do that fails at the end of the first turn. The workflow
	// handles that, and then fails by itself until it has been repaired.
	balks *node
	nodes map[string]*node
	info  model.Info
	park  bool
	// breaks is true if some step is out of order, until the run has failed so many times.
	breaks  bool
	repairs int

	rand *rand.Rand
	left int
}

func newProgram(seed uint64) *program {
	p := &program{nodes: map[string]*node{}, rand: rand.New(rand.NewPCG(seed, 1)), left: 7}
	p.park = p.rand.IntN(2) == 0
	p.repairs = 1 + int(seed%2)
	p.info = model.Info{
		Name:             "random/model",
		ContextWindow:    pick(p.rand, 1050, 1400, 0),
		StructuredOutput: pick(p.rand, model.ViaTool, model.ViaToolAuto, model.ViaJSONSchema),
	}
	mayBreak := p.rand.IntN(2) == 0
	for range pick(p.rand, 1, 1, 2) {
		p.turns = append(p.turns, p.grow(pick(p.rand, "sequence", "finally"), mayBreak))
		p.left = 4
	}
	if mayBreak && p.rand.IntN(3) == 0 {
		p.balks = p.grow("do", false)
		p.balks.fault = refuses
		p.breaks = true
	}
	return p
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func (p *program) any(mayBreak bool) *node {
	kind := pick(p.rand, "infer", "infer", "do", "idempotent", "tool", "approve", "await", "sleep", "agent", "agent")
	if p.left > 0 && p.rand.IntN(2) == 0 {
		kind = pick(p.rand, "sequence", "finally", "fanout", "fanout", "go", "go", "chat", "chat", "idempotent-parent", "tool-parent", "reminder", "reminder")
	}
	return p.grow(kind, mayBreak)
}

// nested returns what a tool or a Do starts, which is often a sub-agent.
func (p *program) nested(mayBreak bool) *node {
	if p.rand.IntN(3) == 0 {
		return p.grow("agent", mayBreak)
	}
	return p.any(mayBreak)
}

// The deadlines of questions, and how long a person takes to come to a parked run.
const (
	tooShort   = 10 * time.Second
	answerTime = time.Hour
	longEnough = 1e6 * time.Hour
)

func (p *program) grow(kind string, mayBreak bool) *node {
	r := p.rand
	p.left--
	n := &node{kind: kind, name: fmt.Sprint(kind, len(p.nodes)), n: 1 + r.IntN(3)}
	p.nodes[n.name] = n
	n.fault = pick(r, sound, sound, sound, refuses, babbles, panics, hiccups, outOfOrder, outOfOrder)
	if n.fault == outOfOrder && !mayBreak {
		n.fault = sound
	}
	p.breaks = p.breaks || n.fault == outOfOrder
	switch kind {
	case "approve", "await":
		n.timeout = pick(r, 0, 0, tooShort, longEnough)
	case "sleep":
		n.timeout = pick(r, time.Second, time.Minute, 3*answerTime)
	case "reminder":
		n.children = []*node{p.grow(pick(r, "approve", "await", "sequence", "fanout"), mayBreak)}
	case "sequence", "finally", "fanout", "go":
		n.cancels = r.IntN(3) > 0
		for range 2 + r.IntN(2) {
			n.children = append(n.children, p.any(mayBreak))
		}
	case "idempotent-parent", "tool-parent":
		n.children = []*node{p.nested(mayBreak)}
	case "chat":
		for range 2 + r.IntN(2) {
			n.children = append(n.children, p.grow("agent", mayBreak))
		}
	case "agent":
		n.lenient, n.n = r.IntN(2) == 0, r.IntN(3)
		for range r.IntN(5) {
			var calls []call
			for range pick(r, 1, 1, 2) {
				c := call{tool: pick(r, "look", "look", "look", "send", "send", "guarded", "broken")}
				if p.left > 0 && c.tool != "broken" && r.IntN(2) == 0 {
					// Only a failure that reaches the top is tried again.
					c.nested = p.nested(mayBreak && !n.lenient && c.tool == "look")
				}
				calls = append(calls, c)
			}
			n.turns = append(n.turns, calls)
		}
	}
	return n
}

// A world is what a program's processes act on.
type world struct {
	*program
	park   bool // the program's, unless a test says otherwise
	stopAt int  // the event at which the run gets a signal, if any
	disk   *disk
	tools  *tool.Set

	mu       sync.Mutex
	failures int // of the run, so far
	limited  map[string]bool
	// effects holds those that must not be repeated, each with how much of the
	// journal was sure to be on disk when it happened.
	effects  map[string]int
	repeated []string
	sent     map[string][]string // requests, by step
	answered []string            // the questions that a person was in time for
	inputs   map[string]string   // what each Do would act on, by name
}

type toolArgs struct {
	ID     string `json:"id"`
	Nested string `json:"nested,omitempty"`
}

func newWorld(t testing.TB, p *program, journaled []byte) *world {
	w := &world{program: p, park: p.park, disk: &disk{data: slices.Clone(journaled)}, limited: map[string]bool{}, effects: map[string]int{}, sent: map[string][]string{}, inputs: map[string]string{}}
	look := func(ctx context.Context, args toolArgs) (text string, err error) {
		if args.Nested != "" {
			text, err = w.handle(ctx, p.nodes[args.Nested], "", nil)
		}
		return digest(text) + strings.Repeat(" "+args.ID, 30), err
	}
	send := func(ctx context.Context, args toolArgs) (string, error) {
		if _, err := look(ctx, args); err != nil {
			return "", err
		}
		w.act(ctx)
		return "sent", nil
	}
	broken := func(_ context.Context, args toolArgs) (string, error) {
		if len(args.ID)%2 == 0 {
			panic("the tool broke")
		}
		return "", errors.New("the tool failed")
	}
	ask := tool.RuleFunc(func(r tool.Request) tool.Decision { return tool.Ask("Allow " + string(r.Args) + "?") })
	var err error
	w.tools, err = tool.NewSet(tool.Policy{"look": tool.Unrestricted{}, "send": tool.Unrestricted{}, "broken": tool.Unrestricted{}, "guarded": ask},
		repeatable(tool.Func("look", "", look)), tool.Func("send", "", send), repeatable(tool.Func("broken", "", broken)), tool.Func("guarded", "", send))
	must(t, err)
	return w
}

func digest(text string) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(text))) }

func (w *world) decide(q astralis.Question) astralis.Decision {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.nodes[q.Name].timeout != tooShort {
		w.answered = append(w.answered, q.StepID+" "+q.Question)
	}
	decision := astralis.Decision{Approved: digest(q.Name)[7]%4 != 0, Note: "about " + q.Name}
	if decision.Approved && q.Schema != nil {
		value, _ := jsonx.Marshal(said{decision.Note})
		decision.Value = astralis.JSON(value)
	}
	return decision
}

func (w *world) act(ctx context.Context) {
	key := astralis.CurrentStep(ctx).IdempotencyKey
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, done := w.effects[key]; done {
		w.repeated = append(w.repeated, key)
	}
	w.effects[key] = w.disk.safe()
}

// workflow takes the number of its turn.
func (w *world) workflow() *astralis.Workflow[int, string] {
	return astralis.Define("test", func(ctx context.Context, turn int) (string, error) {
		text, err := w.handle(ctx, w.turns[turn], "", nil)
		if err != nil || w.balks == nil || turn > 0 {
			return text, err
		}
		more, err := w.handle(ctx, w.balks, "", nil)
		if err == nil && w.failures < w.repairs {
			err = errors.New(outage)
		}
		return text + more, err
	})
}

// proceed starts the run, extends it if it is done, and otherwise resumes it.
func (w *world) proceed(t testing.TB, choices astralis.Choices) (astralis.Result[string], error) {
	opts := w.disk.open(t, w.options())
	opts.Choices = choices
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	opts.OnEvent = func(e journal.Event) {
		if e.Seq == w.stopAt {
			stop()
		}
	}
	switch past := opts.Past; {
	case past == nil:
		return w.workflow().Run(ctx, 0, opts)
	case past.Status == journal.StatusDone && len(past.Turns) < len(w.turns):
		return w.workflow().Run(ctx, len(past.Turns), opts)
	}
	return w.workflow().Resume(ctx, "memory", opts)
}

func (w *world) options() astralis.Options {
	opts := astralis.Options{Provider: w, Retries: 1, Park: w.park, MaxAgentDepth: 20}
	if !w.park {
		opts.Approver = func(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
			if w.nodes[q.Name].timeout == tooShort {
				<-ctx.Done()
			}
			if err := ctx.Err(); err != nil {
				return astralis.Decision{}, err
			}
			return w.decide(q), nil
		}
	}
	return opts
}

type declinedError struct{ Code int }

func (e *declinedError) Error() string { return fmt.Sprint("declined with code ", e.Code) }

const outage = "out of order"

// handle runs a node, and turns the errors that it expects into results.
func (w *world) handle(ctx context.Context, n *node, before string, c *astralis.Conversation) (string, error) {
	text, err := w.perform(ctx, n, before, c)
	if err == nil || isInterruption(err) || strings.Contains(err.Error(), outage) {
		return text, err
	}
	return fmt.Sprint(n.name, " failed:", typeOf[*astralis.FanoutError](err), typeOf[*astralis.GatewayError](err), typeOf[*astralis.SchemaValidationError](err),
		typeOf[*astralis.ToolError](err), typeOf[*astralis.PanicError](err), typeOf[*astralis.ApprovalRejectedError](err), typeOf[*declinedError](err),
		typeOf[privateError](err), errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded)), nil
}

func isInterruption(err error) bool { return errors.As(err, new(*astralis.InterruptedError)) }

func typeOf[E error](err error) string {
	if found, ok := errors.AsType[E](err); ok {
		return fmt.Sprintf(" %T(%v)", found, found)
	}
	return ""
}

type said struct {
	Text string `json:"text"`
}

func (w *world) perform(ctx context.Context, n *node, before string, c *astralis.Conversation) (string, error) {
	runtime.Gosched()
	ask := astralis.Ask{System: "You are " + n.kind, Prompt: n.name + " after " + digest(before)}
	switch n.kind {
	case "infer":
		answer, err := astralis.Infer[said](ctx, n.name, ask)
		return answer.Text, err
	case "agent":
		loop := astralis.Loop{Tools: w.tools, MaxTurns: 10, Conversation: c}
		if n.lenient {
			loop.OnToolError = astralis.ReportRefusals
		}
		answer, err := astralis.Agent[said](ctx, n.name, ask, loop)
		return answer.Text, err
	case "do":
		w.mu.Lock()
		w.inputs[n.name] = before
		w.mu.Unlock()
		return astralis.Do(ctx, n.name, func(ctx context.Context) (string, error) {
			select {
			case <-time.After(time.Duration(n.n) * time.Second):
			case <-ctx.Done():
				return "", ctx.Err()
			}
			w.act(ctx)
			return n.result(before)
		})
	case "idempotent":
		return astralis.DoIdempotent(ctx, n.name, func(context.Context) (string, error) { return n.result(before) })
	case "idempotent-parent":
		return astralis.DoIdempotent(ctx, n.name, func(ctx context.Context) (string, error) { return w.handle(ctx, n.children[0], before, nil) })
	case "tool":
		result, err := astralis.Tool(ctx, w.tools, "send", toolArgs{ID: n.name})
		return result.Text, err
	case "tool-parent":
		result, err := astralis.Tool(ctx, w.tools, "look", toolArgs{ID: n.name, Nested: n.children[0].name})
		return result.Text, err
	case "approve":
		if n.timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, n.timeout)
			defer cancel()
		}
		decision, err := astralis.Approve(ctx, n.name, "Go on?", digest(before))
		return decision.Note, err
	case "await":
		answer, err := astralis.Await[said](ctx, n.name, astralis.Wait{Question: "After " + digest(before) + "?", Timeout: n.timeout})
		return answer.Text, err
	case "sleep":
		return "slept", astralis.Sleep(ctx, n.name, n.timeout)
	case "reminder": // which is always called off
		pending, callOff := context.WithCancel(ctx)
		defer callOff()
		reminder := astralis.Go(pending, n.name, func(ctx context.Context) (none, error) { return none{}, astralis.Sleep(ctx, "long", longEnough) })
		text, err := w.handle(ctx, n.children[0], before, nil)
		callOff()
		_, off := reminder.Wait()
		return fmt.Sprint(text, errors.Is(off, context.Canceled)), err
	case "fanout":
		results, err := astralis.Fanout(ctx, n.name, n.children, n.n, func(ctx context.Context, child *node, i int) (string, error) {
			text, err := w.handle(ctx, child, before, nil)
			if err == nil && n.fault == refuses && i == 1 {
				err = &declinedError{Code: i}
			}
			return text, err
		})
		return strings.Join(results, ","), err
	case "go":
		if n.cancels {
			var cancel context.CancelFunc
			ctx, cancel = context.WithCancel(ctx)
			defer cancel()
			astralis.Go(ctx, "heartbeat", func(ctx context.Context) (none, error) { <-ctx.Done(); return none{}, nil })
		}
		var tasks []*astralis.Task[string]
		for _, child := range n.children[1:] {
			tasks = append(tasks, astralis.Go(ctx, "go-"+child.name, func(ctx context.Context) (string, error) { return w.handle(ctx, child, before, nil) }))
		}
		text, err := w.handle(ctx, n.children[0], before, nil)
		for _, task := range tasks {
			if isInterruption(err) {
				break
			}
			more, failed := task.Wait()
			text, err = text+"|"+more, errors.Join(err, failed)
		}
		return text, err
	case "chat":
		c = new(astralis.Conversation)
	}
	// A "finally" goes on after an error, and so takes steps that a retry leaves stale.
	var first error
	for _, child := range n.children {
		text, err := w.handle(ctx, child, before, c)
		if err != nil && n.kind != "finally" {
			return "", err
		}
		before, first = before+"("+text+")", errors.Join(first, err)
	}
	return before, first
}

// mayBeSkipped reports whether a step is under the worker after one that fails.
// That worker starts only if it gets a turn before the failure, which is a race.
func (p *program) mayBeSkipped(step *journal.Step) bool {
	for ; step.Parent != nil; step = step.Parent {
		if step.Kind == journal.KindWorker && strings.HasSuffix(step.ID, ".3") && p.nodes[step.Parent.Name].fault == refuses {
			return true
		}
	}
	return false
}

func (n *node) result(before string) (string, error) {
	switch n.fault {
	case refuses:
		return "", fmt.Errorf("in %s: %w, %w", n.name, &declinedError{Code: n.n}, privateError{n.n})
	case panics:
		panic("in " + n.name)
	}
	return "did " + n.name + " after " + digest(before), nil
}

func (w *world) Describe(context.Context, string) (model.Info, error) { return w.info, nil }

func (w *world) Secrets() []string { return nil }

// Generate keeps no count of turns, as no real model does: the request says where it is.
func (w *world) Generate(ctx context.Context, req *model.Request, _ func(model.Delta)) (*model.Reply, error) {
	runtime.Gosched()
	n, last, turn := w.nodes[req.Origin.StepName], req.Messages[len(req.Messages)-1], 0
	if _, after, found := strings.Cut(last.CallID, "/"); found {
		turn = int(after[0]-'0') + 1
	} else if !strings.HasPrefix(last.Content.Text(), n.name) {
		turn = len(n.turns) + 1
	}
	text := requestText(req)
	key := fmt.Sprint(n.name, "/", turn)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.sent[req.Origin.StepID] = append(w.sent[req.Origin.StepID], text)
	reply := astralistest.Answer(said{n.name + " said " + digest(req.System)})
	if n.kind == "infer" {
		reply = astralistest.Answer(said{last.Content.Text()})
	}
	if turn < len(n.turns) {
		reply = func(context.Context, *model.Request) (*model.Reply, error) { return n.calls(turn), nil }
	}
	if turn == min(n.n, len(n.turns)) {
		switch {
		case n.fault == refuses:
			return nil, &model.Error{Kind: model.Refused, Message: "no"}
		case n.fault == outOfOrder && w.failures < w.repairs:
			return nil, &model.Error{Kind: model.Auth, Message: outage}
		case n.fault == hiccups && !w.limited[key]:
			w.limited[key] = true
			return nil, &model.Error{Kind: model.RateLimit, Message: "slow down", RetryAfter: time.Nanosecond}
		}
	}
	if n.fault == babbles && turn >= len(n.turns) {
		reply = astralistest.Answer(map[string]int{"text": 1})
	}
	return reply.WithUsage(len(text)/4, 10)(ctx, req)
}

func (n *node) calls(turn int) *model.Reply {
	reply := &model.Reply{Stop: model.StopToolUse}
	for i, c := range n.turns[turn] {
		args := toolArgs{ID: fmt.Sprint(n.name, "/", turn, strings.Repeat("+", i))}
		if c.nested != nil {
			args.Nested = c.nested.name
		}
		text, _ := jsonx.Marshal(args)
		reply.Content = append(reply.Content, model.Block{Type: model.ToolCall, ID: args.ID, Name: c.tool, Arguments: string(text)})
	}
	return reply
}

func requestText(req *model.Request) string {
	sent := *req
	sent.Origin = model.Origin{}
	text, _ := jsonx.Marshal(&sent)
	return string(text)
}

// finish does what a person would, until the run is done: it answers questions,
// repairs the world, redoes or supplies effects whose outcome is unknown, and redoes those that are outdated.
func (w *world) finish(t testing.TB, supply bool) (output string, redone bool) {
	t.Helper()
	var choices astralis.Choices
	for range 100 {
		result, err := w.proceed(t, choices)
		choices = astralis.Choices{}
		run := w.disk.read(t)
		switch stop, _ := errors.AsType[*astralis.InterruptedError](err); {
		case err == nil && len(run.Turns) == len(w.turns):
			return result.Output, redone
		case err == nil, stop != nil && stop.Reason == journal.Canceled:
		case stop == nil && strings.Contains(err.Error(), outage):
			w.failures++
		case stop != nil && stop.Reason == journal.Waiting && len(result.Waiting) == 0:
			time.Sleep(time.Until(result.Wake))
		case stop != nil && stop.Reason == journal.Waiting:
			q := result.Waiting[len(result.Waiting)/2]
			choices.Answers = map[string]astralis.Decision{q.StepID: w.decide(q)}
			time.Sleep(answerTime)
		case stop != nil && stop.Reason == journal.UnknownOutcome:
			choices, redone = w.settle(run.Step(stop.StepID), supply), true
		case stop != nil && stop.Reason == journal.Outdated:
			choices, redone = w.settle(run.Step(stop.StepID), false), true
		default:
			t.Fatalf("%v\n%s", err, w.disk.data)
		}
	}
	t.Fatalf("the run makes no progress\n%s", w.disk.data)
	return "", false
}

func (w *world) settle(step *journal.Step, supply bool) astralis.Choices {
	var result any = tool.Result{Text: "sent"}
	if n := w.nodes[step.Name]; step.Kind == journal.KindDo {
		if supply = supply && n.fault != refuses && n.fault != panics; supply {
			result, _ = n.result(w.inputs[n.name])
		}
	}
	if supply {
		text, _ := jsonx.Marshal(result)
		return astralis.Choices{Supply: map[string]json.RawMessage{step.ID: text}}
	}
	maps.DeleteFunc(w.effects, func(key string, _ int) bool { return strings.HasPrefix(key, "run/"+step.ID+"/") })
	return astralis.Choices{Redo: []string{step.ID}}
}
