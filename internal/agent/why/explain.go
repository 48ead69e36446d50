package why

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/hook"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// An explanation is what a write's journal says of it.
type explanation struct {
	by    Author
	call  *Call
	doubt string
}

// explainAll explains the writes among the origins of the file at path, and reads each journal once.
func explainAll(origins []origin, path string) map[*write]explanation {
	byJournal := map[string][]*write{}
	for _, o := range origins {
		if w := o.write; w != nil && !slices.Contains(byJournal[w.journal], w) {
			byJournal[w.journal] = append(byJournal[w.journal], w)
		}
	}
	explained := map[*write]explanation{}
	var mu sync.Mutex
	var reads errgroup.Group
	reads.SetLimit(runtime.GOMAXPROCS(0))
	for file, writes := range byJournal {
		reads.Go(func() error {
			run, err := journal.Load(file)
			mu.Lock()
			defer mu.Unlock()
			for _, w := range writes {
				explained[w] = explain(w, path, run, err)
			}
			return nil
		})
	}
	_ = reads.Wait() // none fails
	return explained
}

// explain takes the write's journal, or else why that is unreadable.
func explain(w *write, path string, run *journal.Run, unreadable error) explanation {
	c := &Call{Run: w.turn.RunID, Journal: w.journal, Seq: w.seq, Time: w.Time()}
	if w.path != path {
		c.Path = w.path
	}
	if unreadable != nil {
		return explanation{Unknown, c, "the journal of the call that wrote it is damaged: " + unreadable.Error()}
	}
	record := run.Events[w.seq-1]
	step := cmp.Or(run.Step(record.StepID), &run.Root)
	turn := turnOf(run, step, record)
	c.Run, c.Step = run.ID, step.ID
	c.addPrompts(run, turn, step)

	toolCall := openAt(step, record, journal.TypeToolCall, journal.TypeToolResult)
	ran, isHook := hook.In(eventAfter(step, record))
	checking := openAt(step, record, check.TypeStart, check.TypeOutcome)
	switch {
	case w.applies != "":
		return explanation{Unknown, c, "it came with attempt " + w.applies + ", whose journal is gone"}
	case w.Background:
		return explanation{Job, c, "it changed while a command of this run went on in the background, which may have been your own save"}
	case isHook:
		c.Command = ran.Command
		return explanation{by: Hook, call: c}
	case checking != nil:
		start, _ := journal.Decode[check.Start](checking) // a damaged one shows as empty
		c.Seq, c.Command = checking.Seq, start.Command
		return explanation{by: Check, call: c}
	case toolCall == nil:
		return explanation{Unknown, c, "this run changed it, but during no call"}
	}
	made, _ := journal.Decode[journal.ToolCall](toolCall) // a damaged one shows as empty
	c.Seq, c.Tool, c.Args = toolCall.Seq, made.Tool, made.Args
	if step.Kind == journal.KindTool && coder.IsCommand(c.Prompt) {
		return explanation{by: User, call: c}
	}
	c.addWords(step)
	return explanation{by: Model, call: c}
}

// turnOf returns the step, at the top of the run, that a record counts with.
func turnOf(run *journal.Run, step *journal.Step, record *journal.Event) *journal.Step {
	for step.Parent != nil && step.Parent != &run.Root {
		step = step.Parent
	}
	if step != &run.Root {
		return step
	}
	r, _ := journal.Decode[changes.Record](record) // it has been read before
	for _, top := range run.Root.Children {
		if top.ID == r.AfterTurn || r.AfterTurn == "" && top.Events[0].Seq < record.Seq {
			step = top
		}
	}
	return step
}

// openAt returns the step's event of type begin that no end had followed by a given event, or nil.
func openAt(step *journal.Step, at *journal.Event, begin, end journal.Type) (open *journal.Event) {
	for _, e := range eventsBefore(step, at.Seq) {
		switch e.Type {
		case begin:
			open = e
		case end, journal.TypeStepStart:
			open = nil
		}
	}
	return open
}

// eventAfter returns the event that ends what a record belongs to: the step's next, other than
// the records of the same call. It is empty if there is none.
func eventAfter(step *journal.Step, record *journal.Event) *journal.Event {
	for _, e := range step.Events[len(eventsBefore(step, record.Seq+1)):] {
		if r, err := journal.Decode[changes.Record](e); err == nil && r.Open {
			break
		}
		if e.Type == hook.Type || e.Type.Reserved() {
			return e
		}
	}
	return new(journal.Event)
}

func eventsBefore(step *journal.Step, seq int) []*journal.Event {
	n, _ := slices.BinarySearchFunc(step.Events, seq, func(e *journal.Event, seq int) int { return e.Seq - seq })
	return step.Events[:n]
}

// addPrompts adds what the user had said in a turn, and what the step was told if it is a sub-agent's.
func (c *Call) addPrompts(run *journal.Run, turn, step *journal.Step) {
	c.Prompt = coder.Typed(coder.TaskIn(run)) // a chat has none
	for _, e := range eventsBefore(turn, c.Seq) {
		if prompt, err := journal.Decode[coder.Prompt](e); err == nil {
			c.Prompt = coder.Typed(prompt.Text)
		}
		if notice, err := journal.Decode[journal.AgentNotice](e); err == nil && notice.Reason == journal.NoticeSteering {
			c.Steering = append(c.Steering, notice.Text)
		}
	}
	if step.Kind == journal.KindAgent && step != turn {
		c.Delegated = firstPrompt(run, step)
	}
}

// firstPrompt returns the first message that a step sent.
func firstPrompt(run *journal.Run, step *journal.Step) string {
	for _, e := range step.Events {
		if e.Type != journal.TypeInferenceRequest {
			continue
		}
		if messages, err := run.Messages(e.Seq); err == nil && len(messages) > 0 {
			return messages[0].Content.Text()
		}
	}
	return ""
}

// addWords adds what the model said in the reply that made the call, or else before that.
func (c *Call) addWords(step *journal.Step) {
	for _, e := range slices.Backward(eventsBefore(step, c.Seq)) {
		reply, err := journal.Decode[journal.InferenceResponse](e)
		switch {
		case err != nil:
			continue
		case c.Model == "":
			c.Model, c.Words, c.Reasoning = reply.Model, reply.Content.Text(), reasoningIn(reply.Content)
		default:
			c.Earlier = reply.Content.Text()
		}
		if c.Words+c.Reasoning+c.Earlier != "" {
			return
		}
	}
}

func reasoningIn(content model.Content) (text string) {
	for _, block := range content {
		if block.Type == model.Thinking {
			text += block.Text
		}
	}
	return text
}
