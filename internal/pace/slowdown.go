package pace

import (
	"cmp"
	"time"
)

const (
	firstGap = 20 * time.Millisecond
	// maxGap bounds the gap for a server that does not say how long to wait.
	maxGap = 10 * time.Second
	// A slowdown is over once its gap is below leastGap, or after no refusal for forgetAfter.
	leastGap    = time.Millisecond
	forgetAfter = time.Minute
)

// A slowdown holds back the calls to a model that has refused one for its rate. All wait
// for as long as the server asked. Then they go one by one, with a gap between them
// that each refusal doubles and each answer shortens by a fifth.
type slowdown struct {
	line
	pausedUntil time.Time
	gap         time.Duration
	// widened is when the gap last doubled, and last when a call last went.
	widened, last time.Time
}

// admit returns how long the next call must wait. If that is no time, it counts the call.
func (s *slowdown) admit(now time.Time) time.Duration {
	if s.isOver(now) {
		return 0
	}
	wait := max(s.pausedUntil.Sub(now), s.last.Add(s.gap).Sub(now))
	if wait <= 0 {
		s.last = now
	}
	return wait
}

func (s *slowdown) isOver(now time.Time) bool {
	since := now.Sub(s.pausedUntil)
	return since >= forgetAfter || since >= 0 && s.gap < leastGap || now.Before(s.widened) // a test's clock starts anew
}

// refuse takes in a rate limit. Calls that were already out when the gap last doubled say nothing new of it.
func (s *slowdown) refuse(now time.Time, o Outcome) {
	if !o.Turn.Began.Before(s.widened) {
		paced := share(1, o.Turn.Call.Pace.RequestsPerMinute)
		s.gap = min(max(firstGap, 2*s.gap, 2*paced), max(2*paced, cmp.Or(o.RetryAfter, maxGap)))
		s.widened = now
	}
	if until := now.Add(cmp.Or(o.RetryAfter, s.gap)); until.After(s.pausedUntil) {
		s.pausedUntil = until
	}
}

// recover takes in an answer.
func (s *slowdown) recover(o Outcome) {
	if !o.Turn.Began.Before(s.widened) {
		s.gap -= s.gap / 5
		s.wake()
	}
}
