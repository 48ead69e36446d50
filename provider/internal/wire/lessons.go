package wire

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
)

// A lesson is a quirk that nothing but a refusal gives away, and that costs a user
// nothing. The adapter learns it, so the refused call may be tried again.
type lesson struct {
	// refusal is a regular expression for the server's words, in small letters.
	refusal string
	// cause takes the place of those words, which may be a template's stack trace.
	cause string
	quirk func(*endpoint.Quirks) *bool
	// key is the quirk's name in a config.
	key    string
	source string
}

var lessons = [...]lesson{
	{
		refusal: `must alternate|successive user|after role .?tool|expected last role|invalid_request_message_order`,
		cause:   "the server wants the user and the model to take turns",
		quirk:   func(q *endpoint.Quirks) *bool { return &q.AlternateRoles },
		key:     "alternateRoles",
		source:  "zed-industries/zed#37021; mistralai/mistral-vibe#578; Aider-AI/aider#2974; llama.cpp b9222, seen",
	},
	{
		refusal: `reasoning.summar`,
		cause:   "the server refuses to summarize the model's reasoning, as OpenAI does for an organization that is not verified",
		quirk:   func(q *endpoint.Quirks) *bool { return &q.NoReasoningSummary },
		key:     "noReasoningSummary",
		source:  "continuedev/continue#12031",
	},
}

// learned says which lessons a server has taught.
type learned [len(lessons)]atomic.Bool

// KnownQuirks returns the endpoint's quirks, with those that its refusals have shown.
func (s *Server) KnownQuirks() endpoint.Quirks {
	quirks := s.Quirks
	for i, l := range lessons {
		if s.learned != nil && s.learned[i].Load() {
			*l.quirk(&quirks) = true
		}
	}
	return quirks
}

// A learner is an adapter that takes lessons from its server's refusals, whether
// those come as a status or inside a stream.
type learner struct {
	model.Provider
	server *Server
}

func (l learner) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	if err := l.server.checkFiles(req); err != nil {
		return nil, err
	}
	used := l.server.KnownQuirks()
	reply, err := l.Provider.Generate(ctx, req, stream)
	return reply, l.server.learn(err, used)
}

// learn takes a lesson from the refusal of a request that was made with the given
// quirks. If there is one, it returns an error that can be retried at once.
func (s *Server) learn(err error, used endpoint.Quirks) error {
	failure, ok := errors.AsType[*model.Error](err)
	if !ok || failure.Kind != "" && failure.Kind != model.Outage {
		return err
	}
	for i, l := range lessons {
		if *l.quirk(&used) || !regexp.MustCompile(l.refusal).MatchString(strings.ToLower(failure.Message)) {
			continue
		}
		s.learned[i].Store(true)
		return &model.Error{
			Kind:       model.Adapted,
			Status:     failure.Status,
			RetryAfter: time.Millisecond,
			Message:    l.cause,
			Fix:        `the next call allows for that, and "quirks": {"` + l.key + `": true} on the model in the config does so from the start`,
		}
	}
	return err
}
