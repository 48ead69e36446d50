// Package pace decides when a model call may begin. It spreads calls evenly under a
// provider's limits, and slows down all the calls to a model that has refused one for its rate.
package pace

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// The operations with which a workflow's process uses the keeper of its parent.
const (
	OpWait = "pace-wait"
	OpDone = "pace-done"
)

// A Keeper gives calls their turns. It is safe for concurrent use.
type Keeper interface {
	// Wait returns when the call may begin, or with the context's error. It calls
	// waiting, in the caller's goroutine, if that is not at once.
	Wait(ctx context.Context, call Call, waiting func()) (Turn, error)
	// Done takes in how a call that had a turn has ended.
	Done(Outcome)
}

// A Call is what a keeper needs to know of a request.
type Call struct {
	// Model is the full name. Calls with the same provider in it, and the same Pace, share that.
	Model string     `json:"model"`
	Pace  model.Pace `json:"pace,omitzero"`
	// PromptTokens is an estimate, and MaxTokens the limit of the reply, or 0.
	PromptTokens int `json:"promptTokens,omitempty"`
	MaxTokens    int `json:"maxTokens,omitempty"`
	// Account, which must be comparable, tells apart callers that have only a model's
	// name in common. One's refusals do not slow down another.
	Account any `json:"-"`
}

// A Turn is leave to begin a call.
type Turn struct {
	Call  Call      `json:"call"`
	Began time.Time `json:"began"`
	// Tokens is what the call has been counted as.
	Tokens int `json:"tokens,omitempty"`
	// Reason is what it had to wait for last, or empty if it did not wait.
	Reason journal.WaitReason `json:"reason,omitempty"`
}

// An Outcome is how a call has ended.
type Outcome struct {
	Turn     Turn `json:"turn"`
	Answered bool `json:"answered,omitempty"`
	// Tokens is what it used, or 0 if that is unknown.
	Tokens int `json:"tokens,omitempty"`
	// Refused marks a rate limit, and RetryAfter is the wait that the server asked for, if any.
	Refused    bool          `json:"refused,omitempty"`
	RetryAfter time.Duration `json:"retryAfter,omitempty"`
}

// Process is the keeper that all the runs of this process share.
var Process = new(Local)

// A Local is a [Keeper] in this process. The zero Local is ready.
type Local struct {
	mu        sync.Mutex // also guards the limits and the slowdowns themselves
	limits    map[limitKey]*limit
	slowdowns map[slowdownKey]*slowdown
}

type limitKey struct {
	provider string
	pace     model.Pace
}

// A slowdown is for one model, since services count each apart, and so that a
// fallback at the same provider is not held up.
type slowdownKey struct {
	account any
	model   string
}

// Wait implements [Keeper].
func (k *Local) Wait(ctx context.Context, call Call, waiting func()) (Turn, error) {
	turn := Turn{Call: call}
	noteWait := func(reason journal.WaitReason) {
		if turn.Reason == "" {
			waiting()
		}
		turn.Reason = reason
	}
	slowed, limited := k.find(call)
	for {
		if slowed != nil {
			if err := slowed.pass(ctx, &k.mu, slowed.admit, func() { noteWait(journal.WaitRateLimit) }); err != nil {
				return turn, err
			}
		}
		if limited == nil {
			break
		}
		admitted := false
		admit := func(now time.Time) time.Duration {
			if slowed = k.slowdowns[slowdownKey{call.Account, call.Model}]; slowed != nil && now.Before(slowed.pausedUntil) {
				return 0 // a refusal has come meanwhile, so the call goes back to wait for that
			}
			wait := limited.admit(now, &turn)
			admitted = wait <= 0
			return wait
		}
		if err := limited.pass(ctx, &k.mu, admit, func() { noteWait(journal.WaitPace) }); err != nil {
			return turn, err
		}
		if admitted {
			break
		}
	}
	turn.Began = time.Now()
	return turn, nil
}

// find returns what holds up a call. Either may be nil.
func (k *Local) find(call Call) (*slowdown, *limit) {
	k.mu.Lock()
	defer k.mu.Unlock()
	slowed := k.slowdowns[slowdownKey{call.Account, call.Model}]
	if slowed != nil && slowed.isOver(time.Now()) {
		slowed = nil
	}
	if call.Pace == (model.Pace{}) {
		return slowed, nil
	}
	key := limitKey{Provider(call.Model), call.Pace}
	if k.limits[key] == nil {
		if k.limits == nil {
			k.limits = map[limitKey]*limit{}
		}
		k.limits[key] = &limit{pace: call.Pace}
	}
	return slowed, k.limits[key]
}

// Done implements [Keeper].
func (k *Local) Done(o Outcome) {
	call := o.Turn.Call
	slowed, limited := k.find(call)
	k.mu.Lock()
	defer k.mu.Unlock()
	if limited != nil {
		limited.correct(o)
	}
	now := time.Now()
	key := slowdownKey{call.Account, call.Model}
	switch {
	case o.Refused:
		k.forgetRecovered(now)
		k.slowdowns[key] = cmp.Or(k.slowdowns[key], new(slowdown))
		k.slowdowns[key].refuse(now, o)
	case o.Answered && slowed != nil:
		slowed.recover(o)
	}
}

// IsSlowing reports whether the calls to any model are held back after a rate limit.
func (k *Local) IsSlowing() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.forgetRecovered(time.Now())
	return len(k.slowdowns) > 0
}

// forgetRecovered drops the slowdowns that are over. The caller holds k.mu.
func (k *Local) forgetRecovered(now time.Time) {
	if k.slowdowns == nil {
		k.slowdowns = map[slowdownKey]*slowdown{}
	}
	for key, s := range k.slowdowns {
		if s.isOver(now) {
			delete(k.slowdowns, key)
		}
	}
}

// Provider returns the part of a model's full name that names its provider.
func Provider(name string) string {
	provider, _, _ := strings.Cut(name, "/")
	return provider
}
