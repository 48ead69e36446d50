package astralis

import "github.com/astralis-go/astralis/journal"

// This file has an agent say where it got to, when its calls run out.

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
