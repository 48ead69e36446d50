package process_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/internal/sys/process/processtest"
)

// With PARENT_OF set, the test binary is a program that runs that script.
func TestMain(m *testing.M) {
	if script := os.Getenv("PARENT_OF"); script != "" {
		_, _ = process.Run(context.Background(), shell(script))
		return
	}
	m.Run()
}

func shell(script string) *exec.Cmd { return exec.Command("sh", "-c", script) }

const family = "sleep 60 & setsid sleep 60 & env -i sleep 60 & (setsid sh -c 'sleep 60 & sleep 60' &); "

func TestExitCodesAndOutput(t *testing.T) {
	for script, code := range map[string]int{"exit 0": 0, "ls / >/dev/null; exit 3": 3, "kill -9 $$": 137} {
		var out, errs bytes.Buffer
		cmd := shell("echo out; echo err >&2; " + script)
		cmd.Stdout, cmd.Stderr = &out, &errs
		exit, err := process.Run(t.Context(), cmd)
		if err != nil || exit != (process.Exit{Code: code}) || out.String() != "out\n" || errs.String() != "err\n" {
			t.Errorf("%s: got %+v, %v, %q, %q", script, exit, err, &out, &errs)
		}
	}
}

func TestMissingProgram(t *testing.T) {
	cmd := exec.Command("/no/such/program")
	cmd.Stdout = new(bytes.Buffer)
	if _, err := process.Run(t.Context(), cmd); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("got %v", err)
	}
}

func TestStraysEndWithTheChild(t *testing.T) {
	for _, script := range []string{"sleep 60 &", "setsid sleep 60 &", "setsid sleep 60 >/dev/null 2>&1 &", "env -i sleep 60 >/dev/null &", family} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			tether := processtest.NewTether(t, t.TempDir())
			var out bytes.Buffer
			cmd := shell(tether.Hold() + script + " echo ok")
			cmd.Stdout = &out
			exit, err := process.Run(t.Context(), cmd)
			if err != nil || !exit.Strays || out.String() != "ok\n" {
				t.Errorf("got %+v, %v, %q", exit, err, &out)
			}
			tether.AwaitGone()
		})
	}
}

func TestCancelEndsOneFamilyOnly(t *testing.T) {
	bystander, err := process.Start(t.Context(), shell("exec sleep 60"))
	if err != nil {
		t.Fatal(err)
	}
	tether := processtest.NewTether(t, t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p, err := process.Start(ctx, shell(tether.Hold()+"trap '' TERM; "+family+processtest.Ready+"wait"))
	if err != nil {
		t.Fatal(err)
	}
	tether.AwaitReady()
	cancel()
	if _, err := p.Wait(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	tether.AwaitGone()

	if err := bystander.Signal(syscall.SIGUSR1); err != nil {
		t.Fatal(err)
	}
	if exit, _ := bystander.Wait(); exit.Code != 128+int(syscall.SIGUSR1) {
		t.Errorf("the bystander ended with %+v", exit)
	}
}

func TestNothingOutlivesUs(t *testing.T) {
	// Under nohup, children would inherit an ignored SIGHUP. One that is handled goes back to its default.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	t.Cleanup(func() { signal.Reset(syscall.SIGHUP) })
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			tether := processtest.NewTether(t, t.TempDir())
			parent := exec.Command(os.Args[0])
			parent.Env = append(os.Environ(), "PARENT_OF="+tether.Hold()+family+processtest.Ready+"wait")
			if err := parent.Start(); err != nil {
				t.Fatal(err)
			}
			tether.AwaitReady()
			if err := parent.Process.Signal(sig); err != nil {
				t.Fatal(err)
			}
			if err := parent.Wait(); parent.ProcessState.Exited() {
				t.Fatalf("the signal did not end the parent: %v", err)
			}
			tether.AwaitGone()
		})
	}
}

type slowWriter struct{ text strings.Builder }

func (w *slowWriter) Write(data []byte) (int, error) {
	time.Sleep(300 * time.Millisecond)
	return w.text.Write(data)
}

func TestSlowWriterLosesNothing(t *testing.T) {
	var out slowWriter
	cmd := shell("echo first; sleep 0.05; head -c 60000 /dev/zero")
	cmd.Stdout = &out
	if _, err := process.Run(t.Context(), cmd); err != nil || out.text.Len() != 60006 {
		t.Fatalf("got %d bytes, %v", out.text.Len(), err)
	}
}

func BenchmarkRun(b *testing.B) {
	for name, run := range map[string]func(*exec.Cmd) error{
		"exec":    (*exec.Cmd).Run,
		"process": func(cmd *exec.Cmd) error { _, err := process.Run(b.Context(), cmd); return err },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				cmd := shell("echo ok")
				cmd.Stdout, cmd.Stderr = new(bytes.Buffer), new(bytes.Buffer)
				if err := run(cmd); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestOneWriterKeepsTheOrder(t *testing.T) {
	var out strings.Builder
	cmd := exec.Command("/bin/sh", "-c", "for i in $(seq 500); do printf a; printf b >&2; done")
	cmd.Stdout, cmd.Stderr = &out, &out
	if _, err := process.Run(t.Context(), cmd); err != nil || out.String() != strings.Repeat("ab", 500) {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
