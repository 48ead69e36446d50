package need_test

import (
	"runtime"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/need"
)

// A recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	outcome string
}

func (r *recorder) Skip(...any)  { r.end("skipped") }
func (r *recorder) Fatal(...any) { r.end("failed") }

func (r *recorder) end(outcome string) {
	r.outcome = outcome
	runtime.Goexit()
}

func TestProgram(t *testing.T) {
	for _, test := range []struct{ program, env, want string }{
		{"sh", "", "ran"},
		{"sh", "1", "ran"},
		{"no-such-program", "", "skipped"},
		{"no-such-program", "1", "failed"},
	} {
		t.Setenv(need.Env, test.env)
		r := &recorder{TB: t, outcome: "ran"}
		done := make(chan struct{})
		go func() {
			defer close(done)
			need.Program(r, test.program)
		}()
		<-done
		if r.outcome != test.want {
			t.Errorf("a test that needs %s %s with %s=%q, want %s", test.program, r.outcome, need.Env, test.env, test.want)
		}
	}
}
