package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis/journal"
)

// killAfter runs a command until the one journal in runsDir has grown by so many
// bytes, and then sends it SIGKILL. It returns the output if it ends first.
func (u *user) killAfter(growth int64, runsDir string, args ...string) (killed bool, stdout, stderr string) {
	size := func() int64 {
		if paths, _ := filepath.Glob(filepath.Join(runsDir, "*", journal.FileName)); len(paths) > 0 {
			if info, err := os.Stat(paths[0]); err == nil {
				return info.Size()
			}
		}
		return 0
	}
	var out, errs bytes.Buffer
	cmd, limit := u.command(append(args, "--runs-dir", runsDir)...), size()+growth
	cmd.Stdout, cmd.Stderr = &out, &errs
	u.check(cmd.Start())
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }() // with the workflow's process, which shares its stderr
	for {
		select {
		case <-ended:
			return cmd.ProcessState.ExitCode() == -1, out.String(), errs.String()
		case <-time.After(200 * time.Microsecond):
			if size() >= limit {
				_ = cmd.Process.Kill()
			}
		}
	}
}

const effectsWorkflow = `package main

import (
	"context"
	"fmt"
	"os"

	"github.com/astralis-go/astralis"
)

type Echo struct{ Text string ` + "`json:\"text\"`" + ` }

func main() {
	astralis.Main(astralis.Define("effects", func(ctx context.Context, log string) ([]string, error) {
		return astralis.Fanout(ctx, "each", make([]int, 100), 3, func(ctx context.Context, _, i int) (string, error) {
			echo, err := astralis.Infer[Echo](ctx, "echo", astralis.Ask{Prompt: fmt.Sprint("item ", i)})
			if err != nil {
				return "", err
			}
			_, err = astralis.Do(ctx, "append", func(ctx context.Context) (bool, error) {
				f, err := os.OpenFile(log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
				if err != nil {
					return false, err
				}
				defer f.Close()
				_, err = fmt.Fprintln(f, astralis.CurrentStep(ctx).ID)
				return true, err
			})
			return echo.Text, err
		})
	}))
}
`

// choices settles each effect that has no result as a person would, by looking whether it acted.
func (u *user) choices(runsDir, log string) (flags []string) {
	paths, _ := filepath.Glob(filepath.Join(runsDir, "*", journal.FileName))
	w, run, err := journal.Open(paths[0]) // which waits for the lock of a writer that is dying
	u.check(err)
	u.check(w.Close())
	for step := range run.Root.Descendants() {
		switch {
		case step.Kind != journal.KindDo || step.Outcome != nil:
		case slices.Contains(strings.Fields(u.Read(log)), step.ID):
			flags = append(flags, "--supply", step.ID+"=true")
		default:
			flags = append(flags, "--redo", step.ID)
		}
	}
	return flags
}

func TestTwoHundredKillsRepeatNoEffect(t *testing.T) {
	t.Parallel()
	const items, concurrency = 100, 3
	u := newUser(t, "echo")
	u.Write("effects.go", effectsWorkflow)
	random := rand.New(rand.NewPCG(1, 2))
	for kills, round := 0, 0; kills < 200; round++ {
		log, runsDir := fmt.Sprint("log", round), t.TempDir()
		args := []string{"run", "effects.go", "--input", `"` + log + `"`}
		killsBefore, callsBefore := kills, len(u.Model.Requests())
		var output []string
		for output == nil {
			killed, stdout, stderr := u.killAfter(1+random.Int64N(12_000), runsDir, args...)
			if killed {
				kills++
			} else if json.Unmarshal([]byte(stdout), &output) != nil && !strings.Contains(stderr, "may or may not have acted") {
				t.Fatalf("after %d kills: %s", kills, stderr)
			}
			// Half the time it resumes with no choice made, and must leave those steps be.
			if args = []string{"resume", "last"}; !killed || random.IntN(2) == 0 {
				args = append(args, u.choices(runsDir, log)...)
			}
		}
		effects := strings.Fields(u.Read(log))
		if len(effects) != items || len(slices.Compact(slices.Sorted(slices.Values(effects)))) != items {
			t.Fatalf("want each of %d effects once, got %q", items, effects)
		}
		for i := range items {
			if output[i] != fmt.Sprint("item ", i) {
				t.Fatalf("result %d is %q", i, output[i])
			}
		}
		if calls := len(u.Model.Requests()) - callsBefore; calls > items+(kills-killsBefore)*concurrency {
			t.Fatalf("%d calls for %d items and %d kills", calls, items, kills-killsBefore)
		}
		u.run("replay", "last", "--runs-dir", runsDir)
	}
}

func TestMapReduceKilledTenTimesGivesTheSameResult(t *testing.T) {
	t.Parallel()
	const documents, concurrency = 1000, 2
	u := newUser(t, "answer {\"title\":\"t\",\"keyPoints\":[\"p\"]}\nwhen keyPoints\nanswer {\"overview\":\"all of them\"}")
	source, err := os.ReadFile("../../starter/templates/map-reduce/workflow.go")
	u.check(err)
	u.Write("workflow.go", string(source))
	var texts []string
	for i := range documents {
		texts = append(texts, fmt.Sprintf(`"document %d"`, i))
	}
	u.Write("input.json", `{"documents":[`+strings.Join(texts, ",")+`]}`)
	start := []string{"run", "workflow.go", "--input-file", "input.json"}
	want := u.run(start...)
	unbroken := len(u.Model.Requests())

	runsDir, args := t.TempDir(), start
	for range 10 {
		if killed, _, stderr := u.killAfter(80_000, runsDir, args...); !killed {
			t.Fatalf("it ended before it was killed: %s", stderr)
		}
		args = []string{"resume", "last"}
	}
	if got := u.run("resume", "last", "--runs-dir", runsDir); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if repeated := len(u.Model.Requests()) - 2*unbroken; repeated < 0 || repeated > 10*concurrency {
		t.Errorf("%d calls were repeated, and at most %d were in flight", repeated, 10*concurrency)
	}
	u.Model.Close()
	if got := u.run("replay", "last", "--runs-dir", runsDir); got != want {
		t.Errorf("the replay gave %s, want %s", got, want)
	}
}
