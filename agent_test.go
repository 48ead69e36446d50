package astralis_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

func agentWith(loop astralis.Loop) *flow {
	return define(func(ctx context.Context) (string, error) {
		got, err := astralis.Agent[said](ctx, "agent", astralis.Ask{System: "Be careful.", Prompt: "Fix main.go."}, loop)
		return got.Text, err
	})
}

// workshop returns tools of each temper, and notes the calls that run.
func workshop(t *testing.T, ran *[]string) *tool.Set {
	run := func(_ context.Context, args toolArgs) (string, error) {
		if *ran = append(*ran, args.ID); args.ID == "bad" {
			return "some output", fs.ErrNotExist
		}
		return "ran " + args.ID, nil
	}
	asked := tool.Func("asked", "", run)
	asked.Preview = func(context.Context, tool.Call) (string, error) { return "a diff", nil }
	set, err := tool.NewSet(tool.Policy{
		"open":  tool.Unrestricted{},
		"shut":  tool.RuleFunc(func(tool.Request) tool.Decision { return tool.Refuse("never") }),
		"asked": tool.RuleFunc(func(tool.Request) tool.Decision { return tool.Ask("Really?") }),
	}, tool.Func("open", "", run), tool.Func("shut", "", run), asked)
	must(t, err)
	return set
}

func use(name, id string) astralistest.Reply { return calls(name, toolArgs{ID: id}) }

// checkPaired fails unless each call of the request is followed by its one result.
func checkPaired(t *testing.T, messages []model.Message) {
	t.Helper()
	var due []model.Block
	for _, m := range messages {
		switch {
		case m.Role != model.RoleTool && len(due) == 0:
			due = m.Content.Calls()
		case len(due) == 0 || m.CallID != due[0].ID:
			t.Fatalf("a call is parted from its result in %+v", messages)
		default:
			due = due[1:]
		}
	}
	equal(t, len(due), 0)
}

func TestToolCallsThatGoWrong(t *testing.T) {
	modes := []astralis.OnToolError{astralis.FailOnError, astralis.ReportErrors, astralis.ReportRefusals}
	for name, c := range map[string]struct {
		call     astralistest.Reply
		failures int // how many of the modes it is fatal in
		cause    func(error) string
		shown    string
	}{
		"error":        {use("open", "bad"), 1, typeOf[*astralis.ToolError], "some output\nfile does not exist"},
		"arguments":    {calls("open", map[string]int{"id": 1}), 1, typeOf[*astralis.SchemaValidationError], "/id: got number"},
		"refused":      {use("shut", "x"), 2, typeOf[*tool.PolicyError], "never"},
		"no such tool": {use("other", "x"), 2, typeOf[*tool.PolicyError], "no such tool"},
		"not approved": {use("asked", "x"), 2, typeOf[*astralis.ApprovalRejectedError], "nobody to ask"},
	} {
		for i, mode := range modes {
			t.Run(name+"/"+string(mode), func(t *testing.T) {
				var d disk
				var ran []string
				m := &astralistest.Model{Script: script{"agent": {astralistest.Together(c.call, use("open", "next")), answer(said{"done"})}}}
				w := agentWith(astralis.Loop{Tools: workshop(t, &ran), MaxTurns: 2, OnToolError: mode})
				_, err := d.run(t, w, astralis.Options{Provider: m})
				fatal := i < c.failures
				equal(t, c.cause(err) != "", fatal)
				equal(t, slices.Contains(ran, "next"), !fatal)
				equal(t, slices.Contains(ran, "x"), false)
				equal(t, len(payloads[journal.ToolResult](t, &d))+len(payloads[journal.ToolBlocked](t, &d)), 2)
				equal(t, len(payloads[journal.AgentLenientMode](t, &d)), min(i, 1))
				equal(t, fmt.Sprint(errOf(d.replay(t, w))), fmt.Sprint(err))
				if !fatal {
					if shown := m.Requests()[1].Messages[2]; !shown.IsError || !strings.Contains(shown.Content.Text(), c.shown) {
						t.Errorf("the model was shown %+v", shown)
					}
				}
			})
		}
	}
}

