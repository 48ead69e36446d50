package astralis_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

var seeds = flag.Uint64("seeds", 8, "how many random workflows each property is tried on")

// A trial is a random workflow, and how it went with no crash.
type trial struct {
	*world
	output string
	record *journal.Run
	file   string
}

func forRandomWorkflows(t *testing.T, n uint64, property func(*testing.T, *trial)) {
	for seed := range n {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				first := &trial{world: newWorld(t, newProgram(seed), nil), file: filepath.Join(t.TempDir(), journal.FileName)}
				first.output, _ = first.finish(t, false)
				first.record = first.check(t, first.world, 0)
				first.checkReplay(t, first.world)
				property(t, first)
			})
		})
	}
}

func TestARepairedRunEndsAsOneThatNeverFailed(t *testing.T) {
	forRandomWorkflows(t, 8**seeds, func(t *testing.T, first *trial) {
		w := newWorld(t, first.program, nil)
		w.failures = w.repairs
		if output, _ := w.finish(t, false); output != first.output {
			t.Fatalf("the output is\n%s\nand not\n%s\n%s", first.output, output, first.disk.data)
		}
	})
}

func TestARunThatParksAtEveryQuestionEndsAsOneThatNeverStopped(t *testing.T) {
	// A story is all that can be seen of a run from outside.
	type story struct {
		Outputs, Effects, Questions []string
		Requests                    map[string][]string
	}
	forRandomWorkflows(t, 16**seeds, func(t *testing.T, first *trial) {
		tell := func(park bool) (told story) {
			w := newWorld(t, first.program, nil)
			w.failures = w.repairs
			w.park = park
			if _, redone := w.finish(t, false); redone {
				t.Fatalf("a person had to choose what to redo\n%s", w.disk.data)
			}
			first.check(t, w, 0)
			first.checkReplay(t, w)
			for _, end := range payloads[journal.RunEnd](t, w.disk) {
				told.Outputs = append(told.Outputs, string(end.Output))
			}
			run := w.disk.read(t)
			told.Effects = slices.DeleteFunc(slices.Sorted(maps.Keys(w.effects)), func(key string) bool {
				return w.mayBeSkipped(run.Step(strings.Split(key, "/")[1]))
			})
			told.Questions = slices.DeleteFunc(slices.Sorted(slices.Values(w.answered)), func(question string) bool {
				return w.mayBeSkipped(run.Step(strings.Fields(question)[0]))
			})
			told.Requests = w.sent
			maps.DeleteFunc(told.Requests, func(id string, _ []string) bool { return w.mayBeSkipped(run.Step(id)) })
			return told
		}
		equal(t, tell(true), tell(false))
	})
}

func TestResumeFromEveryCut(t *testing.T) {
	forRandomWorkflows(t, *seeds, func(t *testing.T, first *trial) {
		lines := slices.Collect(bytes.Lines(first.disk.data))
		size, failures := 0, 0
		for i, line := range lines[:len(lines)-1] {
			size += len(line)
			if first.record.Events[i].Type == journal.TypeRunError {
				failures++
			}
			torn := i % 2 * (1 + i*37%(len(lines[i+1])-2))

			w := newWorld(t, first.program, first.disk.data[:size+torn])
			w.failures = failures
			// The power may fail at any time after a sync, so an effect may be all that is left of what followed one.
			for key, synced := range first.effects {
				if synced <= size {
					w.effects[key] = synced
				}
			}
			if output, _ := w.finish(t, i%4 < 2); output != first.output {
				t.Fatalf("cut after line %d, the output is\n%s\nand not\n%s\n%s", i+1, output, first.output, w.disk.data)
			}
			first.check(t, w, i+1)
			first.checkReplay(t, w)
		}
	})
}

func TestResumeAfterASignalAtEveryEvent(t *testing.T) {
	forRandomWorkflows(t, *seeds/2, func(t *testing.T, first *trial) {
		for _, e := range first.record.Events {
			w := newWorld(t, first.program, nil)
			w.stopAt = e.Seq
			output, redone := w.finish(t, false)
			if output != first.output {
				t.Fatalf("stopped at event %d, the output is\n%s\nand not\n%s\n%s", e.Seq, output, first.output, w.disk.data)
			}
			first.check(t, w, 0)
			first.checkReplay(t, w)
			// Only a step that is tried again, or redone, may ask again.
			asked := slices.Sorted(slices.Values(w.answered))
			if !w.breaks && !redone && len(slices.Compact(slices.Clone(asked))) < len(asked) {
				t.Fatalf("stopped at event %d, a question was asked twice: %q\n%s", e.Seq, asked, w.disk.data)
			}
		}
	})
}

