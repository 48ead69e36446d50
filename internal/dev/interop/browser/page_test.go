package browser_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/journal"
)

const selected = ".row[aria-selected=true]"

func TestPage(t *testing.T) {
	browser := startBrowser(t)

	t.Run("the changes of each turn", func(t *testing.T) {
		run := record(t, coder.ChatWorkflow, at.Script{"task": {at.Text("Done.")}}, func(ctx context.Context) (err error) {
			for _, name := range []string{"one.go", "two.go"} {
				summary := changes.Summary{Files: []changes.FileSummary{{Path: changes.Path(name), Status: changes.Created}}}
				err = errors.Join(err, agent(ctx, "Write it.", "", astralis.ContextLimits{}), astralis.Record(ctx, summary))
			}
			return err
		})
		browser.open(t, written(t, run)).shows("#changes", "Step 1 · task", "one.go", "Step 2 · task", "two.go")
	})

	t.Run("faults among a thousand items", func(t *testing.T) {
		p := browser.open(t, written(t, triage(t, 1000, 738)))
		p.shows("#notices", "went on after a failure")
		p.shows(selected, "2.738.1")
		p.shows("#detail", "Ticket 4737", `"urgency": "critical"`, "/urgency")
		p.shows("#figures", "3,001", "1 failed", "1,999")
		p.shows("#models", "scripted/small\t1,000\t$0.87", "scripted/large\t999", "150,000")
		p.shows("#timeline", "up to 6 at once")

		p.click("#failed")
		p.shows("#count", "1 of 3,001")
		p.click("#failed")
		p.filter("REFUND of $1")
		p.shows(selected, "2.737.2")
		p.shows("#count", "2 of 3,001") // the reply, and the worker that returned it
		p.shows("#detail mark", "refund of $1")
		p.press("x")
		p.shows("#detail", "No step matches")

		p.click("#notices button")
		p.shows(selected, "2.738.1")
		for _, move := range [][2]string{{kb.ArrowLeft, "tickets[737]"}, {kb.ArrowLeft + kb.ArrowDown, "tickets[738]"}, {kb.ArrowRight + kb.ArrowRight, "2.739.1"}, {kb.End, "tickets[999]"}, {kb.Home, "triage-tickets"}} {
			p.press(move[0])
			p.shows(selected, move[1])
			p.shows("#detail", move[1])
		}
		if p.eval(`document.querySelectorAll(".row").length < 100`) != "true" {
			t.Error("rows that are out of view are laid out")
		}
	})

	t.Run("a workflow", func(t *testing.T) {
		p := browser.open(t, written(t, triage(t, 40, 4)))
		p.looks("workflow", 1280, "light")
		p.looks("workflow", 1280, "dark")
		p.click("#timeline canvas")
		p.shows("#detail", "Reply", "150 cached")
		if p.eval(`document.querySelector("#detail .pill").innerText`) != "done" {
			t.Error("a click on the timeline did not lead to its step")
		}
		p.looks("workflow", 360, "light")
	})

	t.Run("a task", func(t *testing.T) {
		run := task(t)
		p := browser.open(t, written(t, run))
		p.shows("#changes", "cart.go", "+\treturn c.Sum() + c.Tax()")
		p.shows("#context", "Context use", "cut")
		p.shows("#detail", "Fix the failing test.", "Context cut", "Refused: read", "that file holds secrets", "Error from read", "It is fixed.")
		p.looks("task", 1280, "light")
		p.looks("task", 360, "dark")

		for _, action := range run.Step("1").Actions {
			request, err := run.Request(action.Begin.Seq)
			if err != nil {
				continue // a tool call
			}
			var want []string
			for _, m := range request.Messages {
				want = append(want, string(m.Role)+fmt.Sprintf("%.12s", m.Content.Text()))
			}
			got := p.eval(fmt.Sprintf(`messagesOf(%d).map((m) => m.role + (m.content[0].text ?? "").slice(0, 12))`, action.Begin.Seq))
			if got != strings.Join(want, ",") {
				t.Fatalf("the page has request %d as\n%s\nand the journal as\n%s", action.Begin.Seq, got, strings.Join(want, ","))
			}
		}
	})

	t.Run("a long conversation", func(t *testing.T) {
		p := browser.open(t, written(t, conversation(t, 200)))
		p.shows("#detail", "Show later events (705)")
		p.click("#detail > button")
		p.shows("#detail", "Show later events (605)", "file40.go")
		p.click(`[data-seq="12"] summary`)
		p.shows(`[data-seq="12"]`, "You fix code.", "Read them all.", "file1.go")
		p.filter("file177.go")
		p.shows("#detail mark", "file177.go")
		p.shows("#detail", "Show earlier events")
		p.shows("#figures", "unknown", "0 of 201 calls reported")
	})

	t.Run("recorded text stays text", func(t *testing.T) {
		const markup = `</script></title><!--<script>console.log(1)</script><img src=x onerror=console.log(2)> {{style}} &amp;`
		run := record(t, markup, at.Script{"1": {at.Text(markup)}}, func(ctx context.Context) error {
			_, err := astralis.Infer[string](ctx, markup, astralis.Ask{Prompt: markup, Model: markup})
			return errors.Join(err, astralis.Record(ctx, custom{markup, 1<<62 + 1}), errors.New(markup))
		})
		p := browser.open(t, written(t, run))
		for _, where := range []string{"title", "h1", "#notices", "#models", "#tree", "#detail"} {
			p.shows(where, markup)
		}
		p.click("#detail summary")
		p.shows("#detail", "4611686018427387905")
		p.click("#step-1")
		p.shows("#detail pre", markup)
		if p.eval("document.images.length") != "0" {
			t.Error("recorded text became an element")
		}
		p.looks("markup", 360, "light")
	})

	t.Run("a run that parks for a day", func(t *testing.T) {
		var parked, resumed []byte
		synctest.Test(t, func(t *testing.T) {
			flow := astralis.Define("mail", func(ctx context.Context, _ int) (astralis.Decision, error) {
				time.Sleep(time.Second)
				return astralis.Approve(ctx, "send", "Send it?", "Dear Ada")
			})
			opts := astralis.Options{RunsDir: t.TempDir(), Park: true}
			result, _ := flow.Run(t.Context(), 0, opts)
			parked = written(t, load(t, result.Journal))
			time.Sleep(24 * time.Hour)
			opts.Choices.Answers = map[string]astralis.Decision{"1": {Approved: true, Note: "Go ahead.", Approver: "test"}}
			if _, err := flow.Resume(t.Context(), result.Journal, opts); err != nil {
				t.Fatal(err)
			}
			resumed = written(t, load(t, result.Journal))
		})
		p := browser.open(t, parked)
		p.shows("#notices", "Waiting for an answer. Send it?")
		p.shows("#detail", "unfinished")
		p = browser.open(t, resumed)
		p.shows("#figures", "2.0 s")
		p.click("#step-1")
		p.shows("#detail", "Attempt 2", "Approved", "Dear Ada", "Go ahead.")
	})

	t.Run("a run that was cut short", func(t *testing.T) {
		whole := task(t)
		for _, events := range []int{1, 3} {
			cut := new(journal.Run)
			for _, e := range whole.Events[:events] {
				if err := cut.Add(e); err != nil {
					t.Fatal(err)
				}
			}
			cut.Status = journal.StatusCrashed
			browser.open(t, written(t, cut)).shows("#notices", "astralis resume "+cut.ID)
		}
	})
}

type custom struct {
	Text string
	ID   int64
}

func (custom) EventType() journal.Type { return "</script>" }

func conversation(t *testing.T, turns int) *journal.Run {
	return record(t, "talk", at.Script{"task": append(reads(turns), at.Text("Done."))}, func(ctx context.Context) error {
		return agent(ctx, "Read them all.", strings.Repeat("text ", 50), astralis.ContextLimits{Tokens: 1 << 20})
	})
}
