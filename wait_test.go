package astralis_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

const day = 24 * time.Hour

type offer struct {
	Cents int `json:"cents" jsonschema:"minimum=1"`
}

func (o offer) Validate() error {
	if o.Cents%100 != 0 {
		return errors.New("whole dollars only")
	}
	return nil
}

func awaitOffer(ctx context.Context, timeout time.Duration) (string, error) {
	o, err := astralis.Await[offer](ctx, "offer", astralis.Wait{Question: "How much?", Timeout: timeout})
	if errors.Is(err, context.DeadlineExceeded) {
		return "lapsed", nil
	}
	return fmt.Sprint(o.Cents), err
}

func offering(timeout time.Duration) *flow {
	return define(func(ctx context.Context) (string, error) { return awaitOffer(ctx, timeout) })
}

func cents(n int) astralis.Decision {
	return astralis.Decision{Value: astralis.JSON(fmt.Sprintf(`{"cents":%d}`, n))}
}

// A folder keeps one run, which can be sent mail.
type folder struct {
	t *testing.T
	store.Dir
}

// inFolder runs a test on a fake clock.
func inFolder(t *testing.T, test func(*testing.T, folder)) {
	t.Helper()
	dir := store.Dir(t.TempDir())
	synctest.Test(t, func(t *testing.T) { test(t, folder{t, dir}) })
}

// run starts the workflow, or resumes it if it has begun.
func (f folder) run(w *flow, opts astralis.Options) (astralis.Result[string], error) {
	if _, err := journal.Peek(f.Path("run")); err == nil {
		return w.Resume(f.t.Context(), f.Path("run"), opts)
	}
	opts.RunsDir, opts.RunID = string(f.Dir), "run"
	return w.Run(f.t.Context(), none{}, opts)
}

func (f folder) parks(w *flow, opts astralis.Options) astralis.Result[string] {
	f.t.Helper()
	result, err := f.run(w, opts)
	stopped(f.t, err, journal.Waiting)
	return result
}

// succeeds runs or resumes the workflow, and then replays it, to the given output.
func (f folder) succeeds(w *flow, opts astralis.Options, want string) {
	f.t.Helper()
	result, err := f.run(w, opts)
	must(f.t, err)
	equal(f.t, result.Output, want)
	equal(f.t, astralistest.Replay(f.t, w, result.Journal), want)
}

func (f folder) load() *journal.Run {
	run, err := journal.Load(f.Path("run"))
	must(f.t, err)
	return run
}

func (f folder) give(to string, d astralis.Decision) error {
	return errOf(mailbox.Give(f.t.Context(), f.Dir, f.load(), mailbox.Answer{To: to, Decision: d}))
}

func (f folder) box() *mailbox.Box {
	mail, err := f.Mail(f.t.Context(), "run")
	must(f.t, err)
	return mailbox.Read(f.load(), mail)
}

func TestAParkedResultCarriesItsQuestions(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		w, deadline := offering(day), time.Now().Add(day).UTC()
		for range 2 { // to park again does not put the deadline off
			result := f.parks(w, astralis.Options{})
			q := result.Waiting[0]
			equal(t, []any{q.StepID, q.Name, q.Question, q.Deadline, result.Wake}, []any{"1", "offer", "How much?", deadline, deadline})
			equal(t, strings.Contains(string(q.Schema), `"minimum":1`), true)
			time.Sleep(time.Hour)
		}
		answer := func(d astralis.Decision) astralis.Options {
			return astralis.Options{Choices: astralis.Choices{Answers: map[string]astralis.Decision{"1": d}}}
		}
		before := len(f.load().Events)
		expect[*astralis.InvalidAnswerError](t, errOf(f.run(w, answer(cents(0)))), "/cents")
		expect[*astralis.InvalidAnswerError](t, errOf(f.run(w, answer(astralis.Decision{Approved: true}))), "needs a value")
		equal(t, len(f.load().Events), before)
		equal(t, f.parks(w, answer(cents(150))).Waiting[0].Refused, []string{"/: whole dollars only"})
		f.succeeds(w, answer(cents(200)), "200")
	})
}

