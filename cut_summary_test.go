package astralis_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

var everyPolicy = []astralis.ContextPolicy{astralis.Summarize, astralis.KeepFileReferences, astralis.KeepRecent}

// fileText is the text of a file, with a line of its own in the middle.
func fileText(name string, size int) string {
	filler := strings.Repeat("some ordinary line\n", size/40)
	return filler + "the word of " + name + "\n" + filler
}

// studyTools returns the tools read, whose results have about the given size, run, which exits with 1, and recall.
func studyTools(t testing.TB, size int) *tool.Set {
	read := tool.Func("read", "", func(_ context.Context, args toolArgs) (string, error) { return fileText(args.ID, size), nil })
	run := tool.Func("run", "", func(_ context.Context, args toolArgs) (tool.Result, error) {
		return tool.Result{Text: fileText(args.ID, size), Details: []byte(`{"exitCode":1}`)}, nil
	})
	return allowAll(t, readOnly(repeatable(read)), repeatable(run), astralis.RecallTool())
}

func reads(n int, remark string) (replies []astralistest.Reply) {
	for _, file := range numbered(n) {
		replies = append(replies, astralistest.Together(text(remark), use("read", file)))
	}
	return replies
}

func allText(messages []model.Message) string {
	var all strings.Builder
	for _, m := range messages {
		all.WriteString(m.Content.Text() + "\n")
	}
	return all.String()
}

// conversing is a workflow with a step of one conversation for each prompt.
func conversing(loop astralis.Loop, prompts ...string) *flow {
	return define(func(ctx context.Context) (reply string, err error) {
		loop.MaxTurns = 100
		loop.Conversation = new(astralis.Conversation)
		for _, prompt := range prompts {
			if reply, err = astralis.Agent[string](ctx, "turn", astralis.Ask{Prompt: prompt}, loop); err != nil {
				return "", err
			}
		}
		return reply, nil
	})
}

func TestOldResultsAreDroppedFirstAndCanBeRecalled(t *testing.T) {
	byID := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		id := regexp.MustCompile(`run \{"id":"check"\} -> exit status 1; id (\w+)`).FindStringSubmatch(allText(req.Messages))
		return calls("recall", map[string]string{"id": id[1]})(ctx, req)
	}
	replies := slices.Concat([]astralistest.Reply{use("run", "check")}, reads(100, "Next."),
		[]astralistest.Reply{byID, calls("recall", map[string]string{"query": "WORD file3.go"}), text("done")})
	m := &astralistest.Model{Script: script{"agent": replies}}
	loop := astralis.Loop{Tools: studyTools(t, 4000), MaxTurns: 200, Context: astralis.ContextLimits{Bytes: 100_000, Policy: astralis.Summarize}}
	var d disk
	d.succeeds(t, talker(0, loop), astralis.Options{Provider: m}, "done")

	requests, extending := m.Requests(), 0
	equal(t, len(requests), len(replies)) // no summary was needed
	for i, req := range requests[1:] {
		checkPaired(t, req.Messages)
		equal(t, len(req.Messages), 2*i+3)
		if before := requests[i].Messages; reflect.DeepEqual(before, req.Messages[:len(before)]) {
			extending++
		}
	}
	if extending < len(requests)*9/10 {
		t.Errorf("%d of %d requests extend the one before", extending, len(requests))
	}
	equal(t, lastText(requests[102]), fileText("check", 4000))
	equal(t, regexp.MustCompile(`^id \w+: read \{"id":"file3.go"\} -> ok\n  101: the word of file3.go\n$`).MatchString(lastText(requests[103])), true)
}

func TestRecallPagesALongResult(t *testing.T) {
	want := strings.Repeat("é", 3000) + fileText("long", 20_000)
	long := repeatable(tool.Func("long", "", func(context.Context, none) (string, error) { return want, nil }))
	tools, err := tool.Join(studyTools(t, 4000), allowAll(t, long))
	must(t, err)
	var d disk
	loop := astralis.Loop{Tools: tools, Context: astralis.ContextLimits{Policy: astralis.Summarize}}
	must(t, errOf(chat(t, &d, loop, "one", calls("long", none{}), use("read", "a"), text("1"))))

	// The next turn has less room, and only the journal to recall from.
	var id, got string
	next := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		offset := 0
		if id == "" {
			id = regexp.MustCompile(`long \{\} -> ok; id (\w+)`).FindStringSubmatch(allText(req.Messages))[1]
		} else {
			page, note, more := strings.Cut(lastText(*req), "[Showing")
			if got += page; !more {
				return text("2")(ctx, req)
			}
			offset, _ = strconv.Atoi(regexp.MustCompile(`offset=(\d+)`).FindStringSubmatch(note)[1])
		}
		return calls("recall", map[string]any{"id": id, "offset": offset})(ctx, req)
	}
	loop.Context.Bytes = 20_000
	must(t, errOf(chat(t, &d, loop, "two", slices.Repeat([]astralistest.Reply{next}, 9)...)))
	equal(t, got, want)
}