func TestNoCallOfAnUnusableReplyRuns(t *testing.T) {
	for says, reply := range map[string]astralistest.Reply{
		"cut off":       cutOff(use("open", "x")),
		"no other tool": astralistest.Together(use("open", "x"), answer(said{"done"})),
	} {
		var d disk
		var ran []string
		w := agentWith(astralis.Loop{Tools: workshop(t, &ran), MaxTurns: 3, OnToolError: astralis.ReportRefusals})
		expect[*astralis.StepError](t, errOf(d.run(t, w, scripted(script{"agent": {use("open", "first"), reply}}))), says)
		equal(t, payloads[journal.ToolBlocked](t, &d)[0].By, journal.ByEngine)
		d.succeeds(t, w, scripted(script{"agent": {answer(said{"done"})}}), "done")
		equal(t, ran, []string{"first"})
	}
}

func TestTurnCapCanBeRaisedOnResume(t *testing.T) {
	var d disk
	var ran []string
	tools, opts := workshop(t, &ran), scripted(script{"agent": {use("open", "a"), use("open", "b"), answer(said{"done"})}})
	equal(t, as[*astralis.AgentError](t, errOf(d.run(t, agentWith(astralis.Loop{Tools: tools, MaxTurns: 2}), opts)), "turn cap of 2").Limit, astralis.TurnLimit)
	d.succeeds(t, agentWith(astralis.Loop{Tools: tools, MaxTurns: 3}), opts, "done")
	equal(t, ran, []string{"a", "b"})
}

func TestAgentUnderAResponseFormatGetsALastTurn(t *testing.T) {
	m := &astralistest.Model{Info: model.Info{StructuredOutput: model.ViaJSONSchema}, Script: script{"agent": {use("open", "a"), text("I am ready."), answer(said{"done"})}}}
	new(disk).succeeds(t, agentWith(astralis.Loop{Tools: workshop(t, new([]string)), MaxTurns: 2}), astralis.Options{Provider: m}, "done")
	for i, req := range m.Requests() {
		equal(t, []bool{req.Options.Format != nil, len(req.Tools) == 0}, []bool{i == 2, i == 2})
	}
}

func TestAgentParksAtAToolCall(t *testing.T) {
	var d disk
	var ran []string
	w := agentWith(astralis.Loop{Tools: workshop(t, &ran), MaxTurns: 2})
	opts := scripted(script{"agent": {astralistest.Together(use("open", "a"), use("asked", "b")), answer(said{"done"})}})
	opts.Park = true
	stopped(t, errOf(d.run(t, w, opts)), journal.Waiting, "Really?")
	equal(t, payloads[journal.RunParked](t, &d)[0].Waiting[0].Details, "a diff")
	opts.Choices = answering("1", true, "").Choices
	d.succeeds(t, w, opts, "done")
	equal(t, ran, []string{"a", "b"})
}

func TestCallThatWorkedIsNotRepeatedAfterATimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ran []string
		tools := allowAll(t, tool.Func("slow", "", func(_ context.Context, args toolArgs) (string, error) {
			ran = append(ran, args.ID)
			time.Sleep(40 * time.Second)
			return "ok", nil
		}))
		w := define(func(ctx context.Context) (string, error) {
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			return astralis.Agent[string](ctx, "agent", astralis.Ask{Prompt: "p"}, astralis.Loop{Tools: tools, MaxTurns: 2})
		})
		var d disk
		opts := scripted(script{"agent": {astralistest.Together(use("slow", "a"), use("slow", "b"), use("slow", "c")), text("done")}})
		equal(t, errors.Is(errOf(d.run(t, w, opts)), context.DeadlineExceeded), true)
		d.succeeds(t, w, opts, "done")
		equal(t, ran, []string{"a", "b", "c"})
	})
}

