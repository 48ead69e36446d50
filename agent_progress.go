package astralis

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/journal"
)

// maxIdleCuts is how often the context may overflow with no new call made.
const maxIdleCuts = 3

// progress keeps count of an agent's calls, to find out whether it is going in circles.
type progress struct {
	seen     map[digest]bool // calls, with their results
	idleCuts int             // since the last call that was new

	// These start afresh with each new call that goes well.
	failures map[digest]int
	stuck    *toolCall // the call that has failed most often
	times    int       // how often that is
	warnedAt int       // what times was when the model was told, or 0
}

// note takes in the outcome of a call.
func (p *progress) note(call *toolCall, outcome entry) {
	if p.seen == nil {
		p.seen = map[digest]bool{}
		p.failures = map[digest]int{}
	}
	key := newHasher().text(call.name).bytes(call.args).text(outcome.Content.Text()).sum()
	isNew := !p.seen[key]
	if isNew {
		p.seen[key] = true
		p.idleCuts = 0
	}
	switch {
	case !outcome.wentWell:
		// Times, ports and the like differ from one run of a failing test to the next.
		failure := newHasher().text(call.name).bytes(call.args).text(outcome.status, withoutDigits(outcome.Content.Text())).sum()
		p.failures[failure]++
		if p.failures[failure] > p.times {
			p.stuck = call
			p.times = p.failures[failure]
		}
	case isNew:
		clear(p.failures)
		p.stuck = nil
		p.times = 0
		p.warnedAt = 0
	}
}

func withoutDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "")
}

// checkRepeats sends a notice to a model whose call keeps failing, and fails the step if
// it goes on regardless.
func (a *agent) checkRepeats() error {
	p := &a.progress
	switch {
	case a.MaxRepeats == 0 || p.times < a.MaxRepeats:
		return nil
	case p.warnedAt == 0:
		p.warnedAt = p.times
		return a.notify(journal.NoticeRepeating, fmt.Sprintf("The same call of %s has failed in the same way %d times, and repeating it will end the task. "+
			"Read the error, and do something else. If you are blocked, say by what.", p.stuck.name, p.times))
	case p.times >= p.warnedAt+a.MaxRepeats && a.step.nextRecorded() == nil:
		return &AgentError{Limit: RepeatLimit, Message: fmt.Sprintf("the agent keeps repeating a call that fails in the same way, %d times so far: %s",
			p.times, describeCall(p.stuck.name, string(p.stuck.args), a.step.run.redactor()))}
	}
	return nil
}