func TestTheModelSummarisesWhenStubsAreNotEnough(t *testing.T) {
	remark := strings.Repeat("A long thought. ", 60)
	loop := astralis.Loop{Tools: studyTools(t, 1000), MaxTurns: 100, Context: astralis.ContextLimits{Bytes: 16_000, Policy: astralis.Summarize}}
	outage := astralistest.Fail(&model.Error{Kind: model.Outage, Message: "down"})
	summaries := 0
	summary := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		summaries++
		equal(t, len(req.Tools) == 0 && strings.Contains(lastText(*req), "Fix main.go."), true)
		equal(t, strings.Contains(lastText(*req), "My notes."), summaries > 1)
		if summaries == 2 {
			return outage(ctx, req)
		}
		return text("My notes.")(ctx, req)
	}
	recall := calls("recall", map[string]string{"query": "word of file0.go"})
	m := &astralistest.Model{Script: script{"agent": append(reads(30, remark), recall, text("done")), "summary": {summary}}}
	var d disk
	d.succeeds(t, talker(0, loop), astralis.Options{Provider: m}, "done")

	cuts := payloads[journal.ContextCut](t, &d)
	equal(t, []bool{cuts[0].ByModel, cuts[1].ByModel, cuts[2].ByModel}, []bool{true, false, true})
	equal(t, strings.Contains(cuts[1].Summary, `read {"id":"file`), true)
	equal(t, d.read(t).Spend().Calls, 32+summaries)
	equal(t, resume.Sealed(d.read(t).Step("1.1")), true)
	summarised := false
	for _, req := range m.Requests() {
		if req.Origin.StepName == "summary" {
			summarised = true
			continue
		}
		checkPaired(t, req.Messages)
		equal(t, req.Messages[0].Content.Text(), "Fix main.go.")
		equal(t, strings.Count(allText(req.Messages), "My notes.") == 1, summarised)
	}
	equal(t, strings.Contains(lastText(m.Requests()[len(m.Requests())-1]), "the word of file0.go"), true)
}

func TestEveryPolicyKeepsTheUsersWordsAndTheAgreedPlan(t *testing.T) {
	rule := "Never touch vendor/. " + strings.Repeat("I mean it. ", 100)
	plan := strings.Repeat("A step of the plan.\n", 50)
	for _, policy := range everyPolicy {
		m := &astralistest.Model{Script: script{
			"1": {text("Hello.")}, "2": {text(plan)}, "3": append(reads(60, strings.Repeat("Hm. ", 200)), text("done")), "summary": {text("Notes.")},
		}}
		var d disk
		loop := astralis.Loop{Tools: studyTools(t, 4000), Context: astralis.ContextLimits{Bytes: 30_000, Policy: policy}}
		d.succeeds(t, conversing(loop, "hi", rule, "go ahead"), astralis.Options{Provider: m}, "done")
		equal(t, len(payloads[journal.ContextCut](t, &d)) > 3, true)
		var kept []string
		for _, message := range m.Requests()[len(m.Requests())-1].Messages[:5] {
			kept = append(kept, message.Content.Text())
		}
		equal(t, kept, []string{"hi", "Hello.", rule, plan, "go ahead"})
	}
}

func TestALargeExchangeGoesBeforeTheUsersWordsDo(t *testing.T) {
	rule := strings.Repeat("A rule. ", 1500)
	for _, policy := range everyPolicy {
		m := &astralistest.Model{Script: script{
			"1": {text("ok")}, "2": {text("ok")}, "3": {use("read", strings.Repeat("x", 20_000)), text("done")}, "summary": {text("Notes.")},
		}}
		loop := astralis.Loop{Tools: studyTools(t, 100), Context: astralis.ContextLimits{Bytes: 30_000, Policy: policy}}
		new(disk).succeeds(t, conversing(loop, "hi", rule, "go ahead"), astralis.Options{Provider: m}, "done")
		equal(t, strings.Contains(allText(m.Requests()[len(m.Requests())-1].Messages), rule), true)
	}
}

func TestARedoneStepIsSummarisedAfresh(t *testing.T) {
	loop := astralis.Loop{Tools: studyTools(t, 100), Context: astralis.ContextLimits{Bytes: 16_000, Policy: astralis.Summarize}}
	w := conversing(loop, "study", strings.Repeat("next ", 1200))
	var d disk
	for i, version := range []string{"OLD", "NEW"} {
		m := &astralistest.Model{Script: script{
			"1": append(reads(10, strings.Repeat(version, 300)), text("studied")), "2": {text("done")}, "summary": {text("Notes on " + version)},
		}}
		opts := astralis.Options{Provider: m}
		opts.Choices.Redo = []string{"1"}[:i]
		d.succeeds(t, w, opts, "done")
		equal(t, strings.Contains(allText(m.Requests()[len(m.Requests())-1].Messages), "Notes on "+version), true)
	}
}

