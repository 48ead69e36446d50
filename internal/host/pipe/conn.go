// Package pipe connects the astralis command to a program that it has built and
// started. Either side can call the other.
package pipe

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// maxFrame is the longest line that a side accepts.
const maxFrame = 1 << 30

// ErrClosed means that the other side has gone.
var ErrClosed = errors.New("the other process has ended")

// A frame is one line. It has an op, unless it is a reply, and an id, unless it is a note.
type frame[B any] struct {
	Op    string           `json:"op,omitempty"`
	ID    int64            `json:"id,omitempty"`
	Error *journal.Failure `json:"error,omitempty"`
	Body  B                `json:"body,omitzero"`
}

type received = frame[json.RawMessage]

const (
	opCancel   = "cancel"
	opProgress = "progress"
)

// A Conn is one end of the pipe. Set up its handlers, then call Serve.
type Conn struct {
	in        io.Reader
	handlers  map[string]handler
	listeners map[string]func(json.RawMessage)

	writing sync.Mutex
	out     io.Writer

	lastID   atomic.Int64
	calls    sync.Map      // by id, a *call for each that this side has made
	handling sync.Map      // by id, a context.CancelFunc for each that the other side has made
	closed   chan struct{} // closed when Serve has stopped reading
}

type handler func(ctx context.Context, body json.RawMessage, progress func()) (any, error)

type call struct {
	reply    chan received
	progress chan struct{}
}

// New returns the end of a pipe that reads in and writes out.
func New(in io.Reader, out io.Writer) *Conn {
	return &Conn{
		in:        in,
		out:       out,
		handlers:  map[string]handler{},
		listeners: map[string]func(json.RawMessage){},
		closed:    make(chan struct{}),
	}
}

// Handle has f answer the calls of op, each in a goroutine. The caller gets both
// the result and the error, and is told of any progress before that.
func Handle[In, Out any](c *Conn, op string, f func(ctx context.Context, in In, progress func()) (Out, error)) {
	c.handlers[op] = func(ctx context.Context, body json.RawMessage, progress func()) (any, error) {
		in, err := decode[In](body)
		if err != nil {
			return nil, fmt.Errorf("malformed %s message: %w", op, err)
		}
		return f(ctx, in, progress)
	}
}

// Listen has f given the notes of op, one at a time and in order. Nothing else
// is read meanwhile.
func Listen[In any](c *Conn, op string, f func(In)) {
	c.listeners[op] = func(body json.RawMessage) {
		if in, err := decode[In](body); err == nil { // a note has nobody to tell
			f(in)
		}
	}
}

// Notify sends a note, which gets no reply.
func (c *Conn) Notify(op string, body any) error { return c.send(frame[any]{Op: op, Body: body}) }

// Call makes a call and waits for its reply. When ctx is done, the handler's is
// canceled, and the wait goes on. Progress, which may be nil, is called in this goroutine.
func Call[Out any](ctx context.Context, c *Conn, op string, in any, progress func()) (out Out, err error) {
	pending := &call{reply: make(chan received, 1), progress: make(chan struct{}, 1)}
	id := c.lastID.Add(1)
	c.calls.Store(id, pending)
	defer c.calls.Delete(id)
	err = c.send(frame[any]{Op: op, ID: id, Body: in})
	if errors.Is(err, ErrClosed) {
		// Serve is about to cancel the handlers. A caller among them must see that
		// first, or it would take the loss of the other side for a failure of its own.
		select {
		case <-c.closed:
		case <-ctx.Done():
		}
	}
	if err != nil {
		return out, err
	}
	done := ctx.Done()
	for {
		select {
		case <-pending.progress:
			if progress != nil {
				progress()
			}
		case <-done:
			done = nil
			_ = c.send(frame[any]{Op: opCancel, ID: id}) // a broken pipe closes c
		case reply := <-pending.reply:
			out, err = decode[Out](reply.Body)
			if reply.Error != nil {
				err = reply.Error.Err()
			}
			return out, err
		case <-c.closed:
			if len(pending.reply) == 0 { // otherwise it came just before the end
				return out, ErrClosed
			}
		}
	}
}

// decode returns the value of a frame's body, which is zero if it has none.
func decode[T any](body json.RawMessage) (value T, err error) {
	if len(body) > 0 {
		err = jsonx.Unmarshal(body, &value)
	}
	return value, err
}

// send writes a frame. If the write fails, the error is [ErrClosed].
func (c *Conn) send(f frame[any]) error {
	line, err := jsonx.Marshal(&f)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.out.Write(append(line, '\n')); err != nil {
		return ErrClosed
	}
	return nil
}

// Serve reads until the other side has gone or sends something malformed. It
// then cancels the handlers, and returns when they have.
func (c *Conn) Serve(ctx context.Context) error {
	var handlers sync.WaitGroup
	ctx, cancel := context.WithCancelCause(ctx)
	defer handlers.Wait()
	defer close(c.closed)
	defer cancel(ErrClosed) // first, so that a call that fails for it is seen as canceled
	lines := bufio.NewScanner(c.in)
	lines.Buffer(make([]byte, 64<<10), maxFrame)
	for lines.Scan() {
		var f received
		if err := jsonx.Unmarshal(lines.Bytes(), &f); err != nil {
			return fmt.Errorf("malformed message on the pipe: %w", err)
		}
		c.dispatch(ctx, f, &handlers)
	}
	return lines.Err()
}

// dispatch hands a frame to the call that waits for it, to its listener, or to its
// handler in a new goroutine.
func (c *Conn) dispatch(ctx context.Context, f received, handlers *sync.WaitGroup) {
	pending, isPending := c.calls.Load(f.ID)
	stop, isHandled := c.handling.Load(f.ID)
	switch {
	case f.Op == "" && isPending:
		offer(pending.(*call).reply, f)
	case f.Op == opProgress && isPending:
		offer(pending.(*call).progress, struct{}{})
	case f.Op == opCancel && isHandled:
		stop.(context.CancelFunc)()
	case f.Op == "" || f.Op == opProgress || f.Op == opCancel: // for a call that has ended
	case f.ID == 0:
		if listener, ok := c.listeners[f.Op]; ok {
			listener(f.Body)
		}
	default:
		ctx, stop := context.WithCancel(ctx)
		c.handling.Store(f.ID, stop)
		handlers.Go(func() {
			defer stop()
			c.answer(ctx, f)
		})
	}
}

// offer sends v unless the channel is full.
func offer[T any](to chan<- T, v T) {
	select {
	case to <- v:
	default:
	}
}

// answer runs the handler of a call, and sends the reply.
func (c *Conn) answer(ctx context.Context, f received) {
	defer c.handling.Delete(f.ID)
	reply := frame[any]{ID: f.ID}
	var err error
	if h, ok := c.handlers[f.Op]; ok {
		reply.Body, err = h(ctx, f.Body, func() { _ = c.send(frame[any]{Op: opProgress, ID: f.ID}) })
	} else {
		err = fmt.Errorf("unknown message %q", f.Op)
	}
	if err != nil {
		reply.Error = new(journal.FailureOf(err))
	}
	if err := c.send(reply); err != nil { // the body may be what can't be sent
		_ = c.send(frame[any]{ID: f.ID, Error: new(journal.FailureOf(err))})
	}
}