func TestAnAnswerIsGivenOnce(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		w := offering(0)
		f.parks(w, parking)
		expect[*astralis.InvalidAnswerError](t, f.give("offer", cents(-1)), "/cents")
		expect[*astralis.InvalidAnswerError](t, f.give("offer", astralis.Decision{Value: "{"}), "not JSON")
		must(t, f.give("", cents(100)))
		equal(t, len(f.box().Open()), 0)
		other := astralis.Choices{Answers: map[string]astralis.Decision{"1": cents(200)}}
		expect[*astralis.AnswerConflictError](t, errOf(f.run(w, astralis.Options{Choices: other})))
		for range 2 { // before the run has taken it up, and after
			for _, to := range []string{"", "1", "offer"} {
				must(t, f.give(to, astralis.Decision{Value: `{ "cents": 100 }`, Approver: "another"}))
				conflict := as[*astralis.AnswerConflictError](t, f.give(to, cents(200)), "answered otherwise already")
				equal(t, conflict.Earlier == astralis.Decision{Approved: true, Value: cents(100).Value, Approver: conflict.Earlier.Approver}, true)
			}
			f.succeeds(w, parking, "100")
		}
		expect[*astralis.NotWaitingError](t, f.give("other", cents(100)), "the run is done")
	})
}

func TestAnEarlyAnswerIsKept(t *testing.T) {
	w := define(func(ctx context.Context) (string, error) {
		if err := astralis.Sleep(ctx, "first", day); err != nil {
			return "", err
		}
		if _, err := confirm(ctx); err != nil {
			return "", err
		}
		return awaitOffer(ctx, 0)
	})
	for _, early := range []int{100, 0, 150} { // valid, against the schema, against Validate
		inFolder(t, func(t *testing.T, f folder) {
			f.parks(w, parking)
			expect[*astralis.NotWaitingError](t, f.give("1", cents(100)), `the sleep step "first"`)
			must(t, f.give("2", astralis.Decision{Value: "true"}))
			must(t, f.give("offer", cents(early)))
			must(t, f.give("offer", cents(early)))
			expect[*astralis.AnswerConflictError](t, f.give("offer", cents(900)))
			time.Sleep(day)
			if early != 100 {
				equal(t, len(f.parks(w, parking).Waiting[0].Refused), 1)
				must(t, f.give("offer", cents(100)))
			}
			f.succeeds(w, parking, "100")
		})
	}
}

func TestAToolCallIsNeverApprovedEarly(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		sent := 0
		w := define(func(ctx context.Context) (string, error) {
			if err := astralis.Sleep(ctx, "first", day); err != nil {
				return "", err
			}
			result, err := astralis.Tool(ctx, askFirst(t, sendTool(&sent)), "send", none{})
			return result.Text, err
		})
		yes := astralis.Decision{Approved: true}
		f.parks(w, parking)
		must(t, errors.Join(f.give("send", yes), f.give("2", yes)))
		time.Sleep(day)
		f.parks(w, parking)
		f.parks(w, parking)
		equal(t, sent, 0)
		must(t, f.give("2", yes))
		f.succeeds(w, parking, "sent")
	})
}

func TestARepeatedYesDoesNotReachTheNextCall(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		sent := 0
		opts := on(&astralistest.Model{Script: script{"main": {calls("send", none{}), calls("send", none{}), echo}}}, parking)
		w := define(func(ctx context.Context) (string, error) {
			return astralis.Agent[string](ctx, "main", astralis.Ask{Prompt: "Send."}, astralis.Loop{Tools: askFirst(t, sendTool(&sent)), MaxTurns: 3})
		})
		first := f.parks(w, opts).Waiting[0].CallID
		for range 2 {
			must(t, f.give(first, astralis.Decision{Approved: true}))
			f.parks(w, opts)
			equal(t, sent, 1)
		}
	})
}

func TestAnAnswerBeforeTheDeadlineWins(t *testing.T) {
	for after, want := range map[time.Duration]string{day - time.Second: "100", day: "lapsed"} {
		inFolder(t, func(t *testing.T, f folder) {
			w := offering(day)
			f.parks(w, parking)
			time.Sleep(after)
			if err := f.give("offer", cents(100)); want == "lapsed" {
				expect[*astralis.NotWaitingError](t, err, "its deadline passed")
			}
			time.Sleep(7 * day)
			f.succeeds(w, parking, want)
		})
	}
}

// A slowMailer takes a minute to store what has been accepted.
type slowMailer struct{ store.Mailer }

func (m slowMailer) Post(ctx context.Context, runID string, decide func([]json.RawMessage) ([]json.RawMessage, error)) error {
	defer time.Sleep(time.Minute)
	return m.Mailer.Post(ctx, runID, decide)
}

