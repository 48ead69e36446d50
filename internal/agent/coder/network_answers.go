package coder

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/sandbox/proxy"
)

// answers are what the user has said about hosts, in this process or on record.
type answers struct {
	yes []proxy.Host
	no  map[proxy.Host]error
	// next ends when another answer comes.
	next   context.Context
	signal context.CancelFunc

	unattended bool
	// parked has the questions under each call that a resume enters again, by its agent's step.
	parked map[string][]journal.Question
	// repeated says that the present call is that one.
	repeated bool
}

func newAnswers() answers {
	a := answers{no: map[proxy.Host]error{}, parked: map[string][]journal.Question{}}
	a.next, a.signal = context.WithCancel(context.Background())
	return a
}

// allowed returns the hosts of the flags, the settings and the answers.
func (n *network) allowed() []proxy.Host {
	granted := parseHosts(n.coder.granted().AllowHosts...)
	n.mu.Lock()
	defer n.mu.Unlock()
	return append(granted, n.yes...)
}

// verdict reports whether a host needs no question, and if so, why it is refused, or nil.
func (n *network) verdict(host proxy.Host) (known bool, refusal error) {
	if host.In(n.allowed()...) {
		return true, nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for rule, refusal := range n.no {
		if host.In(rule) {
			return true, refusal
		}
	}
	return false, nil
}

// learn keeps the answer to a question.
func (n *network) learn(q journal.Question, decision astralis.Decision) {
	n.mu.Lock()
	defer n.mu.Unlock()
	hosts := parseHosts(HostsAsked(q)...)
	for _, host := range hosts {
		switch {
		case decision.Approved:
			n.yes = append(n.yes, host)
		case len(hosts) == 1 || !host.Addr().IsValid(): // a no to a name is not one to others at its address
			n.no[host] = refusalOf(decision)
		}
	}
	n.signal()
	n.next, n.signal = context.WithCancel(context.Background())
}

// nextAnswer returns a context that ends when another answer comes.
func (n *network) nextAnswer() context.Context {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.next
}

func (n *network) setAudience(who audience) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.unattended = who == unattended
}

func (n *network) isUnattended() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.unattended
}

// recall learns the answers that the user has given in a run. Those that a fork has
// copied do not count, nor those from before a resume that could not trust the journal.
func (n *network) recall(run *journal.Run) {
	events := run.Events
	if fork := run.Start.Fork; fork != nil {
		events = events[min(max(fork.Events, 0), len(events)):]
	}
	var given []journal.Approval
	for _, e := range events {
		switch e.Type {
		case journal.TypeRunResumed:
			if resumed, _ := journal.Decode[journal.RunResumed](e); resumed.AskAgain {
				given = nil
			}
		case journal.TypeApproval:
			if approval, err := journal.Decode[journal.Approval](e); err == nil && approval.Approver != Nobody {
				given = append(given, approval)
			}
		}
	}
	for _, approval := range given {
		n.learn(approval.Question, approval.Decision)
	}
}

// resume readies the network for a task that goes on, and returns the answers to resume it
// with. A flag or a setting that has come to allow a host answers the question about it.
func (n *network) resume(past *journal.Run, choices astralis.Choices) map[string]astralis.Decision {
	if !choices.AskAgain {
		n.recall(past)
	}
	state := resume.Read(past)
	for step := range past.Root.Descendants() {
		redone := slices.ContainsFunc(choices.Redo, func(id string) bool { return strings.HasPrefix(step.ID+".", id+".") })
		if !redone && state.Step(step.ID).Call.Parked {
			n.parked[step.ID] = parkedQuestions(past, step)
		}
	}
	given := map[string]astralis.Decision{}
	granted := parseHosts(n.coder.granted().AllowHosts...)
	isNew := func(host proxy.Host) bool { return !host.In(granted...) }
	for _, q := range past.Waiting() {
		if hosts := parseHosts(HostsAsked(q)...); hosts != nil && !slices.ContainsFunc(hosts, isNew) {
			given[q.StepID] = astralis.Decision{Approved: true, Approver: "allow-hosts"}
		}
	}
	maps.Copy(given, choices.Answers)
	return given
}

// parkedQuestions returns, in order, all that were put under the call that an agent is parked in.
func parkedQuestions(past *journal.Run, agent *journal.Step) (questions []journal.Question) {
	byStep := map[string]journal.Question{}
	for _, e := range past.Root.Events {
		parked, _ := journal.Decode[journal.RunParked](e) // nothing waits in any other event
		for _, q := range parked.Waiting {
			byStep[q.StepID] = q
		}
	}
	for _, step := range agent.Children {
		if q, ok := byStep[step.ID]; ok && !resume.Sealed(step) {
			questions = append(questions, q)
		}
	}
	return questions
}

// askAgain comes back to the questions of a call that the run was parked in. The engine wants
// them in their order, which the command may not repeat.
func (n *network) askAgain(ctx context.Context) error {
	questions := n.takeParked(astralis.CurrentStep(ctx).ID)
	for i, q := range questions {
		decision, err := approve(ctx, q)
		if err != nil {
			return err
		}
		if i == len(questions)-1 { // the others were recalled, if they count
			n.learn(q, decision)
		}
	}
	return nil
}

func (n *network) takeParked(stepID string) []journal.Question {
	n.mu.Lock()
	defer n.mu.Unlock()
	questions := n.parked[stepID]
	delete(n.parked, stepID)
	n.repeated = questions != nil
	return questions
}

func (n *network) isRepeated() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.repeated
}
