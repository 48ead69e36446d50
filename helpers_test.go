package astralis_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	none   struct{}
	flow   = astralis.Workflow[none, string]
	script = astralistest.Script
)

func define(fn func(context.Context) (string, error)) *flow {
	return astralis.Define("test", func(ctx context.Context, _ none) (string, error) { return fn(ctx) })
}

func say(ctx context.Context, name string) (string, error) {
	return astralis.Infer[string](ctx, name, astralis.Ask{Prompt: "Say " + name})
}

func scripted(s script) astralis.Options {
	return astralis.Options{Provider: &astralistest.Model{Script: s}}
}

// A disk holds a journal in memory, and knows how much of it has been synced.
type disk struct {
	mu     sync.Mutex
	data   []byte
	synced int
	// fault, if set, is asked before each write, and with nil before each sync.
	fault func(line []byte) error
}

func (d *disk) Write(line []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.fault != nil {
		if err := d.fault(line); err != nil {
			return 0, err
		}
	}
	d.data = append(d.data, line...)
	return len(line), nil
}

func (d *disk) Sync() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.fault != nil {
		if err := d.fault(nil); err != nil {
			return err
		}
	}
	d.synced = len(d.data)
	return nil
}

func (d *disk) Close() error { return nil }

func (d *disk) safe() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.synced
}

func (d *disk) read(t testing.TB) *journal.Run {
	t.Helper()
	run, err := journal.Read(bytes.NewReader(d.data))
	if err != nil {
		t.Fatalf("%v\n%s", err, d.data)
	}
	run.Blobs = d
	return run
}

// run starts the workflow if the disk is empty, and otherwise resumes it.
func (d *disk) run(t testing.TB, w *flow, opts astralis.Options) (string, error) {
	t.Helper()
	return d.runIn(t.Context(), t, w, opts)
}

func (d *disk) runIn(ctx context.Context, t testing.TB, w *flow, opts astralis.Options) (string, error) {
	t.Helper()
	opts = d.open(t, opts)
	if opts.Past == nil {
		result, err := w.Run(ctx, none{}, opts)
		return result.Output, err
	}
	result, err := w.Resume(ctx, "memory", opts)
	return result.Output, err
}

// open returns opts with the disk for its journal, and with what that holds, if anything.
func (d *disk) open(t testing.TB, opts astralis.Options) astralis.Options {
	t.Helper()
	if len(d.data) == 0 {
		opts.Journal = store.NewWriter(d, d, "memory", "run", 0)
		return opts
	}
	opts.Past = d.read(t)
	d.data = d.data[:len(d.data)-len(opts.Past.Torn)]
	opts.Journal = store.NewWriter(d, d, "memory", opts.Past.ID, len(opts.Past.Events))
	return opts
}

func (d *disk) save(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), journal.FileName)
	must(t, os.WriteFile(path, d.data, 0o600))
	d.saveBlobs(t, path)
	return path
}

func (d *disk) replay(t testing.TB, w *flow) (string, error) {
	t.Helper()
	result, err := w.Replay(t.Context(), d.save(t))
	return result.Output, err
}

// succeeds runs or resumes the workflow, and then replays it, to the given output.
func (d *disk) succeeds(t testing.TB, w *flow, opts astralis.Options, want string) {
	t.Helper()
	if got, err := d.run(t, w, opts); err != nil || got != want {
		t.Fatalf("the run gave %q, %v; want %q\n%s", got, err, want, d.data)
	}
	if got, err := d.replay(t, w); err != nil || got != want {
		t.Fatalf("the replay gave %q, %v; want %q\n%s", got, err, want, d.data)
	}
}

// crashAfter leaves the journal as if the process had died after the first event of that type and step.
func (d *disk) crashAfter(t testing.TB, kind journal.Type, stepID string) {
	t.Helper()
	var kept []byte
	for _, e := range d.read(t).Events {
		if kept = e.AppendLine(kept); e.Type == kind && e.StepID == stepID {
			d.data = kept
			return
		}
	}
	t.Fatalf("step %q has no %s\n%s", stepID, kind, d.data)
}

// outline lists the events, as "step_start:1 step_end:1".
func (d *disk) outline(t testing.TB) string {
	t.Helper()
	var words []string
	for _, e := range d.read(t).Events {
		words = append(words, strings.TrimSuffix(string(e.Type)+":"+e.StepID, ":"))
	}
	return strings.Join(words, " ")
}

func payloads[P journal.Payload](t testing.TB, d *disk) (all []P) {
	t.Helper()
	for _, e := range d.read(t).Events {
		if p, err := journal.Decode[P](e); err == nil {
			all = append(all, p)
		}
	}
	return all
}

func allowAll(t testing.TB, tools ...tool.Tool) *tool.Set {
	t.Helper()
	policy := tool.Policy{}
	for _, each := range tools {
		policy[each.Name] = tool.Unrestricted{}
	}
	set, err := tool.NewSet(policy, tools...)
	must(t, err)
	return set
}

func repeatable(t tool.Tool) tool.Tool {
	t.Repeatable = true
	return t
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

// as returns the error of type E in err, whose message must hold the given parts.
func as[E error](t testing.TB, err error, parts ...string) E {
	t.Helper()
	found, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("got %v (%T), want a %T", err, err, found)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Fatalf("the error does not say %q: %v", part, err)
		}
	}
	return found
}

// expect is [as] for when only the type and the message matter.
func expect[E error](t testing.TB, err error, parts ...string) {
	t.Helper()
	_ = as[E](t, err, parts...)
}

// stopped requires an interruption for the given reason, and returns the step that it names.
func stopped(t testing.TB, err error, reason journal.Reason, parts ...string) string {
	t.Helper()
	stop := as[*astralis.InterruptedError](t, err, parts...)
	if stop.Reason != reason {
		t.Fatalf("the run stopped as %s, not %s: %v", stop.Reason, reason, err)
	}
	return stop.StepID
}

func blankPNG(t testing.TB, width, height int) []byte {
	var data bytes.Buffer
	must(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))))
	return data.Bytes()
}