func TestAnAnswerThatIsStoredLateIsNotAcknowledged(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		f.parks(offering(day), parking)
		time.Sleep(day - time.Second)
		_, err := mailbox.Give(t.Context(), slowMailer{f.Dir}, f.load(), mailbox.Answer{Decision: cents(100)})
		expect[error](t, err, "passed while its answer was being stored")
	})
}

func TestAnAnswerThatCrossesAnotherIsNotKeptForTheNextQuestion(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		w := define(func(ctx context.Context) (string, error) {
			if err := astralis.Sleep(ctx, "first", day); err != nil {
				return "", err
			}
			return awaitOffer(ctx, 0)
		})
		f.parks(w, parking)
		beforeItAsked := f.load()
		time.Sleep(day)
		f.parks(w, parking)
		must(t, f.give("offer", cents(100)))
		give := func(n int) error {
			return errOf(mailbox.Give(t.Context(), f.Dir, beforeItAsked, mailbox.Answer{To: "offer", Decision: cents(n)}))
		}
		must(t, give(100))
		expect[*astralis.AnswerConflictError](t, give(200), "answered otherwise")
		equal(t, len(f.box().Unused()), 1)
	})
}

func TestAnAnswerIsNotGivenToAnotherQuestion(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		f.parks(offering(0), parking)
		must(t, f.give("offer", cents(100)))
		reworded := define(func(ctx context.Context) (string, error) {
			o, err := astralis.Await[offer](ctx, "offer", astralis.Wait{Question: "How much more?"})
			return fmt.Sprint(o.Cents), err
		})
		equal(t, len(f.parks(reworded, parking).Waiting[0].Refused), 1)
		must(t, f.give("offer", cents(200)))
		f.succeeds(reworded, parking, "200")
	})
}

func TestMailDoesNotSpeakForAJournalThatCannot(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		w := define(confirm)
		f.parks(w, parking)
		must(t, f.give("1", astralis.Decision{Approved: true}))
		f.parks(w, astralis.Options{Park: true, Choices: astralis.Choices{AskAgain: true}})
		f.parks(w, parking)
		equal(t, len(f.box().Open()), 1)
	})
}

func TestAnApproverIsAskedUntilItsValueFits(t *testing.T) {
	var d disk
	var refused []int
	offers := []int{0, 150, 300}
	d.succeeds(t, offering(0), astralis.Options{Approver: func(_ context.Context, q astralis.Question) (astralis.Decision, error) {
		refused = append(refused, len(q.Refused))
		return cents(offers[len(refused)-1]), nil
	}}, "300")
	equal(t, refused, []int{0, 1, 1})

	saying := func(d astralis.Decision) error {
		approver := func(context.Context, astralis.Question) (astralis.Decision, error) { return d, nil }
		return errOf(new(disk).run(t, offering(0), astralis.Options{Approver: approver}))
	}
	expect[*astralis.SchemaValidationError](t, saying(astralis.Decision{Approved: true}), "needs a value")
	expect[*astralis.ApprovalRejectedError](t, saying(astralis.Decision{Note: "never"}), "never")
}

func TestMailOvertakesAnApprover(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		f.succeeds(offering(0), astralis.Options{Approver: func(ctx context.Context, _ astralis.Question) (astralis.Decision, error) {
			must(t, f.give("", cents(100)))
			<-ctx.Done()
			return astralis.Decision{}, ctx.Err()
		}}, "100")
	})
}

func napping(d time.Duration) *flow {
	return define(func(ctx context.Context) (string, error) { return "awake", astralis.Sleep(ctx, "nap", d) })
}

func TestASleepKeepsItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d disk
		w, began := napping(3*day), time.Now()
		stopped(t, errOf(d.run(t, w, parking)), journal.Waiting, "sleeps until 2000-01-04")
		equal(t, d.read(t).Sleeping(), []journal.Sleeper{{StepID: "1", Name: "nap", Until: began.Add(3 * day).UTC()}})
		d.waitsAt(t)
		time.Sleep(day)
		d.crashAfter(t, journal.TypeStepWaiting, "1")
		d.succeeds(t, w, astralis.Options{}, "awake") // in the process, since it may not park
		equal(t, time.Since(began), 3*day)
	})
}

func TestSomeSleepsDoNotPark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		new(disk).succeeds(t, napping(time.Second), parking, "awake")
		new(disk).succeeds(t, define(func(ctx context.Context) (string, error) {
			return astralis.Do(ctx, "once", func(ctx context.Context) (string, error) { return "done", astralis.Sleep(ctx, "nap", time.Hour) })
		}), parking, "done")
	})
}

