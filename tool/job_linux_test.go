package tool_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/sys/process/processtest"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

// A jobShell is a shell with jobs, and the folder that it works in.
type jobShell struct {
	*tool.Jobs
	bash    tool.Tool
	dir     string
	changed chan struct{}
}

func newJobShell(t testing.TB, dir string, box *sandbox.Sandbox, options tool.AgentBashOptions) *jobShell {
	s := &jobShell{dir: dir, changed: make(chan struct{}, 100)}
	s.Jobs = tool.NewJobs(func() { s.changed <- struct{}{} })
	t.Cleanup(s.Close)
	options.Jobs = s.Jobs
	options.Outside = func() bool { return box == nil }
	s.bash = tool.AgentBash(dir, box, options)
	return s
}

func withJobsInAndOut(t *testing.T, test func(*testing.T, *jobShell)) {
	t.Run("inside", func(t *testing.T) {
		box := bashSandbox(t)
		test(t, newJobShell(t, box.Workspace(), box, tool.AgentBashOptions{}))
	})
	t.Run("outside", func(t *testing.T) { test(t, newJobShell(t, t.TempDir(), nil, tool.AgentBashOptions{})) })
}

func (s *jobShell) job(ctx context.Context, args string) (o bashOutcome) {
	result, err := s.Tool().Run(ctx, tool.Call{Args: []byte(args)})
	o.text = result.Text
	o.err = err
	_ = jsonx.Unmarshal(result.Details, &o.BashDetails) // there are none for an unknown job
	return o
}

// pretending returns a shell whose commands are calls of run, so that a test can use a fake clock.
func pretending(t testing.TB, box *sandbox.Sandbox, timeout time.Duration, run func(context.Context, *tool.Launch) error) *jobShell {
	return newJobShell(t, box.Workspace(), box, tool.AgentBashOptions{
		BashOptions: tool.BashOptions{Timeout: timeout},
		Prepare: func(_ context.Context, launch *tool.Launch) error {
			launch.Run = func(ctx context.Context, _ sandbox.Command) (sandbox.Exit, error) {
				return sandbox.Exit{}, run(ctx, launch)
			}
			return nil
		},
	})
}

