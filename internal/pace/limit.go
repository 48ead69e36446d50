package pace

import (
	"cmp"
	"time"

	"github.com/astralis-go/astralis/model"
)

// firstReplyTokens is what a reply is expected to have until one has been counted.
const firstReplyTokens = 1000

// A limit keeps to a provider's pace. Each call puts off the next by its own share
// of a minute, so there are no bursts, and one that is larger than the limit still goes.
type limit struct {
	line
	pace model.Pace
	// The next call may begin once both of these have come.
	nextRequest, nextTokens time.Time
	last                    time.Time // when a call last went
	// excess is how many more tokens than their prompts' estimates recent calls have used.
	// It is known once counted is true.
	excess  int
	counted bool
}

// admit returns how long the next call must wait. If that is no time, it counts the call.
func (l *limit) admit(now time.Time, turn *Turn) time.Duration {
	wait := max(l.nextRequest.Sub(now), l.nextTokens.Sub(now))
	if wait > 0 && !now.Before(l.last) { // a test's clock starts anew
		return wait
	}
	l.last = now
	call := turn.Call
	excess := l.excess
	if !l.counted {
		excess = min(firstReplyTokens, cmp.Or(call.MaxTokens, firstReplyTokens))
	}
	turn.Tokens = max(1, call.PromptTokens+excess)
	l.nextRequest = now.Add(share(1, l.pace.RequestsPerMinute))
	l.nextTokens = now.Add(share(turn.Tokens, l.pace.TokensPerMinute))
	return 0
}

// correct counts a call as what it has used, in place of what was expected.
func (l *limit) correct(o Outcome) {
	if o.Tokens == 0 && o.Answered {
		return // the estimate is all that there is
	}
	l.nextTokens = l.nextTokens.Add(share(o.Tokens-o.Turn.Tokens, l.pace.TokensPerMinute))
	l.wake()
	if o.Tokens == 0 {
		return
	}
	excess := o.Tokens - o.Turn.Call.PromptTokens
	if l.counted {
		excess = (3*l.excess + excess) / 4
	}
	l.excess = excess
	l.counted = true
}

// share returns the part of a minute that n takes up, or 0 if there is no limit.
func share(n, perMinute int) time.Duration {
	if perMinute <= 0 {
		return 0
	}
	return time.Duration(float64(time.Minute) * float64(n) / float64(perMinute))
}