func TestToolStep(t *testing.T) {
	var ran []string
	picture := tool.Result{Text: "a cat", Images: []tool.Image{{MediaType: "image/png", Data: blankPNG(t, 2, 2)}}, Details: []byte(`{"n":1}`)}
	tools, err := tool.Join(workshop(t, &ran), allowAll(t, tool.Func("draw", "", func(context.Context, none) (tool.Result, error) { return picture, nil })))
	must(t, err)
	new(disk).succeeds(t, define(func(ctx context.Context) (string, error) {
		expect[*tool.PolicyError](t, errOf(astralis.Tool(ctx, tools, "shut", toolArgs{})), "never")
		expect[*astralis.SchemaValidationError](t, errOf(astralis.Tool(ctx, tools, "open", none{})), "missing property 'id'")
		expect[*astralis.ApprovalRejectedError](t, errOf(astralis.Tool(ctx, tools, "asked", toolArgs{})))
		failed := as[*astralis.ToolError](t, errOf(astralis.Tool(ctx, tools, "open", toolArgs{ID: "bad"})), "some output")
		equal(t, errors.Is(failed, fs.ErrNotExist), true)
		result, err := astralis.Tool(ctx, tools, "draw", none{})
		equal(t, result, picture)
		return result.Text, err
	}), astralis.Options{}, "a cat")
	equal(t, ran, []string{"bad"})

	for _, images := range []bool{true, false} {
		m := &astralistest.Model{Info: model.Info{Name: "scripted/model", Images: images}, Script: script{"agent": {calls("draw", none{}), answer(said{"seen"})}}}
		new(disk).succeeds(t, agentWith(astralis.Loop{Tools: tools, MaxTurns: 2}), astralis.Options{Provider: m}, "seen")
		shown := m.Requests()[1].Messages[2].Content
		equal(t, []bool{len(shown) == 2, !strings.Contains(shown.Text(), "left out")}, []bool{images, images})
	}
}

func TestToolCallEndsAfterItsTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tools := allowAll(t, tool.Func("spawn", "", func(ctx context.Context, _ none) (string, error) {
			astralis.Go(ctx, "task", func(context.Context) (none, error) { time.Sleep(time.Second); return none{}, nil })
			return "started", nil
		}))
		var d disk
		d.succeeds(t, agentWith(astralis.Loop{Tools: tools, MaxTurns: 2}), scripted(script{"agent": {calls("spawn", none{}), answer(said{"done"})}}), "done")
		equal(t, strings.Contains(d.outline(t), "step_end:1.1 tool_result:1"), true)
	})
}

func TestAgentsCannotNestForever(t *testing.T) {
	var tools *tool.Set
	deeper := func(ctx context.Context, _ none) (string, error) {
		return astralis.Agent[string](ctx, "agent", astralis.Ask{Prompt: "p"}, astralis.Loop{Tools: tools, MaxTurns: 9, OnToolError: astralis.ReportRefusals})
	}
	tools = allowAll(t, tool.Func("deeper", "", deeper))
	twice := astralistest.Together(calls("deeper", none{}), calls("deeper", none{}))
	_, err := new(disk).run(t, astralis.Define("test", deeper), scripted(script{"agent": {twice}}))
	stopped(t, err, journal.OverBudget, "more than 5 deep", "5 model calls")
}

// chat takes one turn of a conversation that is kept in the journal on d.
func chat(t *testing.T, d *disk, loop astralis.Loop, prompt string, replies ...astralistest.Reply) ([]model.Message, error) {
	t.Helper()
	m := &astralistest.Model{Script: script{"turn": replies}}
	opts := astralis.Options{Provider: m, Journal: store.NewWriter(d, d, "memory", "run", 0)}
	loop.MaxTurns, loop.Conversation = 9, new(astralis.Conversation)
	if len(d.data) > 0 {
		var err error
		opts.Past = d.read(t)
		opts.Journal = store.NewWriter(d, d, "memory", "run", len(opts.Past.Events))
		loop.Conversation, err = astralis.LoadConversation(opts.Past, strconv.Itoa(len(opts.Past.Root.Children)))
		must(t, err)
	}
	_, err := define(func(ctx context.Context) (string, error) {
		return astralis.Agent[string](ctx, "turn", astralis.Ask{System: "Be brief.", Prompt: prompt}, loop)
	}).Run(t.Context(), none{}, opts)

	run, sent := d.read(t), m.Requests()[len(m.Requests())-1]
	for _, e := range slices.Backward(run.Events) {
		if e.Type == journal.TypeInferenceRequest {
			stored, err := run.Request(e.Seq)
			must(t, err)
			equal(t, requestText(stored), requestText(&sent))
			break
		}
	}
	checkPaired(t, sent.Messages)
	return sent.Messages, err
}