func TestATranscriptThatIsShortenedSplitsNoSecret(t *testing.T) {
	const secret = "sk-live-ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	loop := astralis.Loop{Tools: studyTools(t, 0), MaxTurns: 9, Context: astralis.ContextLimits{Bytes: 16_000, Policy: astralis.Summarize}}
	opts := scripted(script{"agent": {use("read", strings.Repeat(secret, 2000)), text("done")}, "summary": {text("Notes.")}})
	opts.Secrets = []string{secret}
	var d disk
	must(t, errOf(d.run(t, talker(0, loop), opts)))
	equal(t, bytes.Contains(d.data, []byte("<transcript>")), true)
	equal(t, bytes.Contains(d.data, []byte("sk-live")) || bytes.Contains(d.data, []byte("XYZ0123")), false)
}

func TestAConversationThatIsCompactedTwiceLoads(t *testing.T) {
	var want []model.Message
	var d disk
	d.succeeds(t, define(func(ctx context.Context) (string, error) {
		loop := astralis.Loop{Tools: studyTools(t, 100), MaxTurns: 9, Conversation: new(astralis.Conversation)}
		must(t, errOf(astralis.Agent[string](ctx, "turn", astralis.Ask{Prompt: "Read."}, loop)))
		must(t, errOf(astralis.Agent[string](ctx, "thanks", astralis.Ask{Prompt: "Thanks."}, loop)))
		for _, limit := range []int{100_000, 10_000} {
			cut, err := astralis.Compact(ctx, "compact", astralis.Compaction{Conversation: loop.Conversation, Context: astralis.ContextLimits{Bytes: limit}})
			must(t, err)
			equal(t, cut, true)
		}
		want = loop.Conversation.Messages()
		return "done", nil
	}), scripted(script{"turn": append(reads(1, ""), text(strings.Repeat("Long. ", 500))), "thanks": {text("ok")}, "summary": {text("Notes.")}}), "done")
	loaded, err := astralis.LoadConversation(d.read(t), "4")
	must(t, err)
	equal(t, loaded.Messages(), want)
}

func TestAChatGoesOnWhenWhatWasPastedNoLongerFits(t *testing.T) {
	for _, policy := range everyPolicy {
		var d disk
		loop := astralis.Loop{Context: astralis.ContextLimits{Bytes: 4000, Policy: policy}}
		must(t, errOf(chat(t, &d, loop, "hi", text("ok"))))
		for i := range 10 {
			must(t, errOf(chat(t, &d, loop, fmt.Sprint("rule ", i), text("ok"))))
			sent, err := chat(t, &d, loop, strings.Repeat("log ", 300), text("ok"))
			must(t, err)
			equal(t, strings.Count(allText(sent), "\nrule "), i+1)
		}
	}
}

func TestTheListingIsInOrderAndGivesExitStatuses(t *testing.T) {
	replies := slices.Concat([]astralistest.Reply{use("read", "main.go"), use("run", "check")}, reads(20, ""))
	// main.go is kept at first, and goes when the newer reads of it fill the room.
	for i := range 20 {
		replies = append(replies, use("read", fmt.Sprint(i, "/main.go")))
	}
	var d disk
	loop := astralis.Loop{Tools: studyTools(t, 2000), MaxTurns: 100, Context: astralis.ContextLimits{Bytes: 32_000}}
	d.succeeds(t, talker(0, loop), scripted(script{"agent": append(replies, text("done"))}), "done")
	cuts := payloads[journal.ContextCut](t, &d)
	equal(t, strings.Contains(cuts[0].Summary, `"main.go"`), false)
	lines := strings.Split(cuts[len(cuts)-1].Summary, "\n")
	equal(t, strings.HasPrefix(lines[1], `read {"id":"main.go"} -> ok`), true)
	equal(t, strings.HasPrefix(lines[2], `run {"id":"check"} -> exit status 1`), true)
}

