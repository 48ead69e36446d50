package astralis

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/journal"
)

// This file stops an agent that goes in circles, and has one whose calls run out say
// where it got to.

// maxIdleCuts is how often the context may overflow with no new call made.
const maxIdleCuts = 3

// progress keeps count of an agent's calls, to find out whether it is going in circles.
type progress struct {
	seen     map[digest]bool // calls, with their results
	idleCuts int             // since the last call that was new

	// failures counts each way that a call has failed since the last new call that went well.
	failures map[digest]int
	stuck    *toolCall // the call that has failed most often
	times    int       // how often that is
	warnedAt int       // what times was when the model was told, or 0
}

// note takes in the outcome of a call.
func (p *progress) note(call *toolCall, outcome entry) {
	key := newHasher().text(call.name).bytes(call.args).text(outcome.Content.Text()).sum()
	isNew := !p.seen[key]
	if isNew {
		p.seen[key] = true
		p.idleCuts = 0
	}
	switch {
	case !outcome.wentWell:
		// Times, ports and the like differ from one run of a failing test to the next.
		withoutDigits := strings.Join(strings.FieldsFunc(outcome.Content.Text(), unicode.IsDigit), "")
		failure := newHasher().text(call.name).bytes(call.args).text(outcome.status, withoutDigits).sum()
		p.failures[failure]++
		if p.failures[failure] > p.times {
			p.stuck = call
			p.times = p.failures[failure]
		}
	case isNew:
		clear(p.failures)
		p.times = 0
		p.warnedAt = 0
	}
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

// announceLimit tells the model when its next reply is its last, and again if more have been allowed since.
func (a *agent) announceLimit() error {
	slots := a.conversation.slots
	// If the model has yet to answer the notice, that takes one of the calls that are left.
	due := 0
	if slots[len(slots)-1].author == fromNotice {
		due = 1
	}
	switch {
	case !a.step.isLive():
		return nil
	case !a.wrappingUp && a.mustWrapUp():
		return a.notify(journal.NoticeLastReply, "You have reached the limit of model calls, and this is your last reply until the user allows more. Call no tool in it. "+
			"Tell the user what is done, what is not, and what you would do next.")
	case a.wrappingUp && a.callsLeft() > due:
		return a.notify(journal.NoticeGoOn, "The limit of model calls has been raised. Go on with the task.")
	}
	return nil
}

// mustWrapUp reports whether the next call is the last, and is not the only one
// that this process was allowed.
func (a *agent) mustWrapUp() bool {
	return a.WrapUp && a.schema == nil && a.liveRounds > 0 && a.callsLeft() == 1
}

// callsLeft returns how many more model calls both MaxTurns and the budget allow.
func (a *agent) callsLeft() int {
	return min(a.MaxTurns-a.rounds, a.step.run.budget.callsLeftInRun())
}