func texts(messages []model.Message) (all []string) {
	for _, m := range messages {
		first, _, _ := strings.Cut(m.Content.Text(), ",")
		all = append(all, first)
	}
	return all
}

func TestChatGoesOnAfterACrashInATool(t *testing.T) {
	var d disk
	var ran []string
	loop := astralis.Loop{Tools: workshop(t, &ran)}
	must(t, errOf(chat(t, &d, loop, "one", text("1"))))
	must(t, errOf(chat(t, &d, loop, "two", astralistest.Together(use("open", "a"), use("open", "b")), text("2"))))
	d.crashAfter(t, journal.TypeToolCall, "2")
	expect[*astralis.GatewayError](t, errOf(chat(t, &d, loop, "three")))
	sent, err := chat(t, &d, loop, "four", text("4"))
	must(t, err)
	equal(t, texts(sent), []string{"one", "1", "two", "", "Interrupted", "Not run: the step stopped before this call.", "three", "four"})
	equal(t, ran, []string{"a", "b"})
	equal(t, bytes.Count(d.data, []byte("Be brief.")), 1)
	equal(t, bytes.Count(d.data, []byte(`"one"`)), 1)
}

func TestChatGoesOnFromACut(t *testing.T) {
	var d disk
	loop := astralis.Loop{Context: astralis.ContextLimits{Bytes: 4000}}
	for i := range 30 {
		sent, err := chat(t, &d, loop, fmt.Sprint("prompt ", i), text(strings.Repeat("reply ", 80)))
		must(t, err)
		equal(t, sent[0].Content.Text(), "prompt 0")
		if summaries := strings.Count(fmt.Sprint(sent), "Older turns"); summaries != min(1, len(payloads[journal.ContextCut](t, &d))) {
			t.Fatalf("turn %d has %d summaries", i, summaries)
		}
	}
	equal(t, len(payloads[journal.ContextCut](t, &d)) > 2, true)
}

func TestPromptThatWasNeverSentIsNotKept(t *testing.T) {
	m := &astralistest.Model{Script: script{"turn": {text("ok")}}}
	new(disk).succeeds(t, define(func(ctx context.Context) (string, error) {
		loop := astralis.Loop{MaxTurns: 1, Conversation: new(astralis.Conversation), Context: astralis.ContextLimits{Tokens: 1000}}
		_, err := astralis.Agent[string](ctx, "turn", astralis.Ask{Prompt: strings.Repeat("word ", 1000)}, loop)
		equal(t, as[*astralis.AgentError](t, err, "prompts 5032").Limit, astralis.ContextLimit)
		return astralis.Agent[string](ctx, "turn", astralis.Ask{Prompt: "short"}, loop)
	}), astralis.Options{Provider: m}, "ok")
	equal(t, texts(m.Requests()[0].Messages), []string{"short"})
}

func TestConversationServesOneStepAtATime(t *testing.T) {
	loop := astralis.Loop{MaxTurns: 1, Conversation: new(astralis.Conversation)}
	loop.Tools = allowAll(t, tool.Func("again", "", func(ctx context.Context, _ none) (string, error) {
		return astralis.Agent[string](ctx, "inner", astralis.Ask{Prompt: "p"}, loop)
	}))
	expect[*astralis.ConfigError](t, errOf(new(disk).run(t, agentWith(loop), scripted(script{"agent": {calls("again", none{})}}))), "its own")
}

func TestReplyThatTheJournalTidiesCanBeReplayed(t *testing.T) {
	untidy := func(context.Context, *model.Request) (*model.Reply, error) {
		return &model.Reply{Stop: model.StopToolUse, Content: model.Content{
			{Type: model.Thinking, Text: "bad \xff\xe2\x82 bytes \u2028", Opaque: []byte("{ \"sig\":\n\"\\u0041<\", \"n\": 1.50 }")},
			{Type: model.ToolCall, Name: "open", Arguments: "{\n \"id\": \"\\u00e9\"\n}"},
		}}, nil
	}
	m := &astralistest.Model{Info: model.Info{SamplingParams: []byte(`{ "top_k": 1 }`)}, Script: script{"agent": {untidy, answer(said{"done"})}}}
	new(disk).succeeds(t, agentWith(astralis.Loop{Tools: workshop(t, new([]string)), MaxTurns: 2}), astralis.Options{Provider: m}, "done")
}
