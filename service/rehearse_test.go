package service_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/service"
	"github.com/astralis-go/astralis/tool"
)

// replying returns a workflow's function that drafts a reply with the prompt, and has that approved.
func replying(prompt string) func(context.Context, string) (string, error) {
	return func(ctx context.Context, ticket string) (string, error) {
		draft, err := astralis.Infer[string](ctx, "draft", astralis.Ask{Prompt: prompt + ticket})
		if err == nil {
			_, err = astralis.Approve(ctx, "send", "Send it?", draft)
		}
		return draft, err
	}
}

func drafts() service.Options {
	return service.Options{Run: astralis.Options{Provider: &astralistest.Model{Script: astralistest.Script{"draft": {astralistest.Text("Sorry.")}}}}}
}

func ExampleService_Rehearse() {
	dir, err := os.MkdirTemp("", "runs")
	check(err)
	defer os.RemoveAll(dir)
	ctx := context.Background()
	opts := drafts()
	opts.Run.RunsDir, opts.Run.RunID, opts.Run.Park = dir, "ticket-42", true
	_, _ = astralis.Define("reply", replying("Answer: ")).Run(ctx, "It is late.", opts.Run) // it parks

	replies := service.New(service.Folder(dir), astralis.Define("reply", replying("Answer kindly: ")), service.Options{})
	report, err := replies.Rehearse(ctx)
	check(err)
	for _, stop := range report.Stops {
		why, _, _ := strings.Cut(stop.Why, "\n") // the difference follows
		fmt.Println(stop.RunID, why)
	}
	// Output:
	// ticket-42 step 1 (infer "draft") differs from the journal: its request has changed
}

func TestARunThatAnEditHasStoppedGoesOnOnceRepliesAreKept(t *testing.T) {
	dir := t.TempDir()
	old := newService(t, dir, drafts(), replying("Answer: "))
	stop := serve(t, old)
	start(t, old, "parked", "a")
	wait(t, old, "parked", journal.StatusParked)
	stop()
	start(t, old, "queued", "b")

	edited := newService(t, dir, service.Options{}, replying("Answer kindly: "))
	keeping := newService(t, dir, service.Options{Run: astralis.Options{KeepReplies: true}}, replying("Answer kindly: "))
	for s, want := range map[*service.Service[string, string]]int{old: 0, edited: 1, keeping: 0} {
		report, err := s.Rehearse(t.Context())
		must(t, err)
		if report.Runs != 2 || len(report.Stops) != want || want == 1 && (report.Stops[0].RunID != "parked" || report.Stops[0].StepID != "1") {
			t.Errorf("the report is %+v, want %d stops", report, want)
		}
	}

	must(t, old.Cancel(t.Context(), "queued"))
	must(t, old.Answer(t.Context(), "parked", "send", true))
	stop = serve(t, edited)
	if run := wait(t, edited, "parked", journal.StatusParked); run.Err == nil {
		t.Fatal("the edit did not stop the run")
	}
	stop()
	serve(t, keeping) // the same program, and nobody answers again
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, err := range keeping.Follow(ctx, "parked", 0) {
		must(t, err)
	}
	if run := wait(t, keeping, "parked", journal.StatusDone); run.Output != "Sorry." {
		t.Errorf("the output is %q", run.Output)
	}
}

func TestARehearsalSaysWhichRunsItCouldNotFollow(t *testing.T) {
	confirm := tool.Func("confirm", "", func(ctx context.Context, _ struct{}) (astralis.Decision, error) {
		return astralis.Approve(ctx, "inner", "Go on?", "")
	})
	tools, err := tool.NewSet(tool.Policy{"confirm": tool.Unrestricted{}}, confirm)
	must(t, err)
	s := newService(t, t.TempDir(), service.Options{}, func(ctx context.Context, inTool bool) (int, error) {
		if !inTool {
			return asksForANumber(ctx, 0)
		}
		_, err := astralis.Tool(ctx, tools, "confirm", struct{}{})
		return 0, err
	})
	serve(t, s)
	for id, inTool := range map[string]bool{"inside": true, "outside": false} {
		start(t, s, id, inTool)
		wait(t, s, id, journal.StatusParked)
	}
	report, err := s.Rehearse(t.Context())
	must(t, err)
	if fmt.Sprint(report) != "{2 [] [inside]}" {
		t.Errorf("the report is %v", report)
	}
}