func TestForkAtEveryStep(t *testing.T) {
	forRandomWorkflows(t, 2**seeds, func(t *testing.T, first *trial) {
		for step := range first.record.Root.Descendants() {
			w := newWorld(t, first.program, nil)
			w.failures = w.repairs
			must(t, first.record.ForkTo(store.NewWriter(w.disk, w.disk, "memory", "run", 0), step.ID))
			copied := w.disk.read(t)
			if output, _ := w.finish(t, false); output != first.output {
				t.Fatalf("forked at %s, the output is\n%s\nand not\n%s\n%s", step.ID, output, first.output, w.disk.data)
			}
			calls := 0
			for id, requests := range w.sent {
				calls += len(requests)
				if was := first.record.Step(id); journal.CompareIDs(id, step.ID) < 0 && was != nil && was.Outcome != nil && !was.Stale && !was.Holds(step.ID) {
					t.Fatalf("forked at %s, step %s was paid for again\n%s", step.ID, id, w.disk.data)
				}
			}
			equal(t, first.check(t, w, len(copied.Events)).Spend().Calls, calls)
			first.checkReplay(t, w)
		}
	})
}

// check holds w's journal, of which it was given some events, to all that must be true of one.
func (first *trial) check(t *testing.T, w *world, given int) *journal.Run {
	t.Helper()
	fail := func(format string, args ...any) {
		t.Helper()
		t.Fatalf("given %d events: %s\n%s", given, fmt.Sprintf(format, args...), w.disk.data)
	}
	if len(w.repeated) > 0 {
		fail("effects were repeated: %q", w.repeated)
	}
	run := w.disk.read(t)
	// Only a call that is cut short or tried again may lead to other requests.
	steady := !w.breaks && !bytes.Contains(w.disk.data, []byte("outcomeUnknown")) && !bytes.Contains(first.disk.data, []byte("outcomeUnknown"))
	for step := range run.Root.Descendants() {
		var requests []string
		attempt, open, paid := 0, false, map[string]bool{}
		for _, e := range step.Events {
			if !open && e.Type != journal.TypeStepStart && e.Type != journal.TypeStepReused {
				fail("event %d follows the end of its step", e.Seq)
			}
			switch e.Type {
			case journal.TypeStepStart:
				start, _ := journal.Decode[journal.StepStart](e)
				if attempt, open = attempt+1, true; start.Attempt != attempt {
					fail("event %d starts attempt %d, not %d", e.Seq, start.Attempt, attempt)
				}
			case journal.TypeStepEnd, journal.TypeStepError:
				open = false
				// A reply that did not fit is asked for again, if its failure was among those that ended the run.
				if w.breaks && bytes.Contains(e.Data, []byte("SchemaValidationError")) {
					clear(paid)
				}
			case journal.TypeInferenceResponse:
				response, _ := journal.Decode[journal.InferenceResponse](e)
				if paid[response.RequestHash] && (!w.breaks || run.Start.Fork == nil) {
					fail("event %d was paid for twice", e.Seq)
				}
				paid[response.RequestHash] = true
			case journal.TypeInferenceRequest:
				if e.Seq > given {
					request, err := run.Request(e.Seq)
					if err != nil {
						fail("%v", err)
					}
					requests = append(requests, requestText(request))
				}
			}
		}
		if !slices.Equal(requests, w.sent[step.ID]) {
			fail("step %s sent\n%s\nand the journal has\n%s", step.ID, strings.Join(w.sent[step.ID], "\n"), strings.Join(requests, "\n"))
		}
		for _, request := range requests {
			if was := first.sent[step.ID]; steady && was != nil && !slices.Contains(was, request) {
				fail("step %s sent\n%s\nwhich is not one of\n%s", step.ID, request, strings.Join(was, "\n"))
			}
		}
	}
	return run
}

func (first *trial) checkReplay(t *testing.T, w *world) {
	t.Helper()
	must(t, os.WriteFile(first.file, w.disk.data, 0o600))
	offline := newWorld(t, first.program, nil)
	offline.failures = offline.repairs
	result, err := offline.workflow().Replay(t.Context(), first.file)
	if err != nil || result.Output != first.output || len(offline.effects) > 0 {
		t.Fatalf("the replay gave %q, %v, with %d effects; want %q\n%s", result.Output, err, len(offline.effects), first.output, w.disk.data)
	}
}