func checkedSandbox(t *testing.T) *sandbox.Sandbox {
	box := bashSandbox(t)
	if err := box.Check(); err != nil {
		t.Fatal(err)
	}
	return box
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func TestAJobIsReadInPartsAndItsEndIsToldOnce(t *testing.T) {
	withJobsInAndOut(t, func(t *testing.T, s *jobShell) {
		command := "echo one; until [ -e go ]; do sleep 0.05; done; echo two; exit 3"
		first := callBash(t.Context(), s.bash, tool.BashArgs{Command: command, Background: true})
		if first.err != nil || first.Job != 1 || first.State != tool.JobRunning || !strings.Contains(first.text, "[Job 1 is running.") {
			t.Fatalf("got %+v", first)
		}
		<-s.changed
		if news := s.News(); news != nil {
			t.Errorf("while it runs: %q", news)
		}
		if err := os.WriteFile(filepath.Join(s.dir, "go"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		<-s.changed
		if news := fmt.Sprint(s.News(), s.News()); !strings.HasSuffix(news, "has ended with exit code 3.] []") {
			t.Errorf("afterwards: %s", news)
		}
		last := s.job(t.Context(), `{"id":1}`)
		if both := first.text + last.text; last.ExitCode != 3 || last.State != "" || strings.Count(both, "one\n") != 1 || !strings.Contains(last.text, "two\n") {
			t.Errorf("got %+v after %q", last, first.text)
		}
		if o := s.job(t.Context(), `{"id":2}`); o.err == nil || !strings.Contains(o.err.Error(), "no job 2") {
			t.Errorf("got %+v", o)
		}
	})
}

func TestAJobOutlivesItsCallUntilItIsStoppedOrClosed(t *testing.T) {
	for name, end := range map[string]func(*testing.T, *jobShell){
		"close": func(_ *testing.T, s *jobShell) { s.Close() },
		"stop": func(t *testing.T, s *jobShell) {
			if o := s.job(t.Context(), `{"id":1,"stop":true}`); o.err != nil || o.State != tool.JobStopped || !strings.HasPrefix(o.text, "held\n") {
				t.Errorf("got %+v", o)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			withJobsInAndOut(t, func(t *testing.T, s *jobShell) {
				tether := processtest.NewTether(t, s.dir)
				ctx, cancel := context.WithCancel(t.Context())
				command := tether.Hold() + "setsid sleep 600 >/dev/null & (echo held; " + processtest.Ready + "sleep 600) | tail &"
				callBash(ctx, s.bash, tool.BashArgs{Command: command})
				tether.AwaitReady()
				cancel()
				if o := s.job(ctx, `{"id":1,"wait":600,"stop":true}`); !errors.Is(o.err, context.Canceled) || len(s.Running()) != 1 {
					t.Fatalf("a cancelled call: got %+v, with %v running", o, s.Running())
				}
				end(t, s)
				tether.AwaitGone()
				if s.Running() != nil || s.News() != nil {
					t.Errorf("left: %v, %q", s.Running(), s.News())
				}
			})
		})
	}
}

func TestAnEndedPipelineGivesUpItsOutputAndGoesNoFurther(t *testing.T) {
	withJobsInAndOut(t, func(t *testing.T, s *jobShell) {
		for i, pipeline := range []string{
			"(SOURCE) | tail -n 5",
			"echo y | sh -c 'SOURCE' | sort | tail",
			`(trap "" TERM; SOURCE) 2>&1 | tail`,
			"(sh -c 'SOURCE' | grep kept; echo next) | tail",
		} {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				dir, err := os.MkdirTemp(s.dir, "")
				if err != nil {
					t.Fatal(err)
				}
				tether := processtest.NewTether(t, dir)
				command := strings.Replace(pipeline, "SOURCE", "echo kept; "+processtest.Ready+"exec sleep 600", 1)
				started := callBash(t.Context(), s.bash, tool.BashArgs{Command: tether.Hold() + command + "; echo next", Background: true})
				tether.AwaitReady()
				o := s.job(t.Context(), fmt.Sprintf(`{"id":%d,"stop":true}`, started.Job))
				if !strings.HasPrefix(o.text, "kept\n") || strings.Contains(o.text, "next") {
					t.Errorf("%s: got %q", pipeline, o.text)
				}
				tether.AwaitGone()
			})
		}
	})
}

func TestOnlyTheDefaultTimeoutMakesAJob(t *testing.T) {
	box := checkedSandbox(t)
	suite := func(ctx context.Context, launch *tool.Launch) error {
		fmt.Fprintln(launch.Command.Stdout, "began")
		if err := pause(ctx, 3*time.Minute); err != nil {
			return err
		}
		fmt.Fprintln(launch.Command.Stdout, "passed")
		return nil
	}
	synctest.Test(t, func(t *testing.T) {
		s := pretending(t, box, 0, suite)
		o := callBash(t.Context(), s.bash, tool.BashArgs{Command: "suite"})
		if o.err != nil || o.Job != 1 || !strings.HasPrefix(o.text, "began\n[It had not ended after 2m0s") {
			t.Errorf("with no timeout: got %+v", o)
		}
		if o := s.job(t.Context(), `{"id":1,"wait":10}`); o.State != tool.JobRunning {
			t.Errorf("after a short wait: got %+v", o)
		}
		if o := s.job(t.Context(), `{"id":1,"wait":600}`); o.text != "passed\n[Job 1 has ended.]\n" || s.News() != nil {
			t.Errorf("after a long wait: got %+v", o)
		}

		if o := callBash(t.Context(), s.bash, tool.BashArgs{Command: "suite", Timeout: 120}); !o.TimedOut || o.Job != 0 || o.text != "began\n" {
			t.Errorf("with the model's timeout: got %+v", o)
		}
		callBash(t.Context(), s.bash, tool.BashArgs{Command: "suite", Timeout: 60, Background: true})
		if o := s.job(t.Context(), `{"id":2,"wait":600}`); !o.TimedOut {
			t.Errorf("with the model's timeout for a job: got %+v", o)
		}
		s = pretending(t, box, 2*time.Minute, suite)
		if o := callBash(t.Context(), s.bash, tool.BashArgs{Command: "suite"}); !o.TimedOut {
			t.Errorf("with the user's timeout: got %+v", o)
		}
	})
}

func TestThereIsALimitToJobs(t *testing.T) {
	box := checkedSandbox(t)
	synctest.Test(t, func(t *testing.T) {
		s := pretending(t, box, 0, func(ctx context.Context, _ *tool.Launch) error { return pause(ctx, time.Hour) })
		for range 16 {
			callBash(t.Context(), s.bash, tool.BashArgs{Command: "serve &"})
		}
		if o := callBash(t.Context(), s.bash, tool.BashArgs{Command: "serve &"}); o.err == nil || !strings.Contains(o.err.Error(), "stop one first") {
			t.Errorf("got %+v", o)
		}
		if o := callBash(t.Context(), s.bash, tool.BashArgs{Command: "suite"}); !o.TimedOut {
			t.Errorf("got %+v", o)
		}
	})
}

func TestTimeSpentInTheCallIsNotCounted(t *testing.T) {
	box := checkedSandbox(t)
	synctest.Test(t, func(t *testing.T) {
		var answer error
		s := pretending(t, box, time.Minute, func(ctx context.Context, launch *tool.Launch) error {
			_ = launch.InCall(ctx, func(ctx context.Context) error { return errors.Join(pause(ctx, time.Hour), answer) })
			launch.Note("asked")
			return pause(ctx, time.Second)
		})
		if o := callBash(t.Context(), s.bash, tool.BashArgs{Command: "ask"}); o.err != nil || o.text != "[asked]\n" {
			t.Errorf("got %+v", o)
		}
		answer = errors.New("parked")
		if o := callBash(t.Context(), s.bash, tool.BashArgs{Command: "ask"}); !errors.Is(o.err, answer) {
			t.Errorf("got %+v", o)
		}
	})
}

func TestNoReadOfAJobShowsPartOfASecret(t *testing.T) {
	const secret = "QQQQ-ZZZZ\nQZQZ"
	box := checkedSandbox(t)
	rapid.Check(t, func(rt *rapid.T) {
		pieces := rapid.SampledFrom([]string{secret, secret, "ok\n", strings.Repeat("a line\n", 9000), strings.Repeat(secret+".", 5000)})
		output := strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(rt, "output"), " ") + " end"
		cuts := rapid.SliceOfN(rapid.IntRange(0, len(output)), 1, 4).Draw(rt, "cuts")
		slices.Sort(cuts)
		var seen string
		synctest.Test(t, func(t *testing.T) {
			s := pretending(t, box, 0, func(ctx context.Context, launch *tool.Launch) error {
				from := 0
				for _, to := range append(cuts, len(output)) {
					_, _ = io.WriteString(launch.Command.Stdout, output[from:to])
					_ = pause(ctx, time.Minute)
					from = to
				}
				return nil
			})
			o := callBash(t.Context(), s.bash, tool.BashArgs{Command: "leak", Background: true}, secret)
			for seen = o.text; o.State == tool.JobRunning; seen += o.text {
				o = s.job(t.Context(), `{"id":1,"wait":60}`)
			}
		})
		if strings.ContainsAny(seen, "QZ") || !strings.Contains(seen, "d\n") {
			rt.Fatalf("saw %.300q", seen[max(0, strings.IndexAny(seen, "QZ")-100):])
		}
	})
}

func TestAJobOutsideTheSandboxNamesItsPort(t *testing.T) {
	need.Program(t, "python3")
	s := newJobShell(t, t.TempDir(), nil, tool.AgentBashOptions{})
	started := callBash(t.Context(), s.bash, tool.BashArgs{Command: "python3 -m http.server --bind 127.0.0.1 0", Background: true})
	for s.Running()[0].URLs == nil {
		<-s.changed
	}
	url := s.Running()[0].URLs[0]
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	running := s.job(t.Context(), `{"id":1}`)
	stopped := s.job(t.Context(), `{"id":1,"stop":true}`)
	if !strings.Contains(started.text+running.text, url) || !strings.Contains(running.text+stopped.text, `"GET / HTTP/1.1" 200`) {
		t.Errorf("got %q, and then %q", running.text, stopped.text)
	}
}
