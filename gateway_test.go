package astralis_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

var sayOnce = define(func(ctx context.Context) (string, error) { return say(ctx, "hello") })

// streaming is a provider whose replies are written by hand.
type streaming struct {
	astralistest.Model
	secrets  []string
	generate func(ctx context.Context, stream func(model.Delta)) (*model.Reply, error)
}

func (p *streaming) Secrets() []string { return p.secrets }

func (p *streaming) Generate(ctx context.Context, _ *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	return p.generate(ctx, stream)
}

func slowly(d time.Duration, reply astralistest.Reply) astralistest.Reply {
	return func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		select {
		case <-time.After(d):
			return reply(ctx, req)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func TestStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shown string
		p := &streaming{generate: func(ctx context.Context, stream func(model.Delta)) (*model.Reply, error) {
			for range 3 {
				time.Sleep(50 * time.Second)
				stream(model.Delta{Kind: model.DeltaText, Text: "."})
			}
			<-ctx.Done()
			return nil, ctx.Err()
		}}
		began := time.Now()
		_, err := new(disk).run(t, sayOnce, astralis.Options{Provider: p, StallTimeout: time.Minute, OnDelta: func(d astralis.Delta) { shown += d.StepID + d.Text + string(d.Reason) }})
		equal(t, as[*astralis.GatewayError](t, err, "nothing came for 1m0s").Kind, model.Stalled)
		equal(t, time.Since(began), 210*time.Second)
		equal(t, shown, "1.1.1.1failed")
	})
}

func TestPingsAloneKeepACallAliveForTenTimeouts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &streaming{generate: func(ctx context.Context, stream func(model.Delta)) (*model.Reply, error) {
			time.Sleep(30 * time.Second)
			stream(model.Delta{Kind: model.DeltaText, Text: "."})
			for ctx.Err() == nil {
				time.Sleep(30 * time.Second)
				stream(model.Delta{})
			}
			return nil, ctx.Err()
		}}
		began := time.Now()
		_, err := new(disk).run(t, sayOnce, astralis.Options{Provider: p, StallTimeout: time.Minute})
		equal(t, as[*astralis.GatewayError](t, err, "only pings came for 10m0s").Kind, model.Stalled)
		equal(t, time.Since(began), 630*time.Second)
	})
}

func TestProviderThatReturnsNothing(t *testing.T) {
	p := &streaming{generate: func(context.Context, func(model.Delta)) (*model.Reply, error) { return nil, nil }}
	expect[*astralis.GatewayError](t, errOf(new(disk).run(t, sayOnce, astralis.Options{Provider: p})), "neither")
}

// undescribed is a provider that fails to describe any model.
type undescribed struct {
	streaming
	err error
}

func (u *undescribed) Describe(context.Context, string) (model.Info, error) {
	return model.Info{}, u.err
}

func TestAnErrorAboutTheDefaultModelKeepsItsWords(t *testing.T) {
	for _, err := range []error{
		&model.Error{Status: 401, Message: "who are you", Fix: "sign in"},
		fmt.Errorf("the gateway says: %w", &model.Error{Message: "no such model", Fix: "name one"}),
	} {
		failed := errOf(new(disk).run(t, sayOnce, astralis.Options{Provider: &undescribed{err: err}}))
		equal(t, as[*astralis.GatewayError](t, failed).Error(), err.Error())
	}
}