// reminding returns a workflow that sends a reminder after a day, unless an offer has come.
func reminding(sent *int) *flow {
	return define(func(ctx context.Context) (string, error) {
		unanswered, callOff := context.WithCancel(ctx)
		defer callOff()
		reminder := astralis.Go(unanswered, "reminder", func(ctx context.Context) (int, error) {
			if err := astralis.Sleep(ctx, "a day", day); err != nil {
				return 0, err
			}
			return astralis.Do(ctx, "send", func(context.Context) (int, error) { *sent++; return *sent, nil })
		})
		answer, err := awaitOffer(ctx, 0)
		if err != nil {
			return "", err
		}
		callOff()
		n, err := reminder.Wait()
		return fmt.Sprint(answer, " ", n, " ", errors.Is(err, context.Canceled)), nil
	})
}

func TestAnAnswerCallsOffAReminder(t *testing.T) {
	// The run is taken up at once, or when the reminder is long overdue.
	for _, away := range []time.Duration{0, 7 * day} {
		for _, opts := range []astralis.Options{parking, {}} {
			inFolder(t, func(t *testing.T, f folder) {
				sent, began := 0, time.Now()
				w := reminding(&sent)
				equal(t, f.parks(w, opts).Wake, began.Add(day).UTC())
				must(t, f.give("offer", cents(100)))
				time.Sleep(away)
				f.succeeds(w, opts, "100 0 true")
				equal(t, time.Since(began), away)
			})
		}
	}
}

func TestSlowCodeStillCallsOffAReminder(t *testing.T) {
	ways := map[string]func(context.Context) error{
		"after the answer": func(ctx context.Context) error {
			_, err := awaitOffer(ctx, 0)
			time.Sleep(30 * time.Second)
			return err
		},
		"after a task's answer": func(ctx context.Context) error {
			_, err := astralis.Go(ctx, "ask", func(ctx context.Context) (string, error) { return awaitOffer(ctx, 0) }).Wait()
			time.Sleep(30 * time.Second)
			return err
		},
	}
	for name, answered := range ways {
		for _, away := range []time.Duration{0, 7 * day} {
			t.Run(fmt.Sprint(name, away), func(t *testing.T) {
				inFolder(t, func(t *testing.T, f folder) {
					w := remindingUntil(answered)
					f.parks(w, parking)
					must(t, f.give("offer", cents(100)))
					time.Sleep(away)
					f.succeeds(w, parking, "called off")
				})
			})
		}
	}
}

func TestCodeThatATaskUnblocksCallsOffAReminder(t *testing.T) {
	inFolder(t, func(_ *testing.T, f folder) {
		f.succeeds(remindingUntil(func(ctx context.Context) error {
			done := make(chan none)
			astralis.Go(ctx, "work", func(ctx context.Context) (none, error) {
				defer close(done)
				return astralis.Do(ctx, "slow", func(context.Context) (none, error) { time.Sleep(time.Hour); return none{}, nil })
			})
			<-done
			time.Sleep(time.Millisecond)
			return nil
		}), parking, "called off")
	})
}

func remindingUntil(settled func(context.Context) error) *flow {
	return define(func(ctx context.Context) (string, error) {
		pending, callOff := context.WithCancel(ctx)
		defer callOff()
		reminder := astralis.Go(pending, "reminder", func(ctx context.Context) (string, error) {
			return "reminded", astralis.Sleep(ctx, "a day", day)
		})
		if err := settled(ctx); err != nil {
			return "", err
		}
		callOff()
		text, err := reminder.Wait()
		if errors.Is(err, context.Canceled) {
			return "called off", nil
		}
		return text, err
	})
}

func TestAReminderIsSentOnce(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		sent := 0
		w := reminding(&sent)
		f.parks(w, parking)
		time.Sleep(day)
		equal(t, f.parks(w, parking).Wake.IsZero(), true)
		must(t, f.give("offer", cents(100)))
		f.succeeds(w, parking, "100 1 false")
		equal(t, sent, 1)
	})
}

