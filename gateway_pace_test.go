package astralis_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A service is a provider of several models, which notes when each is called.
type service struct {
	// infos has what is known of a model, if anything, and undescribed why nothing can be.
	infos       map[string]model.Info
	undescribed map[string]error
	// reply is told how many calls, to any model, have come before.
	reply func(n int, req *model.Request) at.Reply

	mu       sync.Mutex
	requests []model.Request
	times    []time.Time
}

func (s *service) Secrets() []string { return nil }

func (s *service) Describe(_ context.Context, name string) (model.Info, error) {
	name = cmp.Or(name, "a/m")
	info := s.infos[name]
	info.Name = name
	return info, s.undescribed[name]
}

func (s *service) Generate(ctx context.Context, req *model.Request, _ func(model.Delta)) (*model.Reply, error) {
	s.mu.Lock()
	n := len(s.requests)
	s.requests = append(s.requests, *req)
	s.times = append(s.times, time.Now())
	s.mu.Unlock()
	return s.reply(n, req)(ctx, req)
}

// called lists the model of each call.
func (s *service) called() string {
	var names []string
	for _, req := range s.requests {
		names = append(names, req.Model)
	}
	return strings.Join(names, " ")
}

// starts lists when each call came, counted from the first.
func (s *service) starts() string {
	var since []time.Duration
	for _, t := range s.times {
		since = append(since, t.Sub(s.times[0]).Round(time.Millisecond))
	}
	return fmt.Sprint(since)
}

func always(reply at.Reply) func(int, *model.Request) at.Reply {
	return func(int, *model.Request) at.Reply { return reply }
}

// askingEach puts the Ask once for each of n items, with the item's number for a prompt, and joins the answers.
func askingEach(n, concurrency int, ask astralis.Ask) *flow {
	return define(func(ctx context.Context) (string, error) {
		answers, err := astralis.Fanout(ctx, "each", make([]none, n), concurrency, func(ctx context.Context, _ none, i int) (string, error) {
			ask := ask
			ask.Prompt = fmt.Sprint(i)
			return astralis.Infer[string](ctx, "ask", ask)
		})
		return strings.Join(answers, ""), err
	})
}

func pacedAt(pace model.Pace, reply at.Reply) *service {
	return &service{infos: map[string]model.Info{"a/m": {Pace: pace}, "a/n": {Pace: pace}}, reply: always(reply)}
}

func TestRequestsAreSpreadEvenlyOverTheRunsOfAProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pacedAt(model.Pace{RequestsPerMinute: 6}, at.Text("x"))
		disks := []*disk{{}, {}}
		var wg sync.WaitGroup
		for i, name := range []string{"a/m", "a/n"} {
			wg.Go(func() { // each wait is longer than a stall
				disks[i].succeeds(t, askingEach(3, 3, astralis.Ask{Model: name}), astralis.Options{Provider: p, StallTimeout: time.Second}, "xxx")
			})
		}
		wg.Wait()
		equal(t, p.starts(), "[0s 10s 20s 30s 40s 50s]")
		waited := 0
		for _, d := range disks {
			for _, wait := range payloads[journal.ModelWait](t, d) {
				equal(t, wait.Reason, journal.WaitPace)
				waited += wait.Ms
			}
			equal(t, payloads[journal.ModelCaveat](t, d), []journal.ModelCaveat{{Message: "calls to a wait their turn, to keep to 6 requests a minute"}})
		}
		equal(t, waited, 150_000)
	})
}

func TestTokensAreCountedAsTheyWereUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pacedAt(model.Pace{TokensPerMinute: 6000}, slowly(time.Second, at.Text("x").WithUsage(100, 400)))
		new(disk).succeeds(t, askingEach(4, 4, astralis.Ask{}), astralis.Options{Provider: p}, "xxxx")
		equal(t, p.starts(), "[0s 5s 10s 15s]")
	})
}

func TestAResumedStepGoesByTodaysPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, w := new(disk), askingForAColour(2)
		wrong := at.Answer(map[string]int{"no": 1})
		_, _ = d.run(t, w, astralis.Options{Provider: pacedAt(model.Pace{RequestsPerMinute: 7}, wrong)})
		d.crashAfter(t, journal.TypeAgentNotice, "1")
		today := pacedAt(model.Pace{RequestsPerMinute: 3}, wrong)
		_, err := d.run(t, w, astralis.Options{Provider: today})
		expect[*astralis.SchemaValidationError](t, err)
		equal(t, today.starts(), "[0s 20s]")
	})
}

func TestACallThatIsCanceledWhileItWaitsIsNotCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		d, p := new(disk), pacedAt(model.Pace{RequestsPerMinute: 1}, at.Text("x"))
		w := askingEach(5, 5, astralis.Ask{})
		result, err := w.Run(ctx, none{}, d.open(t, astralis.Options{Provider: p}))
		stopped(t, err, journal.Canceled)
		equal(t, result.Spend.Calls, 2)
		d.succeeds(t, w, astralis.Options{Provider: p}, "xxxxx")
		equal(t, p.starts(), "[0s 1m0s 2m0s 3m0s 4m0s]")
	})
}

func TestARateLimitSlowsDownEveryCall(t *testing.T) {
	for _, pace := range []model.Pace{{}, {RequestsPerMinute: 6000}} {
		synctest.Test(t, func(t *testing.T) {
			p := pacedAt(pace, nil)
			p.reply = func(n int, _ *model.Request) at.Reply {
				if n == 0 {
					return slowly(time.Second/2, at.Fail(&model.Error{Kind: model.RateLimit, RetryAfter: 30 * time.Second}))
				}
				return slowly(time.Second, at.Text("x"))
			}
			d := new(disk)
			d.succeeds(t, askingEach(8, 4, astralis.Ask{}), astralis.Options{Provider: p, Retries: 1}, "xxxxxxxx")
			equal(t, p.times[4].Sub(p.times[0]), 30500*time.Millisecond)
			equal(t, p.times[5].Sub(p.times[4]), 20*time.Millisecond)
			equal(t, slices.ContainsFunc(payloads[journal.ModelWait](t, d), func(w journal.ModelWait) bool { return w.Reason == journal.WaitRateLimit }), true)
		})
	}
}

// The server takes ten calls a second, and does not say so.
func TestCallsSettleNearALimitThatNobodyHasNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := new(service)
		var next time.Time
		p.reply = func(int, *model.Request) at.Reply {
			p.mu.Lock()
			defer p.mu.Unlock()
			if time.Now().Before(next) {
				return at.Fail(&model.Error{Kind: model.RateLimit})
			}
			next = time.Now().Add(100 * time.Millisecond)
			return at.Text("x")
		}
		began := time.Now()
		new(disk).succeeds(t, askingEach(200, 32, astralis.Ask{}), astralis.Options{Provider: p, Retries: 20}, strings.Repeat("x", 200))
		if refused, took := len(p.requests)-200, time.Since(began); refused > 130 || took > time.Minute {
			t.Fatalf("%d calls were refused, and it took %s", refused, took)
		}
	})
}
