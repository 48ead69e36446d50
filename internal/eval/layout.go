package eval

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/filelock"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/sandbox"
)

const (
	maxTrials = 1_000_000
	// reportFile marks an evaluation as finished.
	reportFile = "report.json"
)

func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// open finds or makes the evaluation's folder, locks it, and lists the trials.
func (e *evaluation) open(ctx context.Context) (release func(), err error) {
	models, err := e.describeModels(ctx)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(e.Cases, func(c Case) bool { return c.Requirement != "" }) {
		if e.Judge, e.judgeFacts, err = e.describe(ctx, cmp.Or(e.Judge, e.Options.Model)); err != nil {
			return nil, fmt.Errorf("the judge: %w", err)
		}
	}
	if e.Repeat > maxTrials || len(e.Cases)*len(models)*e.Repeat > maxTrials {
		return nil, fmt.Errorf("%d cases, %d models and %d repeats make over %d runs", len(e.Cases), len(models), e.Repeat, maxTrials)
	}
	evals := filepath.Join(cmp.Or(e.Options.RunsDir, astralis.DefaultRunsDir), store.Evals)
	if err := runfile.MakeFolder(evals); err != nil {
		return nil, err
	}
	// The evaluations of the same cases by the same code are numbered as a series.
	series := filepath.Join(evals, digest(e.Subject.Source, e.Subject.Version, e.Source)[:8])
	release, err = filelock.TryAcquire(series + ".lock")
	if errors.Is(err, filelock.ErrHeld) {
		return nil, errors.New("these cases are being run by another process: wait for it, or give this one its own --runs-dir")
	}
	if err != nil {
		return nil, err
	}

	last := 0
	for dirs.Exists(fmt.Sprint(series, "-", last+1)) {
		last++
	}
	e.dir = fmt.Sprint(series, "-", last)
	if last == 0 || e.Fresh || dirs.Exists(filepath.Join(e.dir, reportFile)) {
		e.dir = fmt.Sprint(series, "-", last+1)
	}
	if err = e.listTrials(models); err == nil {
		err = os.MkdirAll(e.dir, 0o700)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// describeModels gives the models their full names, and returns all that is known of each.
func (e *evaluation) describeModels(ctx context.Context) (facts []string, _ error) {
	names := e.Models
	e.Models = nil
	if len(names) == 0 {
		names = []string{e.Options.Model}
	}
	for _, name := range names {
		fullName, known, err := e.describe(ctx, name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(e.Models, fullName) {
			return nil, fmt.Errorf("%s is named twice: to run each case again, use --repeat", fullName)
		}
		e.Models = append(e.Models, fullName)
		facts = append(facts, known)
	}
	return facts, nil
}

// describe returns a model's full name, and all that is known of it.
func (e *evaluation) describe(ctx context.Context, name string) (fullName, facts string, _ error) {
	info, err := e.Options.Provider.Describe(ctx, name)
	if err == nil && e.Options.Budget.USD > 0 {
		err = info.CheckPriced()
	}
	if err != nil {
		return "", "", err
	}
	info.Pace = model.Pace{} // a new limit changes no answer
	text, err := jsonx.Marshal(info)
	return info.Name, string(text), err
}

// listTrials names each run after all that goes into it, so that one is reused
// only if none of that has changed. What is expected of it may.
func (e *evaluation) listTrials(models []string) (err error) {
	if e.absDir, err = filepath.Abs(e.dir); err != nil {
		return err
	}
	var copies string
	alike := map[string]int{} // how many cases so far have each key
	for i := range e.Cases {
		c := &e.Cases[i]
		var files string
		if c.Folder != nil {
			if files, err = hashFolder(c.Folder); err == nil && copies == "" {
				copies, err = e.placeForCopies()
			}
			if err != nil {
				return fmt.Errorf("%s: %w", c.Name, err)
			}
		}
		key := digest(append([]string{e.absDir, string(c.Input), c.files, files, c.Check}, c.Restore...)...)
		alike[key]++
		for repeat := 1; repeat <= e.Repeat; repeat++ {
			for m, name := range e.Models {
				t := &trial{input: c, runID: digest(key, strconv.Itoa(alike[key]), strconv.Itoa(repeat), models[m])}
				t.Trial = Trial{Case: c.Name, Model: name, Repeat: repeat, Journal: store.Dir(e.dir).Path(t.runID)}
				if c.Folder != nil {
					t.workspace = filepath.Join(copies, t.runID)
				}
				e.trials = append(e.trials, t)
			}
		}
	}
	return nil
}

// placeForCopies returns a folder outside any project, having checked that the sandbox works there.
func (e *evaluation) placeForCopies() (string, error) {
	if e.Sandbox == nil {
		return "", errors.New("a case with a folder needs the astralis command")
	}
	dir, err := dirs.State("eval")
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", err
	}
	box, err := sandbox.New(e.Sandbox(dir))
	if err != nil {
		return "", err
	}
	return dir, box.Check()
}

// finish saves the report, which marks the evaluation as finished.
func (e *evaluation) finish(report *Report) error {
	var text bytes.Buffer
	if err := jsonx.Print(&text, report); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(e.dir, reportFile), text.Bytes(), 0o600)
}