func TestASlowSiblingHoldsNoBranchUp(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		began := time.Now()
		w := define(func(ctx context.Context) (string, error) {
			astralis.Go(ctx, "slow", func(ctx context.Context) (none, error) {
				return astralis.Do(ctx, "work", func(context.Context) (none, error) {
					time.Sleep(20 * time.Minute)
					equal(t, len(f.box().Open()), 1)
					must(t, f.give("offer", cents(100)))
					time.Sleep(time.Hour)
					return none{}, nil
				})
			})
			if err := astralis.Sleep(ctx, "nap", 10*time.Minute); err != nil {
				return "", err
			}
			answer, err := awaitOffer(ctx, 0)
			if err != nil {
				return "", err
			}
			return astralis.Do(ctx, "clock", func(context.Context) (string, error) {
				return fmt.Sprint(answer, " after ", time.Since(began).Truncate(time.Minute)), nil
			})
		})
		f.succeeds(w, parking, "100 after 20m0s")
	})
}

func TestEveryItemOfAFanoutAsksAtOnce(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		w, began := define(func(ctx context.Context) (string, error) {
			all, err := astralis.Fanout(ctx, "each", make([]int, 5), 2, func(ctx context.Context, _, _ int) (string, error) { return awaitOffer(ctx, 0) })
			return strings.Join(all, " "), err
		}), time.Now()
		waiting := f.parks(w, parking).Waiting
		equal(t, time.Since(began), 0)
		equal(t, len(as[*astralis.AmbiguousAnswerError](t, f.give("offer", cents(100))).Waiting), 5)
		for i, q := range waiting {
			must(t, f.give(q.StepID, cents(100*(i+1))))
		}
		f.succeeds(w, parking, "100 200 300 400 500")
	})
}

func TestAParkedRunHasSeenItsMail(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		w := offering(0)
		f.parks(w, parking)
		must(t, errors.Join(f.give("nobody asks", cents(1)), f.give("offer", cents(150))))
		f.parks(w, parking)
		summary, err := f.Summary(t.Context(), "run")
		must(t, err)
		equal(t, summary.Mail, 2)

		must(t, errors.Join(mailbox.Cancel(t.Context(), f.Dir, f.load()), mailbox.Cancel(t.Context(), f.Dir, f.load())))
		equal(t, f.box().Canceled(), true)
		expect[*astralis.NotWaitingError](t, f.give("offer", cents(100)), "being canceled")
		canceled, cancel := context.WithCancel(t.Context())
		cancel()
		stopped(t, errOf(w.Resume(canceled, f.Path("run"), parking)), journal.Canceled)
		equal(t, f.box().Canceled(), false)
		expect[*astralis.NotWaitingError](t, f.give("offer", cents(100)), "withdrawn")
	})
}

func TestAnAwaitCanGiveNull(t *testing.T) {
	w := define(func(ctx context.Context) (string, error) {
		text, err := astralis.Await[*string](ctx, "maybe", astralis.Wait{})
		return fmt.Sprint(text == nil), err
	})
	inFolder(t, func(t *testing.T, f folder) {
		f.parks(w, parking)
		must(t, f.give("maybe", astralis.Decision{Value: "null"}))
		f.succeeds(w, parking, "true")
	})
}

func TestSimulate(t *testing.T) {
	for after, want := range map[time.Duration]string{0: "100 0 true", time.Hour: "100 0 true", 30 * day: "100 1 false"} {
		sent := 0
		result, err := astralistest.Simulate(t, reminding(&sent), none{}, nil, astralistest.Mail{After: after, To: "offer", Value: offer{100}})
		must(t, err)
		equal(t, result.Output, want)
	}
	result, err := astralistest.Simulate(t, offering(0), none{}, nil)
	stopped(t, err, journal.Waiting)
	equal(t, len(result.Waiting), 1)
}

func TestARunThatTheFirstReleaseParkedTakesMail(t *testing.T) {
	const parked = `{"seq":1,"ts":"2027-01-04T13:45:57Z","runId":"run","type":"run_start","data":{"workflow":"test","formatVersion":1,"cwd":"/","input":{}}}
{"seq":2,"ts":"2027-01-04T13:45:57Z","runId":"run","type":"step_start","stepId":"1","data":{"kind":"approve","name":"confirm","attempt":1}}
{"seq":3,"ts":"2027-01-04T13:45:57Z","runId":"run","type":"run_parked","data":{"waiting":[{"stepId":"1","name":"confirm","question":"Go on?"}]}}
`
	inFolder(t, func(t *testing.T, f folder) {
		must(t, os.MkdirAll(filepath.Dir(f.Path("run")), 0o700))
		must(t, os.WriteFile(f.Path("run"), []byte(parked), 0o600))
		must(t, f.give("confirm", astralis.Decision{Approved: true, Note: "at last"}))
		f.succeeds(define(confirm), astralis.Options{}, "at last")
	})
}
