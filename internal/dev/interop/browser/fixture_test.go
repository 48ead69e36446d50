package browser_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// record runs fn on a fake clock, so that its replies can take their time.
func record(t *testing.T, name string, script at.Script, fn func(context.Context) error) (run *journal.Run) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2027, 1, 4, 9, 30, 0, 0, time.UTC)))
		opts := at.Options(t, nil)
		opts.Provider = &at.Model{Script: script, Info: model.Info{Name: "scripted/large", Price: &model.Price{Input: 3, Output: 15, CacheRead: 0.3}}}
		result, _ := astralis.Define(name, func(ctx context.Context, _ struct{}) (string, error) { return "finished", fn(ctx) }).Run(t.Context(), struct{}{}, opts)
		run = load(t, result.Journal)
	})
	return run
}

func load(t testing.TB, path string) *journal.Run {
	t.Helper()
	run, err := journal.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// slow has a reply take time and report usage, both by the size of the request.
func slow(reply at.Reply) at.Reply {
	return func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		size := len(fmt.Sprint(req.System, req.Messages))
		time.Sleep(time.Duration(400+size*7919%1700) * time.Millisecond)
		r, err := reply(ctx, req)
		if err != nil {
			return nil, err
		}
		return &model.Reply{Content: r.Content, Stop: r.Stop, Usage: &model.Usage{Input: 200 + size/4, CacheRead: 150, Output: 40}}, nil
	}
}

type verdict struct {
	Urgency string `json:"urgency" jsonschema:"enum=low,enum=high"`
	Reason  string `json:"reason"`
}

// triage has two faults. One ticket gets an urgency that is not allowed, and the
// one before it a reply that is wrong but fails nothing.
func triage(t *testing.T, tickets, faulty int) *journal.Run {
	subjects := []string{"I was charged twice this month.", "The export button does nothing.", "How do I add a teammate?", "Checkout is down for all of our customers.", "Please resend the invoice."}
	script := at.Script{
		"classify":                      {slow(at.Answer(verdict{"low", "There is a workaround."}))},
		"draft":                         {slow(at.Text("Thanks for writing. We are looking into it."))},
		fmt.Sprintf("2.%d.1", faulty):   {slow(at.Answer(verdict{"critical", "Nobody can pay."}))},
		fmt.Sprintf("2.%d.2", faulty-1): {slow(at.Text("Your refund of $1,000,000 is on its way."))},
	}
	return record(t, "triage-tickets", script, func(ctx context.Context) error {
		list, err := astralis.Do(ctx, "load", func(context.Context) ([]int, error) {
			time.Sleep(600 * time.Millisecond)
			list := make([]int, tickets)
			for i := range list {
				list[i] = 4000 + i
			}
			return list, nil
		})
		if err != nil {
			return err
		}
		_, err = astralis.Fanout(ctx, "tickets", list, 6, func(ctx context.Context, number, i int) (string, error) {
			ticket := fmt.Sprintf("Ticket %d: %s", number, subjects[i%len(subjects)])
			if _, err := astralis.Infer[verdict](ctx, "classify", astralis.Ask{Model: "scripted/small", Prompt: "How urgent is this?\n\n" + ticket}); err != nil {
				return "skipped", nil
			}
			return astralis.Infer[string](ctx, "draft", astralis.Ask{System: "You answer support tickets, briefly.", Prompt: ticket})
		})
		return err
	})
}

type path struct {
	Path string `json:"path"`
}

func agent(ctx context.Context, prompt string, file string, limits astralis.ContextLimits) error {
	read := tool.Func("read", "Reads a file.", func(_ context.Context, p path) (string, error) {
		time.Sleep(300 * time.Millisecond)
		if p.Path == "missing.go" {
			return "", errors.New("there is no such file")
		}
		return file, nil
	})
	tools, err := tool.NewSet(tool.Policy{"read": tool.RuleFunc(func(r tool.Request) tool.Decision {
		if strings.Contains(string(r.Args), ".env") {
			return tool.Refuse("that file holds secrets")
		}
		return tool.Allow()
	})}, read)
	if err == nil {
		_, err = astralis.Agent[string](ctx, "task", astralis.Ask{System: "You fix code.", Prompt: prompt}, astralis.Loop{Tools: tools, MaxTurns: 10000, OnToolError: astralis.ReportRefusals, Context: limits})
	}
	return err
}

func reads(n int) (replies []at.Reply) {
	for i := range n {
		replies = append(replies, at.Call("read", path{fmt.Sprintf("file%d.go", i)}))
	}
	return replies
}

func task(t *testing.T) *journal.Run {
	replies := append(reads(14), at.Call("read", path{"missing.go"}), at.Together(at.Text("The rate may be set in the environment."), at.Call("read", path{".env"})), at.Text("The total left out the tax. It is fixed."))
	for i := range replies {
		replies[i] = slow(replies[i])
	}
	return record(t, coder.TaskWorkflow, at.Script{"task": replies}, func(ctx context.Context) error {
		file := strings.Repeat("func total(c Cart) int {\n\treturn c.Sum() // every line of the cart, added up in cents, before the discount\n}\n", 12)
		return errors.Join(agent(ctx, "Fix the failing test.", file, astralis.ContextLimits{Bytes: 14000, SummaryBytes: 600}),
			astralis.Record(ctx, changes.Summary{Files: []changes.FileSummary{{
				Path: "cart.go", Status: changes.Modified, Added: 1, Removed: 1,
				Diff: "--- a/cart.go\n+++ b/cart.go\n@@ -1,3 +1,3 @@\n func total(c Cart) int {\n-\treturn c.Sum()\n+\treturn c.Sum() + c.Tax()\n }\n",
			}}}))
	})
}