func TestRetries(t *testing.T) {
	limited := func(wait time.Duration) astralistest.Reply {
		return astralistest.Fail(&model.Error{Kind: model.RateLimit, Status: 429, Message: "slow down", RetryAfter: wait})
	}
	down := astralistest.Fail(&model.Error{Kind: model.Outage, Message: "down"})
	adapted := astralistest.Fail(&model.Error{Kind: model.Adapted, Message: "now known", RetryAfter: time.Second})
	for name, c := range map[string]struct {
		retries     int
		failures    []astralistest.Reply
		calls       int
		least, most time.Duration
		fails       bool
	}{
		"none by default":   {0, []astralistest.Reply{down}, 1, 0, 0, true},
		"retry after":       {2, []astralistest.Reply{limited(7 * time.Second), limited(time.Minute)}, 3, 67 * time.Second, 67 * time.Second, false},
		"backoff":           {3, []astralistest.Reply{down, down, down}, 4, 3500 * time.Millisecond, 7 * time.Second, false},
		"used up":           {1, []astralistest.Reply{down, down}, 2, time.Second / 2, time.Second, true},
		"adapted":           {0, []astralistest.Reply{adapted}, 2, time.Second, time.Second, false},
		"adapted for ever":  {0, []astralistest.Reply{adapted, adapted, adapted}, 3, 2 * time.Second, 2 * time.Second, true},
		"too long a wait":   {3, []astralistest.Reply{limited(time.Hour)}, 1, 0, 0, true},
		"not for a refusal": {3, []astralistest.Reply{astralistest.Fail(&model.Error{Kind: model.Quota, Message: "pay"})}, 1, 0, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var d disk
				opts, began := scripted(script{"hello": append(c.failures, text("hi"))}), time.Now()
				opts.Retries = c.retries
				_, err := d.run(t, sayOnce, opts)
				equal(t, err != nil, c.fails)
				equal(t, d.read(t).Spend().Calls, c.calls)
				equal(t, len(payloads[journal.InferenceError](t, &d)), min(c.calls, len(c.failures)))
				if took := time.Since(began); took < c.least || took > c.most {
					t.Errorf("it waited %s", took)
				}
			})
		})
	}
}

func TestWhatAProviderLeftOutIsToldOnce(t *testing.T) {
	leftOut := func(context.Context, *model.Request) (*model.Reply, error) {
		return &model.Reply{Content: model.TextContent("hi"), Stop: model.StopEnd, Caveats: []string{"no images"}}, nil
	}
	w := askingTwice(astralis.Ask{Prompt: "Hello"})
	d := new(disk)
	for _, last := range []journal.Type{journal.TypeInferenceResponse, journal.TypeModelCaveat, journal.TypeInferenceRequest} {
		d.succeeds(t, w, describedAs(model.Info{}, leftOut), "hi")
		equal(t, payloads[journal.ModelCaveat](t, d), []journal.ModelCaveat{{Message: "no images"}})
		d.crashAfter(t, last, "1")
	}
}

func TestCancelEndsTheWaitForARetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		opts, began := scripted(script{"hello": {astralistest.Fail(&model.Error{Kind: model.RateLimit, RetryAfter: time.Minute})}}), time.Now()
		opts.Retries = 1
		stopped(t, errOf(new(disk).runIn(ctx, t, sayOnce, opts)), journal.Canceled)
		equal(t, time.Since(began), time.Second)
	})
}

var sayTwenty = define(func(ctx context.Context) (string, error) {
	all, err := astralis.Fanout(ctx, "each", make([]int, 20), 8, func(ctx context.Context, _, _ int) (string, error) {
		return astralis.Infer[string](ctx, "hello", astralis.Ask{Prompt: strings.Repeat("word ", 60), MaxTokens: 100})
	})
	return strings.Join(all, ""), err
})

// greedy uses every token that it is allowed.
func greedy(ctx context.Context, req *model.Request) (*model.Reply, error) {
	reply := text(".")
	if req.Options.MaxTokens < 100 {
		reply = cutOff(reply)
	}
	return slowly(time.Second, reply.WithUsage(80, req.Options.MaxTokens))(ctx, req)
}

