package journal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/astralis-go/astralis/model"
)

// A Stored is a message of a request, and the event that holds it.
type Stored struct {
	model.Message
	Event *Event
}

// Request returns the whole request of the inference_request with the given seq.
// Its images and PDFs are as the events have them: [Run.Blob] returns their bytes.
func (r *Run) Request(seq int) (*model.Request, error) {
	system, tools, err := r.Head(seq)
	if err != nil {
		return nil, err
	}
	stored, err := r.Messages(seq)
	if err != nil {
		return nil, err
	}
	request, _ := Decode[InferenceRequest](r.Events[seq-1]) // Head has decoded it
	whole := &model.Request{Model: request.Model, System: system, Tools: tools, Options: request.Options}
	whole.Options.MaxTokens = cmp.Or(request.BudgetMaxTokens, whole.Options.MaxTokens)
	for i, s := range stored {
		if i < request.Context.Unsigned {
			s.Model = ""
		}
		whole.Messages = append(whole.Messages, s.Message)
	}
	return whole, nil
}

// Head returns the system prompt and tools of the inference_request with the given seq.
func (r *Run) Head(seq int) (system string, tools []model.Tool, err error) {
	request, err := r.requestAt(seq, len(r.Events)+1)
	if err == nil && request.Context.Like != 0 {
		request, err = r.requestAt(request.Context.Like, seq)
	}
	return request.Context.System, request.Context.Tools, err
}

// maxMessages bounds what a damaged journal can make a reader allocate.
const maxMessages = 1 << 20

// Messages returns the messages of the inference_request with the given seq.
func (r *Run) Messages(seq int) ([]Stored, error) {
	// A conversation is a chain of requests, each made of ranges of the one before.
	// It is walked once, newest first, with the spans that are still to be found.
	type span struct {
		from, to int // the messages that are wanted of a request
		at       int // where the first of them goes in the list
	}
	var list []Stored
	wanted := map[int][]span{seq: {{0, maxMessages, 0}}}
	for referrer := len(r.Events) + 1; len(wanted) > 0; referrer = seq {
		seq = slices.Max(slices.Collect(maps.Keys(wanted)))
		request, err := r.requestAt(seq, referrer)
		if err != nil {
			return nil, err
		}
		spans := wanted[seq]
		index := 0 // of the entry's first message, in this request
		delete(wanted, seq)
		for _, entry := range request.Context.Messages {
			size := min(max(1, entry.To-entry.From), maxMessages)
			for _, s := range spans {
				from, to := max(s.from, index), min(s.to, index+size)
				if from >= to {
					continue
				}
				at := s.at + from - s.from
				list = append(list, make([]Stored, max(0, at+to-from-len(list)))...)
				if entry.To > 0 {
					wanted[entry.Seq] = append(wanted[entry.Seq], span{entry.From + from - index, entry.From + to - index, at})
				} else if list[at], err = r.resolve(entry, r.Events[seq-1]); err != nil {
					return nil, err
				}
			}
			index += size
		}
	}
	if slices.ContainsFunc(list, func(s Stored) bool { return s.Event == nil }) {
		return nil, fmt.Errorf("a request refers to messages that event %d does not have", seq)
	}
	return list, nil
}

// resolve returns the one message that an entry of a request holds or refers to.
func (r *Run) resolve(entry Entry, request *Event) (Stored, error) {
	if entry.Message != nil {
		return Stored{*entry.Message, request}, nil
	}
	e, err := r.eventAt(entry.Seq, request.Seq)
	if err != nil {
		return Stored{}, err
	}
	message, err := e.Message()
	return Stored{message, e}, err
}

// Message returns what a response, a tool's outcome, a notice or a context cut adds to a conversation.
func (e *Event) Message() (model.Message, error) {
	switch e.Type {
	case TypeInferenceResponse:
		return messageOf[InferenceResponse](e)
	case TypeToolResult:
		return messageOf[ToolResult](e)
	case TypeToolBlocked:
		return messageOf[ToolBlocked](e)
	case TypeContextCut:
		return messageOf[ContextCut](e)
	case TypeAgentNotice:
		return messageOf[AgentNotice](e)
	}
	return model.Message{}, fmt.Errorf("event %d is %s, which holds no message", e.Seq, e.Type)
}

func messageOf[P interface {
	Payload
	Message() model.Message
}](e *Event) (model.Message, error) {
	p, err := Decode[P](e)
	return p.Message(), err
}

// requestAt is eventAt for a reference to an inference_request.
func (r *Run) requestAt(seq, referrer int) (InferenceRequest, error) {
	e, err := r.eventAt(seq, referrer)
	if err != nil {
		return InferenceRequest{}, err
	}
	return Decode[InferenceRequest](e)
}

// eventAt follows a reference, which may only point back.
func (r *Run) eventAt(seq, referrer int) (*Event, error) {
	if seq < 1 || seq >= referrer {
		return nil, fmt.Errorf("there is no event %d to refer to: the last one before it is %d", seq, referrer-1)
	}
	return r.Events[seq-1], nil
}
