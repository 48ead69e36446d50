package session

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// A Remedy is a way to take a run further.
type Remedy int

// The remedies.
const (
	// Remark is none: the suggestion's text says it all.
	Remark Remedy = iota
	Answer
	Resume
	RaiseLimit
	Redo
	Supply
	Keep
	KeepReplies
	Fork
	FollowUp
)

// A Suggestion is one thing to do about a run that has stopped.
type Suggestion struct {
	Remedy Remedy
	// Text says what the remedy achieves, in words that lead up to it.
	Text string
	// StepID is the step to answer, redo, supply, keep or fork at.
	StepID string
	// Question is for Answer, and Limit for RaiseLimit.
	Question journal.Question
	Limit    journal.Limit
}

// Advise says what would take a run further, given how it stopped.
func Advise(result Result, err error) []Suggestion {
	run, loadErr := journal.Load(result.Journal)
	if loadErr != nil {
		run = new(journal.Run) // the error alone still says much
	}
	stop, interrupted := errors.AsType[*astralis.InterruptedError](err)
	if !interrupted {
		return adviseOnFailure(run, err)
	}
	var list []Suggestion
	add := func(remedy Remedy, text string) {
		list = append(list, Suggestion{Remedy: remedy, Text: text, StepID: stop.StepID, Limit: stop.Limit})
	}
	switch stop.Reason {
	case journal.Waiting:
		for _, q := range run.Waiting() {
			list = append(list, Suggestion{Remedy: Answer, StepID: q.StepID, Question: q})
		}
		if sleeps := run.Sleeping(); len(sleeps) > 0 {
			first := slices.MinFunc(sleeps, func(a, b journal.Sleeper) int { return a.Until.Compare(b.Until) })
			add(Remark, fmt.Sprintf("asleep: Step %s (%s) until %s", first.StepID, first.Name, first.Until.Local().Format(time.DateTime)))
			add(Resume, "  a worker wakes it then, or resume with")
		}
	case journal.UnknownOutcome:
		add(Redo, "to run it again")
		add(Supply, "to give its result")
		if others := openEffects(run, stop.StepID); len(others) > 0 {
			add(Remark, "these steps need the same choice, and one command can make them all: "+clip.Line(strings.Join(others, ", "), 1000))
		}
	case journal.Outdated:
		add(Redo, "to run it again")
		add(Keep, "to leave it as it is")
	case journal.Diverged:
		if step := run.Step(stop.StepID); step != nil && (step.Kind == journal.KindInfer || step.Kind == journal.KindAgent) && strings.Contains(stop.Message, "its request has changed") {
			add(KeepReplies, "if a prompt was only reworded, let the recorded replies stand")
		}
		if len(run.Waiting()) > 0 {
			add(Remark, "the run is still parked: restore the code or the mode, and answer again")
		} else {
			add(Resume, "restore the code, and resume with")
		}
		if stop.StepID != "" {
			add(Fork, "or go live from there, as a new run")
		}
	case journal.OverBudget:
		add(RaiseLimit, "resume with")
	default:
		return adviseOnFailure(run, err)
	}
	return list
}

func adviseOnFailure(run *journal.Run, err error) (list []Suggestion) {
	if advice, ok := adviseOnAttempts(err); ok {
		return advice
	}
	if _, failed := errors.AsType[*check.FailedError](err); failed {
		return []Suggestion{{Remedy: FollowUp, Text: "to give the model more tries"}, {Remedy: Resume, Text: "to run only the check again"}}
	}
	// An input that does not fit would only fail again.
	if invalid, ok := errors.AsType[*astralis.SchemaValidationError](err); !ok || !invalid.OfInput() {
		list = append(list, Suggestion{Remedy: Resume, Text: "resume with"})
	}
	if id := handledEffect(run); id != "" {
		text := fmt.Sprintf("step %s failed too, but this error does not wrap its error; to run it again", id)
		list = append(list, Suggestion{Remedy: Redo, Text: text, StepID: id})
	}
	return list
}

// handledEffect returns the id of an effect that failed just before the code above
// it did, with an error of its own. A resume does not try that effect again.
func handledEffect(run *journal.Run) string {
	failure, err := run.Root.Failure()
	parent := run.Step(failure.FailedStepID)
	if err != nil || parent == nil || parent.Kind == journal.KindAgent || len(parent.Children) == 0 {
		return ""
	}
	last := parent.Children[len(parent.Children)-1]
	if !last.FailedInEffect() {
		return ""
	}
	failure, _ = last.Failure() // it has one
	return failure.FailedStepID
}

// openEffects lists the steps, but for one, that may have acted and have no result.
func openEffects(run *journal.Run, but string) (steps []string) {
	for step := range run.Root.Descendants() {
		began := step.Kind == journal.KindDo || step.Kind == journal.KindMemory || step.Kind == journal.KindTool && len(step.Actions) > 0
		if began && step.Outcome == nil && step.ID != but {
			steps = append(steps, fmt.Sprintf("%s (%s)", step.ID, step.Name))
		}
	}
	return steps
}

// maxUnasked is how many refused calls are listed.
const maxUnasked = 5

// WatchRefusals collects the calls of a task that are refused for want of a person, and
// returns the function that notes them, each with its remedy.
func (j *Job) WatchRefusals() (report func()) {
	return j.Session.WatchRefusalsOf(j.Agent, &j.Options, "")
}

// WatchRefusalsOf is [Job.WatchRefusals] for any run of an agent. Where, if not empty, reads on from "refused".
func (s Session) WatchRefusalsOf(agent *coder.Coder, opts *astralis.Options, where string) (report func()) {
	var items feed.Feed
	var lines []string
	opts.Observe(func(e journal.Event) {
		answered, ok := items.Add(&e).(feed.Answered)
		if !ok {
			return
		}
		approval := answered.Decode()
		if approval.Approver != coder.Nobody {
			return
		}
		q := approval.Question
		remedy := "--park waits for your answer"
		if flags := agent.Remedy(q); flags != nil {
			remedy = Quote(flags...) + " would allow it"
		}
		what := q.Tool + " " + clip.Line(tool.Describe(q.Tool, q.Args).Target, 100)
		if hosts := coder.HostsAsked(q); hosts != nil {
			what = "a connection to " + hosts[0]
		}
		line := fmt.Sprintf("  %s (%s)", what, remedy)
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	})
	return func() {
		if len(lines) > maxUnasked {
			lines = append(lines[:maxUnasked], fmt.Sprintf("  and %d more", len(lines)-maxUnasked))
		}
		if len(lines) > 0 {
			s.note("refused%s, since there was no terminal to ask on:\n%s", where, strings.Join(lines, "\n"))
		}
	}
}

// Quote joins words into a line that a shell reads back as those words.
func Quote(words ...string) string {
	plain := regexp.MustCompile(`^[\w./=:@+,-]+$`)
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plain.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
