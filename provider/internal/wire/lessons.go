package wire

import (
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
	quirk   func(*endpoint.Quirks) *bool
	// key is the quirk's name in a config.
	key    string
	source string
}

var lessons = [...]lesson{
	{
		refusal: `must alternate|after role .?tool|expected last role|invalid_request_message_order`,
		quirk:   func(q *endpoint.Quirks) *bool { return &q.ReplyAfterResults },
		key:     "replyAfterResults",
		source:  "zed-industries/zed#37021; mistralai/mistral-vibe#578",
	},
	{
		refusal: `reasoning.summar`,
		quirk:   func(q *endpoint.Quirks) *bool { return &q.NoReasoningSummary },
		key:     "noReasoningSummary",
		source:  "OpenAI, for an organization that is not verified",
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
		curable := *failure
		curable.Kind = model.Outage
		curable.RetryAfter = time.Millisecond
		curable.Fix = `a retry allows for this, and "quirks": {"` + l.key + `": true} on the model in the config does so from the start`
		return &curable
	}
	return err
}
