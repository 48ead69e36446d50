package wire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// MaxLine bounds one event of a stream, and a reply that is not streamed.
const MaxLine = 32 << 20

// maxBody bounds a whole stream, which may go on without adding to the reply.
const maxBody = 1 << 30

// A Handler takes one event, and reports whether the reply ends with it. Name is
// the event's type, if the stream gives one apart. Data is valid only during the call.
type Handler func(name string, data []byte) (done bool, err error)

// Read passes each event of a response to handle. It returns
// nil if the server marked the end of the reply: handle said so, the stream had
// [DONE], or it closed after a reason to stop. If it just closed, Read returns [ErrCut].
func (d *Draft) Read(ctx context.Context, resp *http.Response, handle Handler) error {
	err := d.ReadBody(ctx, resp, d.Body(resp), handle)
	if err == nil {
		drain(resp.Body)
	}
	return err
}

// ReadBody is like [Draft.Read], for a body that the caller has got from [Draft.Body].
//
// The events may be server-sent ones, or JSON values: a whole reply, lines, or an
// array. It goes by how the body starts, since servers often mislabel it.
func (d *Draft) ReadBody(ctx context.Context, resp *http.Response, body *bufio.Reader, handle Handler) error {
	first, err := skipPreamble(body)
	switch {
	case err != nil:
		return Broken(ctx, err)
	case first == '<':
		page, _ := io.ReadAll(io.LimitReader(body, maxFailure)) // whatever came is reported
		return d.notAReply(resp, page)
	case first == '{', first == '[':
		err = d.readValues(ctx, resp, body, handle)
	default:
		err = d.readEvents(ctx, resp, body, handle)
	}
	if errors.Is(err, errClosed) && d.Reason != "" {
		return nil
	}
	if errors.Is(err, errClosed) {
		return ErrCut
	}
	return err
}

// errClosed is a stream that closed between two events.
var errClosed = errors.New("closed")

// Body returns the response's body. Whenever bytes come that lead to no delta, as
// a ping's do, it sends an empty one, so that the call does not count as stalled.
func (d *Draft) Body(resp *http.Response) *bufio.Reader {
	return bufio.NewReader(pulse{http.MaxBytesReader(nil, resp.Body, maxBody), d})
}

type pulse struct {
	body  io.Reader
	draft *Draft
}

func (p pulse) Read(buf []byte) (int, error) {
	if p.draft.unreported {
		p.draft.stream(model.Delta{})
	}
	n, err := p.body.Read(buf)
	p.draft.unreported = n > 0
	return n, err
}

// skipPreamble skips a byte order mark and white space, and returns the next byte, which stays unread.
func skipPreamble(body *bufio.Reader) (byte, error) {
	for {
		next, err := body.ReadByte()
		if err != nil {
			return 0, err
		}
		if strings.IndexByte("\uFEFF \t\r\n", next) < 0 {
			return next, body.UnreadByte()
		}
	}
}

// readValues reads a body of JSON values. Each element of an array is an event.
func (d *Draft) readValues(ctx context.Context, resp *http.Response, body io.Reader, handle Handler) error {
	limited := &io.LimitedReader{R: body, N: MaxLine}
	values := jsontext.NewDecoder(limited, jsonx.Options)
	var last []byte
	for {
		limited.N = MaxLine
		value, err := nextValue(values)
		switch {
		case err == nil:
		case limited.N <= 0:
			return Broken(ctx, bufio.ErrTooLong)
		case errors.Is(err, io.EOF) && d.IsEmpty() && d.Reason == "" && !isStream(resp):
			return d.notAReply(resp, last)
		case errors.Is(err, io.EOF):
			return closed(ctx)
		case isSyntaxError(err):
			return d.notAReply(resp, values.UnreadBuffer())
		default:
			return Broken(ctx, err)
		}
		done, err := handle("", value)
		if done || err != nil {
			return err
		}
		if d.IsEmpty() {
			last = bytes.Clone(value)
		}
	}
}

// nextValue returns the next value, looking into an array that is at the top level.
func nextValue(values *jsontext.Decoder) (jsontext.Value, error) {
	for {
		kind := values.PeekKind()
		if kind != ']' && (kind != '[' || values.StackDepth() > 0) {
			return values.ReadValue()
		}
		if _, err := values.ReadToken(); err != nil {
			return nil, err
		}
	}
}

func isSyntaxError(err error) bool {
	_, ok := errors.AsType[*jsontext.SyntacticError](err)
	return ok && !errors.Is(err, io.ErrUnexpectedEOF)
}

// isStream reports whether a response calls itself a stream, of events or of lines.
func isStream(resp *http.Response) bool {
	return containsAny(resp.Header.Get("Content-Type"), "stream", "ndjson")
}

// notAReply explains a successful response whose body is something else.
func (d *Draft) notAReply(resp *http.Response, body []byte) error {
	failure := d.server.Fail(resp.StatusCode, resp.Header, body)
	if failure.Kind == "" && failure.Fix == "" {
		failure.Message = "the answer is not a model's reply: " + failure.Message
		failure.Fix = `check the provider's "baseUrl" and "api"`
	}
	return failure
}

// drain reads to the end of a body, which frees its connection for the next
// call, unless the server is slow to end it.
func drain(body io.ReadCloser) {
	timer := time.AfterFunc(100*time.Millisecond, func() { body.Close() })
	defer timer.Stop()
	_, _ = io.Copy(io.Discard, body) // at worst the connection is not reused
}

// ErrCut is a stream that closed without a fault but before the reply's end.
var ErrCut error = &model.Error{Kind: model.Outage, Message: "the server closed the stream before the reply was complete"}

// closed explains a stream that ended between two events.
func closed(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errClosed
}

// Broken explains a stream that stopped early, with err or, if that is nil, cleanly.
func Broken(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil || errors.Is(err, io.EOF):
		return ErrCut
	case errors.Is(err, bufio.ErrTooLong):
		return &model.Error{Kind: model.Outage, Message: fmt.Sprintf("the stream has an event of more than %d MiB", MaxLine>>20)}
	}
	return &model.Error{Kind: model.Outage, Message: "the stream broke off: " + err.Error()}
}

// Unmarshal decodes one piece of a server's answer.
func Unmarshal(data []byte, v any) error {
	if err := jsonx.Unmarshal(data, v); err != nil {
		return &model.Error{Message: fmt.Sprintf("cannot read the server's answer (%v): %s", err, excerpt(string(data)))}
	}
	return nil
}