func TestBudgetsHoldUnderParallelWorkersAndAcrossResumes(t *testing.T) {
	for name, budget := range map[string]func(n int) astralis.Budget{
		"calls":   func(n int) astralis.Budget { return astralis.Budget{ModelCalls: n} },
		"tokens":  func(n int) astralis.Budget { return astralis.Budget{Tokens: 180*n + 150} },
		"dollars": func(n int) astralis.Budget { return astralis.Budget{USD: 0.0028*float64(n) + 0.002} },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var d disk
				m := &astralistest.Model{Info: model.Info{Price: &model.Price{Input: 10, Output: 20}}, Script: script{"hello": {greedy, greedy, greedy}}}
				var caps astralis.Budget
				for _, n := range []int{5, 0, 12} {
					opts := astralis.Options{Provider: m}
					if n > 0 { // otherwise the cap stays as it was
						caps = budget(n)
						opts.Budget = caps
					}
					stopped(t, errOf(d.run(t, sayTwenty, opts)), journal.OverBudget, "spent: ")
					spent := d.read(t).Spend()
					equal(t, spent.Calls, len(m.Requests()))
					if caps.ModelCalls > 0 && spent.Calls > caps.ModelCalls || caps.Tokens > 0 && spent.Usage.Total > caps.Tokens || caps.USD > 0 && spent.USD() > caps.USD {
						t.Fatalf("%s is over %+v", spent, caps)
					}
					if done := len(payloads[journal.InferenceResponse](t, &d)); done < n {
						t.Fatalf("%+v paid for only %d replies", caps, done)
					}
				}
				d.succeeds(t, sayTwenty, astralis.Options{Provider: m, Budget: budget(30)}, strings.Repeat(".", 20))
				equal(t, len(payloads[journal.InferenceResponse](t, &d)), 20)
			})
		})
	}
}

func TestBudgetCountsCallsThatReportNoUsage(t *testing.T) {
	var d disk
	opts := scripted(script{"hello": {text(".")}})
	opts.Budget.Tokens = 500
	stopped(t, errOf(d.run(t, sayTwenty, opts)), journal.OverBudget, "unreported tokens")
	before := d.read(t).Spend().Calls
	stopped(t, errOf(d.run(t, sayTwenty, opts)), journal.OverBudget)
	equal(t, d.read(t).Spend().Calls, before)
}

func TestDollarBudgetNeedsAPrice(t *testing.T) {
	m := new(astralistest.Model)
	expect[*astralis.ConfigError](t, errOf(new(disk).run(t, sayOnce, astralis.Options{Provider: m, Budget: astralis.Budget{USD: 1}})), "price of scripted/model")
	equal(t, len(m.Requests()), 0)
}

func TestLongReplyIsNotBlamedOnAnAmpleBudget(t *testing.T) {
	m := &astralistest.Model{Info: model.Info{ContextWindow: 4096}, Script: script{"hello": {cutOff(text("and so on"))}}}
	_, err := new(disk).run(t, sayOnce, astralis.Options{Provider: m, Budget: astralis.Budget{Tokens: 1e6}})
	expect[*astralis.GatewayError](t, err, "raise maxTokens")
	equal(t, m.Requests()[0].Options.MaxTokens, 2048)
}

func TestCatchingAnInterruptionChangesNothing(t *testing.T) {
	acted := false
	w := define(func(ctx context.Context) (string, error) {
		_, _ = say(ctx, "one")
		_, _ = say(ctx, "two")
		_, _ = astralis.Do(ctx, "act", func(context.Context) (bool, error) { acted = true; return true, nil })
		return "a fallback", nil
	})
	var d disk
	opts := scripted(script{"*": {text(".")}})
	opts.Budget.ModelCalls = 1
	stopped(t, errOf(d.run(t, w, opts)), journal.OverBudget)
	equal(t, acted, false)
	equal(t, d.outline(t), "run_start step_start:1 inference_request:1 inference_response:1 step_end:1 step_start:2 run_interrupted")
}

const secret = `sk-"live"-0123456789`

func noSecret(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, "live") || strings.Contains(text, "0123456789") {
		t.Fatalf("the secret is in %s", text)
	}
}

func TestProvidersSecretStaysOutOfErrors(t *testing.T) {
	var d disk
	p := &streaming{secrets: []string{secret}, generate: func(context.Context, func(model.Delta)) (*model.Reply, error) {
		return nil, errors.New("bad key " + secret)
	}}
	_, err := d.run(t, sayOnce, astralis.Options{Provider: p})
	noSecret(t, as[*astralis.GatewayError](t, err, "bad key").Message+string(d.data))
}

