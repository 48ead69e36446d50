package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/eval"
	"github.com/astralis-go/astralis/internal/eval/load"
)

// An evalJob has the flags of eval.
type evalJob struct {
	*app
	plan    eval.Plan
	bundled bool
	minPass passRate
}

func (a *app) evalCommand(cmd *cobra.Command) {
	j := &evalJob{app: a}
	cmd.Long = `Run each case of a JSONL or CSV file on each model, and compare their pass rate, agreement
between repeats, latency and cost. With no WORKFLOW, the cases are coding tasks.

  {"name": "crash", "input": {"text": "It will not start."}, "expect": {"category": "bug"}}
  {"input": {"text": "Where is my refund?"}, "judge": "It apologizes, and promises no date."}
  {"folder": "calc", "task": "Fix the parser.", "check": "go test ./..."}

The budget is for all the runs together. If they stop early, the same command goes on from there.

Exit status: 0 done, 1 below --min-pass or unfinished, 130 interrupted.`
	cmd.Example = `  astralis eval workflow.go cases.csv --repeat 3 --min-pass 90%
  astralis eval --bundled --model ollama/qwen3:4b --model ollama/qwen3:32b`
	cmd.Args = oneOrTwoUnless(&j.bundled)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return j.run(cmd.Context(), args) }
	a.limitFlags(cmd)
	set := cmd.Flags()
	set.StringArrayVar(&j.plan.Models, "model", nil, "a model to score, as `provider/id`; give it once for each")
	set.StringVar(&j.plan.Judge, "judge", "", "the `model` that grades the cases that have a \"judge\" (default: the default model)")
	set.IntVar(&j.plan.Concurrency, "concurrency", 4, "how many runs go on at once")
	set.IntVar(&j.plan.Repeat, "repeat", 1, "how many times each case runs on each model")
	set.Var(&j.minPass, "min-pass", "fail if a model passes less than this, such as 0.9 or 90%")
	j.plan.CheckTimeout = eval.DefaultCheckTimeout
	set.Var((*seconds)(&j.plan.CheckTimeout), "check-timeout", "`seconds` that the check of a coding task may take")
	set.BoolVar(&j.bundled, "bundled", false, "use the ten coding tasks that come with astralis, in place of CASES")
	set.BoolVar(&j.plan.Fresh, "fresh", false, "start again, even if the last try at these cases is unfinished")
	a.jsonFlag(cmd, "print the scores, and every run, as JSON")
	fromEnv(cmd, "model")
	addCommands(cmd, "", []command{
		{"save RUN [CASES]", "Save a checked task, with its starting files, as a case", a.saveCaseCommand},
	})
}

func (j *evalJob) run(ctx context.Context, args []string) error {
	if !j.bundled {
		j.plan.Source, args = args[len(args)-1], args[:len(args)-1]
	}
	workflow := strings.Join(args, "")                                  // there is one at most
	if named, _ := j.NamesWorkflow(workflow); len(args) > 0 && !named { // its advice is about tasks
		return fmt.Errorf("there is no workflow at %s: name a .go file or a folder, and then the cases", workflow)
	}
	if named, _ := j.NamesWorkflow(j.plan.Source); named { // loadCases reports a missing file
		return fmt.Errorf("%s is not a file of cases; usage: astralis eval [WORKFLOW] CASES", j.plan.Source)
	}
	if err := load.Subject(ctx, &j.plan, j.Session, workflow); err != nil {
		return err
	}
	if err := j.loadCases(); err != nil {
		return err
	}

	bar := progressBar{redraw: canRedraw(os.Stderr)}
	j.plan.OnProgress = bar.show
	j.plan.Options.Observe(noteCaveats(bar.note))
	report, err := eval.Run(ctx, j.plan)
	if bar.redraw && bar.started {
		fmt.Fprint(os.Stderr, clearLine)
	}
	if report == nil {
		return err
	}
	return j.report(report, err)
}

// loadCases fills in the plan's cases, and tells the user what it leaves out.
func (j *evalJob) loadCases() (err error) {
	if j.bundled {
		var leftOut []string
		j.plan.Cases, leftOut, err = load.Bundled(j.plan.Subject)
		for _, why := range leftOut {
			note("left out: %s", why)
		}
		return err
	}
	ignored, err := j.plan.Read(j.plan.Source)
	if err == nil && len(ignored) > 0 {
		note("ignored, since neither the input nor the output has such a field: %q", ignored)
	}
	return err
}

// report prints the scores and returns the status. Stopped is why the evaluation is unfinished, if it is.
func (j *evalJob) report(report *eval.Report, stopped error) (err error) {
	if err := j.sayResult(report, report.String()); err != nil {
		return err
	}
	defer note("journals: %s", report.Dir)
	if stopped != nil {
		advice, status := "run the same command again", exitStatus(statusFailed)
		if errors.Is(stopped, context.Canceled) {
			status = statusInterrupted
		} else if errors.Is(stopped, eval.ErrOverBudget) {
			advice = "run it again with a larger budget"
		}
		if j.plan.Fresh {
			advice += ", without --fresh,"
		}
		note("stopped: %v; %s to go on", stopped, advice)
		return status
	}
	for _, score := range report.Below(float64(j.minPass)) {
		note("below --min-pass %s: %s passed %s", &j.minPass, score.Model, eval.Percent(score.PassRate))
		err = exitStatus(statusFailed)
	}
	return err
}

// A passRate is a flag for a share, from 0 to 1.
type passRate float64

func (r *passRate) Type() string   { return "rate" }
func (r *passRate) String() string { return eval.Percent((*float64)(r)) }

func (r *passRate) Set(text string) error {
	number, isPercent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if isPercent {
		share /= 100
	}
	if err == nil && share >= 0 && share <= 1 {
		*r = passRate(share)
		return nil
	}
	return errors.New("give a share from 0 to 1, or a percentage with its % sign")
}

const clearLine = "\r\x1b[K"

// A progressBar is redrawn on a terminal. Elsewhere it is a line for each tenth.
type progressBar struct {
	redraw, started bool
	tenths          int
}

// note writes a line above the bar.
func (b *progressBar) note(line string) {
	if b.redraw {
		fmt.Fprint(os.Stderr, clearLine)
	}
	note("%s", line)
}

func (b *progressBar) show(p eval.Progress) {
	const width = 24
	done := p.Passed + p.Failed
	if !b.started && done > 0 {
		note("going on with an unfinished evaluation, in which %d of %d runs are done; --fresh starts again", done, p.Total)
	}
	counts := fmt.Sprintf("%d/%d runs, %d passed, %d failed", done, p.Total, p.Passed, p.Failed)
	if b.redraw {
		filled := done * width / p.Total
		fmt.Fprintf(os.Stderr, clearLine+"%s%s %s", strings.Repeat("█", filled), strings.Repeat("░", width-filled), counts)
	} else if !b.started || done*10/p.Total > b.tenths {
		note("%s", counts)
	}
	b.started = true
	b.tenths = done * 10 / p.Total
}
