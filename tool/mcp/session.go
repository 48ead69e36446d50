package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// lastWithHandshake is the last version of the protocol that begins with initialize.
const lastWithHandshake = "2025-11-25"

// A session is our side of one talk with a server: one run of a program, or one session at a URL.
type session struct {
	ctx    context.Context // ends with the session, and its cause says why
	end    context.CancelCauseFunc
	link   link
	client *sdk.ClientSession

	stale       atomic.Bool   // the server's lists have changed since we read them
	listChanged chan struct{} // signalled when stale is set
	listing     chan struct{} // a lock, held while they are read again

	mu      sync.Mutex
	flights []*flight
}

// A link is the way to one server.
type link interface {
	transport() sdk.Transport
	// endsSession reports whether a request's failure leaves the session of no use.
	endsSession(error) bool
	// clean takes the link's secrets out of an error.
	clean(error) error
	// explain is clean, and adds what the link knows about a failure.
	explain(error) error
	close()
}

// open starts a session that lasts no longer than round, and returns it with what it offers.
func (k *keeper) open(round context.Context) (*session, Status, error) {
	limit := k.server.startTimeout()
	ctx, cancel := context.WithTimeoutCause(round, limit, fmt.Errorf("it was not ready after %v", limit))
	defer cancel()

	var status Status
	s, err := k.connect(ctx, round)
	if err == nil {
		status, err = k.list(ctx, s)
	}
	if err == nil && s.stale.Swap(false) { // servers add tools once they know what the client can do
		status, err = k.list(ctx, s)
	}
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		err = k.named(s.explain(err))
		s.close()
		return nil, Status{}, err
	}
	return s, status, nil
}

// connect tries the likeliest way to talk to the server and, if the server refuses
// it, the other. The session is never nil, and must be closed.
func (k *keeper) connect(ctx, round context.Context) (*session, error) {
	if k.server.Command != "" {
		// Older programs crash or fall silent if a request comes before initialize.
		s, err := k.try(ctx, round, "", lastWithHandshake)
		if !isAnswer(err) {
			return s, err
		}
		s.close()
		return k.try(ctx, round, "", "")
	}
	if k.server.Transport == SSE {
		return k.try(ctx, round, SSE, lastWithHandshake)
	}
	s, err := k.try(ctx, round, HTTP, "")
	site, ok := s.link.(*endpoint)
	if err == nil || !ok {
		return s, err
	}
	// After any refusal the SDK tries the older handshake, and reports only how that failed.
	if first := site.needsLogin.Load(); first != nil {
		return s, first
	}
	if k.server.Transport == HTTP || !site.refusedPost.Load() {
		return s, err
	}
	s.close()
	s, sseErr := k.try(ctx, round, SSE, lastWithHandshake)
	if sseErr != nil {
		return s, fmt.Errorf("check its url: as streamable HTTP, %w; as SSE, %w", err, sseErr)
	}
	return s, nil
}

// try connects in one way. An empty version is the latest that the server has.
func (k *keeper) try(ctx, round context.Context, transport Transport, version string) (*session, error) {
	s := &session{listChanged: make(chan struct{}, 1), listing: make(chan struct{}, 1)}
	s.ctx, s.end = context.WithCancelCause(round)
	var err error
	switch {
	case (k.server.Command == "") == (k.server.URL == ""):
		err = errors.New("it needs either a command or a url")
	case k.server.Command != "":
		s.link, err = startProgram(k.server, s.markStale)
	default:
		s.link, err = newEndpoint(s, transport, k.tokens)
	}
	if err != nil {
		return s, err
	}
	s.client, err = s.newClient(k.opts.Elicit != nil).Connect(ctx, s.link.transport(), &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return s, err
	}
	go func() {
		if err := s.client.Wait(); err != nil {
			s.end(err)
		}
		s.end(errors.New("the connection ended"))
	}()
	return s, nil
}

// newClient returns a client of which a server can ask nothing but questions: no model calls or roots.
func (s *session) newClient(takesQuestions bool) *sdk.Client {
	opts := &sdk.ClientOptions{
		Capabilities:               &sdk.ClientCapabilities{},
		ToolListChangedHandler:     func(context.Context, *sdk.ToolListChangedRequest) { s.markStale() },
		PromptListChangedHandler:   func(context.Context, *sdk.PromptListChangedRequest) { s.markStale() },
		ResourceListChangedHandler: func(context.Context, *sdk.ResourceListChangedRequest) { s.markStale() },
	}
	if takesQuestions {
		opts.ElicitationHandler = s.elicit
		opts.Capabilities.Elicitation = &sdk.ElicitationCapabilities{
			Form: &sdk.FormElicitationCapabilities{},
			URL:  &sdk.URLElicitationCapabilities{},
		}
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "astralis", Version: "1"}, opts)
	client.AddSendingMiddleware(s.keepListening)
	client.AddReceivingMiddleware(s.catchUp)
	return client
}

// keepListening asks again for notices of changes when their stream ends, which the SDK does not.
func (s *session) keepListening(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if method != "subscriptions/listen" {
			return next(ctx, method, req)
		}
		var pauses backoff
		for {
			result, err := next(ctx, method, req)
			if isAnswer(err) || !pauses.wait(ctx) {
				return result, err
			}
			s.markStale() // a notice may have been missed
		}
	}
}

// catchUp reads the lists again once the server has begun to send notices. The SDK
// does not wait for that, so a change may have come in between.
func (s *session) catchUp(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if method == "notifications/subscriptions/acknowledged" {
			s.markStale()
		}
		return next(ctx, method, req)
	}
}

func (s *session) markStale() {
	s.stale.Store(true)
	select {
	case s.listChanged <- struct{}{}:
	default:
	}
}

// awaitListChange returns true when the lists have changed, and false when the session has ended.
func (s *session) awaitListChange() bool {
	select {
	case <-s.listChanged:
		return sleep(s.ctx, 50*time.Millisecond) // notices come in bursts
	case <-s.ctx.Done():
		return false
	}
}

func (s *session) alive() bool { return s.ctx.Err() == nil }

func (s *session) explain(err error) error {
	if s.link == nil {
		return err
	}
	return s.link.explain(err)
}

func (s *session) close() {
	s.end(errClosed)
	if s.link != nil {
		s.link.close() // first, since the SDK waits for calls in flight
	}
	if s.client != nil {
		_ = s.client.Close() // a server that misses our goodbye loses nothing
	}
}

// isAnswer reports whether err is an error that the server sent, and no failure to talk to it.
func isAnswer(err error) bool {
	const closing, rejected = -32004, -32005 // the SDK's codes for its own failures
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && answer.Code != closing && answer.Code != rejected
}

// A backoff spaces out attempts to open a stream again.
type backoff struct {
	pause time.Duration
	last  time.Time
}

// wait sleeps for twice as long as before, or briefly if the last attempt lasted.
// It reports whether ctx is still going.
func (b *backoff) wait(ctx context.Context) bool {
	if time.Since(b.last) > steady {
		b.pause = firstPause
	} else {
		b.pause = min(2*b.pause, steady)
	}
	going := sleep(ctx, b.pause)
	b.last = time.Now()
	return going
}

// sleep reports whether all the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