func TestCompact(t *testing.T) {
	m := &astralistest.Model{Script: script{
		"first":   append(reads(3, ""), text("I read them.")),
		"summary": {text("My notes.")},
		"second":  {calls("recall", map[string]string{"query": "word of file1.go"}), text("done")},
	}}
	var compacted []model.Message
	var d disk
	d.succeeds(t, define(func(ctx context.Context) (string, error) {
		loop := astralis.Loop{Tools: studyTools(t, 1000), MaxTurns: 9, Conversation: new(astralis.Conversation)}
		must(t, errOf(astralis.Agent[string](ctx, "first", astralis.Ask{Prompt: "Read."}, loop)))
		for _, want := range []bool{true, false} {
			cut, err := astralis.Compact(ctx, "compact", astralis.Compaction{Conversation: loop.Conversation, Focus: "the names"})
			must(t, err)
			equal(t, cut, want)
		}
		compacted = loop.Conversation.Messages()
		return astralis.Agent[string](ctx, "second", astralis.Ask{Prompt: "Go on."}, loop)
	}), astralis.Options{Provider: m}, "done")

	requests := m.Requests()
	equal(t, strings.HasSuffix(lastText(requests[4]), "the names"), true)
	equal(t, regexp.MustCompile(`^Read.\n\[Older.*\nMy notes.\nI read them.\nGo on.\n$`).MatchString(allText(requests[5].Messages)), true)
	equal(t, strings.Contains(lastText(requests[6]), "the word of file1.go"), true)
	loaded, err := astralis.LoadConversation(d.read(t), "2")
	must(t, err)
	equal(t, loaded.Messages(), compacted)
}

// An erratic model slips in every way, and its reply follows from the request alone.
type erratic struct {
	seed  uint64
	turns int

	mu   sync.Mutex
	sent []string
}

func (*erratic) Secrets() []string { return nil }

func (*erratic) Describe(context.Context, string) (model.Info, error) {
	return model.Info{Name: "erratic/model", ContextWindow: 4000}, nil
}

func (e *erratic) Generate(ctx context.Context, req *model.Request, _ func(model.Delta)) (*model.Reply, error) {
	request := requestText(req)
	e.mu.Lock()
	e.sent = append(e.sent, request)
	e.mu.Unlock()
	hash, _ := strconv.ParseUint(digest(request), 16, 64)
	r := rand.New(rand.NewPCG(e.seed, hash))
	if req.Origin.StepName == "summary" {
		return pick(r, text("Notes "+digest(request)), text("More notes."), replying(model.StopEnd))(ctx, req)
	}
	turn := 0
	for _, m := range req.Messages {
		n, _ := strconv.Atoi(strings.Split(m.CallID, "/")[0])
		turn = max(turn, n)
	}
	call := func(i int, name, args string) model.Block {
		return model.Block{Type: model.ToolCall, ID: fmt.Sprint(turn+1, "/", i), Name: name, Arguments: args}
	}
	remark := model.Block{Type: model.Text, Text: strings.Repeat("Hm. ", pick(r, 1, 10, 400))}
	file := fmt.Sprintf(`{"id":"file%d.go"}`, turn)
	reply := pick(r,
		replying(model.StopToolUse, remark, call(0, "read", file)),
		replying(model.StopToolUse, remark, call(0, "Read", file), call(1, "read", `{"ID":"b"}`), call(2, "run", file)),
		replying(model.StopToolUse, call(0, "recall", `{"query":"word"}`), call(1, "read", file)),
		replying(model.StopLength, call(0, "read", `{"id":`)),
		pick(r, replying(model.StopEnd), astralistest.Fail(&model.Error{Kind: model.Malformed, Message: "unparsed"})),
	)
	if turn >= e.turns {
		reply = text("done " + digest(request))
	}
	return reply.WithUsage(len(request)/4, 10)(ctx, req)
}

func TestAnErraticAgentEndsTheSameWhereverItCrashes(t *testing.T) {
	met := map[string]bool{}
	for seed := range uint64(6) {
		loop := astralis.Loop{Tools: studyTools(t, 2000), MaxTurns: 200, MaxRepeats: 3, OnToolError: astralis.ReportRefusals}
		loop.Context.Policy = pick(rand.New(rand.NewPCG(seed, 0)), astralis.Summarize, astralis.Summarize, astralis.KeepRecent)
		w := talker(9, loop)
		whole, first := new(disk), &erratic{seed: seed, turns: 14}
		want, err := whole.run(t, w, astralis.Options{Provider: first})
		must(t, err)
		for _, cut := range payloads[journal.ContextCut](t, whole) {
			met[fmt.Sprint(cut.Policy, cut.ByModel, len(cut.Stubs) > 0)] = true
		}
		var kept []byte
		for line := range bytes.Lines(whole.data) {
			kept = append(kept, line...)
			again := &erratic{seed: seed, turns: first.turns}
			(&disk{data: slices.Clone(kept)}).succeeds(t, w, astralis.Options{Provider: again}, want)
			equal(t, strings.Join(again.sent, "\n"), strings.Join(first.sent[len(first.sent)-len(again.sent):], "\n"))
		}
	}
	equal(t, len(met), 4) // stubs, a summary, the listing in its place, and the other policy
}