func TestRedactedResultIsNeverHandedBack(t *testing.T) {
	tools := allowAll(t, tool.Func("key", "", func(context.Context, none) (string, error) { return secret, nil }))
	for name, step := range map[string]func(context.Context) (string, error){
		"do": func(ctx context.Context) (string, error) {
			return astralis.Do(ctx, "key", func(context.Context) (string, error) { return secret, nil })
		},
		"infer": func(ctx context.Context) (string, error) { return say(ctx, "key") },
		"tool": func(ctx context.Context) (string, error) {
			result, err := astralis.Tool(ctx, tools, "key", none{})
			return result.Text, err
		},
		"approve": func(ctx context.Context) (string, error) {
			decision, err := astralis.Approve(ctx, "key", "Which key?", "")
			return decision.Note, err
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := define(func(ctx context.Context) (string, error) {
				key, err := step(ctx)
				return fmt.Sprint(key == secret), err
			})
			options := func(choices astralis.Choices) astralis.Options {
				opts := scripted(script{"key": {text(secret)}})
				opts.Secrets, opts.Choices = []string{secret}, choices
				opts.Approver = func(context.Context, astralis.Question) (astralis.Decision, error) {
					return astralis.Decision{Approved: true, Note: secret}, nil
				}
				return opts
			}
			var d disk
			must(t, errOf(d.run(t, w, options(astralis.Choices{}))))
			stopped(t, errOf(d.replay(t, w)), journal.UnknownOutcome, "redacted")
			d.crashAfter(t, journal.TypeStepEnd, "1")
			stopped(t, errOf(d.run(t, w, options(astralis.Choices{}))), journal.UnknownOutcome, "redacted")
			got, err := d.run(t, w, options(astralis.Choices{Redo: []string{"1"}}))
			must(t, err)
			equal(t, got, "true")
			noSecret(t, string(d.data))
		})
	}
}

func TestSecretInTheInputMustBeGivenAgain(t *testing.T) {
	w := astralis.Define("test", func(ctx context.Context, key string) (string, error) {
		return astralis.Infer[string](ctx, "use", astralis.Ask{Prompt: key})
	})
	first, err := w.Run(t.Context(), secret, astralis.Options{Provider: new(astralistest.Model), Secrets: []string{secret}, RunsDir: t.TempDir()})
	expect[*astralis.GatewayError](t, err)
	opts := scripted(script{"use": {text("ok")}})
	expect[*astralis.ConfigError](t, errOf(w.Resume(t.Context(), first.Journal, opts)), "input is given again")
	opts.Choices.Input, opts.Secrets = []byte(strconv.Quote(secret)), []string{secret}
	must(t, errOf(w.Resume(t.Context(), first.Journal, opts)))
}

func TestAgentThatMeetsSecretsCanBeReplayed(t *testing.T) {
	leak := func(_ context.Context, args toolArgs) (string, error) {
		return secret + strings.Repeat(" filler", 100), errors.New("with " + secret + args.ID)
	}
	refuse := tool.RuleFunc(func(tool.Request) tool.Decision { return tool.Refuse("not with " + secret) })
	tools, err := tool.NewSet(tool.Policy{"leak": tool.Unrestricted{}, "shut": refuse}, tool.Func("leak", "", leak), tool.Func("shut", "", leak))
	must(t, err)
	w := define(func(ctx context.Context) (last string, err error) {
		loop := astralis.Loop{Tools: tools, MaxTurns: 9, OnToolError: astralis.ReportRefusals, Conversation: new(astralis.Conversation), Context: astralis.ContextLimits{Bytes: 6000}}
		for i := 0; i < 6 && err == nil; i++ {
			// A summary keeps the first 200 bytes of a prompt, which end inside the secret.
			last, err = astralis.Agent[string](ctx, "agent", astralis.Ask{Prompt: strings.Repeat("x", 185) + " " + secret}, loop)
		}
		return last, err
	})
	var d disk
	opts := scripted(script{"agent": {calls("leak", toolArgs{ID: "1"}), calls("shut", toolArgs{}), text("done")}})
	opts.Secrets = []string{secret}
	d.succeeds(t, w, opts, "done")
	equal(t, len(payloads[journal.ContextCut](t, &d)) > 0, true)
	noSecret(t, string(d.data))
}
