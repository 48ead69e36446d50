package temporal_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/cmd/astralis-temporal/internal/temporal/testdata/refunds"
	"github.com/astralis-go/astralis/cmd/astralis-temporal/submit"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/service"
)

const hour = 3_600_000 // in a claim

func (s *site) useRefunds() { s.workflow = filepath.Join(filepath.Dir(s.workflow), "waiting.go") }

// timerStatus returns that of the Temporal workflow which wakes a run at a time.
func (s *site) timerStatus(runID string, wake time.Time) enums.WorkflowExecutionStatus {
	c, err := client.Dial(client.Options{HostPort: s.temporal[1]})
	must(s.T, err)
	defer c.Close()
	timer, err := c.DescribeWorkflow(s.Context(), runID+"/wake/"+wake.Format(time.RFC3339Nano), "")
	must(s.T, err)
	return timer.Status
}

func is[E error](s *site, err error) {
	s.Helper()
	if _, ok := errors.AsType[E](err); !ok {
		s.Fatalf("got %v, want a %T", err, *new(E))
	}
}

func programSubmits(s *site) {
	ctx := s.Context()
	s.useRefunds()
	c, err := submit.Dial(ctx, refunds.All, submit.Options{Address: s.temporal[1], Queue: s.Name(), RunsDir: filepath.Join(s.dir, ".astralis/runs")})
	must(s.T, err)
	defer c.Close()
	start := func(id string, claims ...refunds.Claim) error {
		_, err := c.Start(ctx, id, claims)
		return err
	}
	canceled := func(id string) {
		_, err := c.Wait(ctx, id)
		if stop, ok := errors.AsType[*astralis.InterruptedError](err); !ok || stop.Reason != journal.Canceled {
			s.Fatalf("run %s ended with %v, want a cancel", id, err)
		}
	}

	// There is no worker yet.
	claim := refunds.Claim{Cents: 2400, Sleep: 1500}
	must(s.T, start("early", claim))
	must(s.T, start("early", claim))
	is[*service.IDConflictError](s, start("early", claim, claim))
	is[*astralis.SchemaValidationError](s, start("invalid", refunds.Claim{}))
	is[*astralis.ConfigError](s, start("../outside", claim))
	equal(s.T, errors.Is(c.Cancel(ctx, "invalid"), service.ErrNotFound), true)
	must(s.T, c.Answer(ctx, "early", "share", refunds.Share{Percent: 50}))
	must(s.T, start("withdrawn", claim))
	must(s.T, c.Cancel(ctx, "withdrawn"))
	must(s.T, start("asked", refunds.Claim{Cents: 10, Timeout: hour}))
	must(s.T, start("canceled", refunds.Claim{Cents: 10, Timeout: hour}))
	s.worker()

	done, err := c.Wait(ctx, "early") // through the sleep
	must(s.T, err)
	equal(s.T, fmt.Sprint(done.Output), "[1200]")
	replayed, err := refunds.All.Replay(ctx, done.Journal)
	must(s.T, err)
	equal(s.T, fmt.Sprint(replayed.Output), "[1200]")
	must(s.T, start("early", claim))
	is[*service.IDConflictError](s, start("early", claim, claim))
	must(s.T, c.Answer(ctx, "early", "share", refunds.Share{Percent: 50}))
	is[*astralis.AnswerConflictError](s, c.Answer(ctx, "early", "share", refunds.Share{Percent: 60}))
	canceled("withdrawn")

	parked, err := c.Wait(ctx, "asked")
	is[*astralis.InterruptedError](s, err)
	equal(s.T, err.Error(), "step 1.1.1 waits for an answer: How much?")
	equal(s.T, parked.Waiting[0].Name, "share")
	equal(s.T, s.timerStatus("asked", parked.Wake), enums.WORKFLOW_EXECUTION_STATUS_RUNNING)
	is[*astralis.InvalidAnswerError](s, c.Answer(ctx, "asked", "", refunds.Share{Percent: 101}))
	must(s.T, c.Answer(ctx, "asked", "", refunds.Share{Percent: 100}))
	done, err = c.Wait(ctx, "asked")
	must(s.T, err)
	equal(s.T, fmt.Sprint(done.Output), "[10]")
	equal(s.T, s.timerStatus("asked", parked.Wake), enums.WORKFLOW_EXECUTION_STATUS_TERMINATED)

	parked, _ = c.Wait(ctx, "canceled")
	must(s.T, c.Cancel(ctx, "canceled"))
	canceled("canceled")
	equal(s.T, s.timerStatus("canceled", parked.Wake), enums.WORKFLOW_EXECUTION_STATUS_TERMINATED)
}

// timersAndAnswers has one item's question lapse while there is no worker.
func timersAndAnswers(s *site) {
	s.useRefunds()
	first := s.worker()
	s.run(`[{"cents":100,"timeout":2000},{"cents":200,"sleep":1500}]`).exits(s.T, 3, "How much?")
	equal(s.T, len(batchesBy(s.journal())), 1)
	first.stop(s.T)
	s.remotely("answer", "last", `{"percent":101}`, "--step", "1.2.1").exits(s.T, 1, "does not fit")
	s.worker()
	eventually(s.T, "the question to lapse", func() bool { return s.journal().Step("1.1").Outcome != nil })
	s.remotely("answer", "last", `{"percent":5}`, "--step", "1.1.1").exits(s.T, 1, "its deadline passed")
	s.remotely("answer", "last", `{"percent":50}`, "--step", "share", "--detach").exits(s.T, 0)
	s.remotely("answer", "last", `{"percent":50}`, "--step", "1.2.1", "--detach").exits(s.T, 0)
	s.remotely("answer", "last", `{"percent":60}`, "--step", "1.2.1").exits(s.T, 1, "has been answered otherwise")
	eventually(s.T, "the sleep to end", func() bool { return s.journal().Status == journal.StatusDone })
	equal(s.T, strings.Join(strings.Fields(s.astralis("replay", "last").exits(s.T, 0)), ""), "[-1,100]")
}

func TestSubmitKeepsRunsOnS3(t *testing.T) {
	s := newSite(t, startServer(t), "echo")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("AWS_ACCESS_KEY_ID", "dummy-id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	s.env = append(s.env, "AWS_ACCESS_KEY_ID=dummy-id", "AWS_SECRET_ACCESS_KEY=dummy-secret")
	s.store = []string{"--runs-dir", "s3://team/runs" + startS3(t)}
	s.useRefunds()
	s.worker()
	c, err := submit.Dial(t.Context(), refunds.All, submit.Options{Address: s.temporal[1], Queue: s.Name(), RunsDir: s.store[1]})
	must(t, err)
	defer c.Close()
	id, err := c.Start(t.Context(), "", []refunds.Claim{{Cents: 10}})
	must(t, err)
	must(t, c.Answer(t.Context(), id, "share", refunds.Share{Percent: 50}))
	done, err := c.Wait(t.Context(), id)
	must(t, err)
	equal(t, fmt.Sprint(done.Output), "[5]")
}
