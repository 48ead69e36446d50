package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/tool"
)

// errUndelivered marks a failure in which the server can't have acted on the
// request, and the session is of no more use.
var errUndelivered = errors.New("the request was not carried out")

// A request is something to ask of a server, in whichever session is open.
type request struct {
	name string // for errors
	send func(context.Context, *sdk.ClientSession) (tool.Result, error)
}

// A flight is a request that waits for its reply.
type flight struct {
	questions chan question
	over      <-chan struct{}
	// missed is set if a question was declined that may have been this request's.
	missed atomic.Bool
	// delivered is set once a URL has taken one of its messages. A request with a question has several.
	delivered atomic.Bool
}

type flightKey struct{}

// A toolError is a failure that a tool reports as its result.
type toolError struct{ text string }

func (e *toolError) Error() string { return e.text }

// do makes a request, and returns its outcome with no token in it. It is sent a
// second time only if the first can't have been carried out.
func (k *keeper) do(ctx context.Context, r request) (tool.Result, error) {
	result, err := k.doOnce(ctx, r)
	if errors.Is(err, errUndelivered) {
		result, err = k.doOnce(ctx, r)
	}
	tokens := redact.New(k.tokens.used.all()...)
	result.Text = tokens.Text(result.Text)
	if result.Structured != nil {
		result.Structured, _ = tokens.JSON(result.Structured)
	}
	return result, withoutSecrets(err, tokens)
}

func (k *keeper) doOnce(ctx context.Context, r request) (tool.Result, error) {
	s, err := k.session(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	result, err := k.fly(ctx, s, r)
	k.noteLogin(s, err)
	if errors.Is(err, errUndelivered) {
		s.end(err)
	}
	if _, reported := errors.AsType[*toolError](err); err != nil && !reported {
		return tool.Result{}, k.named(err)
	}
	k.relist(ctx, s) // so that tools which this request added are there for the next
	return result, err
}

// noteLogin has the state follow whether the server takes our token. The session stays
// open, and each request reads the token afresh, so a login elsewhere is enough.
func (k *keeper) noteLogin(s *session, err error) {
	switch state := k.currentStatus().State; {
	case state == Ready && errors.Is(err, ErrNeedsLogin):
		k.update(s.ctx, func() {
			k.status.State = NeedsLogin
			k.status.Err = k.named(err)
		})
	case state == NeedsLogin && err == nil:
		s.markStale()
	}
}

// fly sends a request, and answers its questions until the reply comes. It gives up when ctx
// does, which the SDK cannot while it is writing to a server that has stopped reading.
func (k *keeper) fly(ctx context.Context, s *session, r request) (tool.Result, error) {
	sending, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	f := &flight{questions: make(chan question), over: sending.Done()}
	defer s.track(f)()

	var result tool.Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = r.send(context.WithValue(sending, flightKey{}, f), s.client)
		done <- err
	}()
	limit := k.server.callTimeout()
	for {
		select {
		case q := <-f.questions:
			if err := k.answer(ctx, q); err != nil {
				q.abandon(done)
				return tool.Result{}, err
			}
		case err := <-done:
			if f.delivered.Load() && errors.Is(err, errUndelivered) {
				err = errors.New(s.link.clean(err).Error()) // so that it is not sent again
			}
			err = k.interpret(ctx, s, r, err)
			if f.missed.Load() {
				return withNote(result, err, missedQuestionNote)
			}
			return result, err
		case <-time.After(limit):
			return tool.Result{}, s.explain(fmt.Errorf("%s gave no result in %v, and may or may not have acted", r.name, limit))
		case <-ctx.Done():
			return tool.Result{}, context.Cause(ctx)
		}
	}
}

// interpret turns the SDK's error into one that says what is known of the request's fate.
func (k *keeper) interpret(ctx context.Context, s *session, r request, err error) error {
	if _, reported := errors.AsType[*toolError](err); err == nil || reported {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if visits, ok, _ := sdk.ParseURLElicitationRequiredError(err); ok && len(visits) > 0 {
		return k.requestVisits(ctx, visits)
	}
	if isAnswer(err) {
		return s.link.clean(err)
	}
	if s.link.endsSession(err) {
		s.end(err) // now, or the next request could be sent before the SDK has noticed
	}
	if _, refused := errors.AsType[*refusal](err); refused {
		return s.link.clean(err)
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("its session ended")
	}
	return fmt.Errorf("%w. %s may or may not have acted, and was not repeated", s.explain(err), r.name)
}

// track adds a flight to the session's, until the returned function is called.
func (s *session) track(f *flight) (land func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flights = append(s.flights, f)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.flights = slices.DeleteFunc(s.flights, func(other *flight) bool { return other == f })
	}
}

// withNote puts a line for the model before the text of an outcome.
func withNote(result tool.Result, err error, note string) (tool.Result, error) {
	if _, reported := errors.AsType[*toolError](err); reported {
		return result, &toolError{note + "\n" + err.Error()}
	}
	if err != nil {
		return result, fmt.Errorf("%w %s", err, note)
	}
	result.Text = note + "\n" + result.Text
	return result, nil
}

// withoutSecrets returns err or, if its text has a secret, a plain error without it.
func withoutSecrets(err error, secrets redact.Set) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	clean := secrets.Text(err.Error())
	if clean == err.Error() {
		return err
	}
	if _, reported := errors.AsType[*toolError](err); reported {
		return &toolError{clean}
	}
	return errors.New(clean)
}
