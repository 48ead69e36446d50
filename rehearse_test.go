package astralis_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// rehearses requires that the code would resume the run, or else would stop with these words.
func (d *disk) rehearses(t testing.TB, w *flow, opts astralis.Options, why string) {
	t.Helper()
	err := w.Rehearse(t.Context(), d.read(t), opts)
	if (err == nil) != (why == "") || err != nil && !strings.Contains(err.Error(), why) {
		t.Errorf("the rehearsal gave %v, want %q", err, why)
	}
}

func TestARehearsalFindsChangedSteps(t *testing.T) {
	var d disk
	d.parks(t, stepping("a ? b"), nil)
	for words, why := range map[string]string{
		"a ? b": "", "a ? c": "", "a +x ? b": "", "-a ?": "",
		"x ? b": "in its place", "a x ? b": "in its place", "a": "ends before step 2 asks",
	} {
		d.rehearses(t, stepping(words), astralis.Options{}, why)
	}
	d.rehearses(t, define(func(context.Context) (string, error) { return "", errors.New("broken") }), astralis.Options{}, "broken")
	typed := astralis.Define("test", func(context.Context, int) (string, error) { return "", nil })
	if err := typed.Rehearse(t.Context(), d.read(t), astralis.Options{}); err == nil || !strings.Contains(err.Error(), "the input") {
		t.Errorf("an input of another type gave %v", err)
	}
}

func TestARehearsalLooksAtEveryBranchThatWaits(t *testing.T) {
	waiting := func(second func(context.Context) (string, error)) *flow {
		return define(func(ctx context.Context) (string, error) {
			astralis.Go(ctx, "reminder", func(ctx context.Context) (none, error) { return none{}, astralis.Sleep(ctx, "day", 24*time.Hour) })
			astralis.Go(ctx, "first", confirm)
			return astralis.Go(ctx, "second", second).Wait()
		})
	}
	reason := func(question string) func(context.Context) (string, error) {
		return func(ctx context.Context) (string, error) {
			return astralis.Await[string](ctx, "reason", astralis.Wait{Question: question, Timeout: time.Hour})
		}
	}
	var d disk
	d.parks(t, waiting(reason("Why?")), nil)
	d.rehearses(t, waiting(reason("Why?")), astralis.Options{}, "")
	d.rehearses(t, waiting(reason("Why not?")), astralis.Options{}, "+Why not?")
	d.rehearses(t, waiting(func(context.Context) (string, error) { return "", nil }), astralis.Options{}, "ends before step 3.1 asks")
}

func TestARehearsalJudgesTheCallThatWaitsAndMakesNone(t *testing.T) {
	sent := 0
	sending := func(prompt string, decision tool.Decision) *flow {
		tools, err := tool.NewSet(tool.Policy{"send": tool.RuleFunc(func(tool.Request) tool.Decision { return decision })}, sendTool(&sent))
		must(t, err)
		return define(func(ctx context.Context) (string, error) {
			return astralis.Agent[string](ctx, "main", astralis.Ask{Prompt: prompt}, astralis.Loop{Tools: tools, MaxTurns: 2})
		})
	}
	var d disk
	d.parks(t, sending("Go.", tool.Ask("Send?")), &astralistest.Model{Script: script{"main": {calls("send", none{})}}})
	d.rehearses(t, sending("Go.", tool.Ask("Send?")), astralis.Options{}, "")
	d.rehearses(t, sending("Go.", tool.Allow()), astralis.Options{}, "")
	d.rehearses(t, sending("Go.", tool.Ask("Send to all?")), astralis.Options{}, "asks something else")
	d.rehearses(t, sending("Go.", tool.Refuse("never")), astralis.Options{}, "now refused: never")
	d.rehearses(t, sending("Run.", tool.Ask("Send?")), astralis.Options{}, "+Run.")
	d.rehearses(t, sending("Run.", tool.Ask("Send?")), astralis.Options{KeepReplies: true}, "")
	equal(t, sent, 0)
}

func TestARehearsalPassesARunWhereverItWasCutShort(t *testing.T) {
	sent := 0
	w := delegating(t, func(each tool.Tool) *tool.Set { return allowAll(t, each) }, "Send.", &sent)
	var d disk
	d.parks(t, w, delegatingModel())
	d.succeeds(t, w, yesTo("1.1", &astralistest.Model{Script: script{"main": {echo}, "sub": {echo}}}, false), "sent")
	var cut disk
	for _, e := range d.read(t).Events {
		cut.data = e.AppendLine(cut.data)
		cut.rehearses(t, w, astralis.Options{}, "")
	}
	equal(t, sent, 1)
}

func TestARehearsalLetsAStepDifferThatAResumeWouldRedo(t *testing.T) {
	prompt := "Old."
	w := define(func(ctx context.Context) (string, error) {
		if _, err := say(ctx, "first"); err != nil {
			return "", err
		}
		return astralis.Infer[string](ctx, "second", astralis.Ask{Prompt: prompt})
	})
	opts := scripted(script{"*": {text("a"), text("b")}})
	var d disk
	d.succeeds(t, w, opts, "a")
	opts.Choices.Redo = []string{"1"}
	d.succeeds(t, w, opts, "a")
	d.data = d.data[:strings.LastIndex(string(d.data), `"type":"`+string(journal.TypeStepReused))] // a torn line
	prompt = "New."
	d.rehearses(t, w, astralis.Options{}, "")
}
