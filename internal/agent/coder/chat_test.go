package coder_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/model"
)

// A fickle model reads, talks, slips and fails at random. The name of each is its window.
type fickle struct {
	*rand.Rand
	calls     int
	interrupt func()
	last      *model.Request // that was not for a summary
}

func (*fickle) Secrets() []string { return nil }

func (*fickle) Describe(_ context.Context, name string) (model.Info, error) {
	info := model.Info{Name: name}
	_, err := fmt.Sscanf(name, "window/%d", &info.ContextWindow)
	return info, err
}

func (f *fickle) Generate(ctx context.Context, req *model.Request, _ func(model.Delta)) (*model.Reply, error) {
	f.calls++
	isSummary := req.Origin.StepName == "summary"
	if !isSummary {
		f.last = req
	}
	reply := &model.Reply{Stop: model.StopEnd, Content: model.TextContent(strings.Repeat("Hm. ", 1+f.IntN(600)))}
	call := func(name, args string) {
		reply.Content = append(reply.Content, model.Block{Type: model.ToolCall, ID: fmt.Sprint(f.calls, "-", len(reply.Content)), Name: name, Arguments: args})
	}
	switch n := f.IntN(30); {
	case n == 0:
		f.interrupt()
		return nil, ctx.Err()
	case n < 4:
		return nil, &model.Error{Kind: []model.ErrorKind{"", model.Malformed, model.Overflow}[n-1], Message: "no"}
	case n == 4:
		reply.Content = nil
	case n == 5:
		reply.Stop = model.StopLength
		call("read", `{"pa`)
	case n == 6:
		call("recall", `{"query":"line"}`)
	case n == 7:
		call("ls", "{}")
		f.interrupt()
	case n > 12 && !isSummary:
		for range 1 + f.IntN(3) {
			call("read", fmt.Sprintf(`{"path":"file","offset":%d}`, f.IntN(400)))
		}
	}
	return reply, nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnyChatKeepsTheUsersWordsAndReplays(t *testing.T) {
	s := newSession(t)
	must(t, os.WriteFile(filepath.Join(s.Dir, "file"), []byte(strings.Repeat("a line\n", 800)), 0o600))
	agent, err := s.NewAgent(coder.Options{Permissions: mode.ReadOnly.Permissions()})
	must(t, err)
	defer agent.Close()

	for seed := range uint64(10) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			f := &fickle{Rand: rand.New(rand.NewPCG(seed, 0))}
			chat := s.NewChat(agent, "")
			for i := range 20 {
				chat = takeRandomStep(t, s, agent, chat, f, fmt.Sprintf("Rule %d.", i))
			}
			must(t, chat.Close())
			_, err := coder.ReplayChat(t.Context(), chat.Path())
			must(t, err)
		})
	}
}

// takeRandomStep sends the prompt, or compacts, reopens or forks the chat, and returns the one to go on with.
func takeRandomStep(t *testing.T, s session.Session, agent *coder.Coder, chat *coder.Chat, f *fickle, prompt string) *coder.Chat {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f.interrupt = cancel
	opts := astralis.Options{Provider: f, Model: fmt.Sprint("window/", 12_000+8000*f.IntN(2))}
	chat.MaxModelCalls = 7

	switch n, turns := f.IntN(10), chat.Turns(); {
	case n < 2:
		_, _ = chat.Compact(ctx, "", opts) // it may be interrupted
	case n == 2 && len(turns) > 0:
		must(t, chat.Close())
		reopened, err := s.OpenChat(agent, chat.Path())
		must(t, err)
		return reopened
	case n == 3 && len(turns) > 0:
		fork, err := s.ForkChat(ctx, agent, chat, turns[f.IntN(len(turns))])
		must(t, err)
		must(t, chat.Close())
		return fork
	default:
		if _, err := chat.Send(ctx, prompt, opts); err == nil {
			checkRules(t, chat, f.last)
		}
	}
	return chat
}

// checkRules fails unless the request has the prompt of every turn in the thread that was answered.
func checkRules(t *testing.T, chat *coder.Chat, req *model.Request) {
	sent := map[string]bool{}
	for _, m := range req.Messages {
		sent[m.Content.Text()] = true
	}
	for _, turn := range chat.Thread() {
		if turn.Step.Status() == "done" && turn.Prompt != "/compact" && !sent[turn.Prompt] {
			t.Fatalf("%q is lost", turn.Prompt)
		}
	}
}
