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

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// MaxLine bounds one event of a stream, and a reply that is not streamed.
const MaxLine = 32 << 20

// Events passes the data of each server-sent event to handle, until that
// reports the end of the reply or fails, and closes the response. The data is valid
// only during the call. If the stream ends first, Events returns [ErrCut], and
// an event that has no blank line after it is never handled.
func Events(ctx context.Context, resp *http.Response, handle func(data []byte) (done bool, err error)) error {
	defer resp.Body.Close()
	body := bufio.NewReaderSize(resp.Body, 16) // only to peek: the scanner has a buffer
	if err := checkStream(resp, body); err != nil {
		return err
	}
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, MaxLine)
	var data []byte
	for lines.Scan() {
		line := lines.Bytes()
		if value, isData := bytes.CutPrefix(line, []byte("data:")); isData {
			data = append(data, bytes.TrimPrefix(value, []byte(" "))...)
			data = append(data, '\n')
		}
		if len(data) > MaxLine {
			return Broken(ctx, bufio.ErrTooLong)
		}
		if len(line) > 0 || len(data) == 0 {
			continue
		}
		if bytes.HasPrefix(data, []byte("[DONE]")) { // how OpenAI's servers end a stream
			Drain(resp.Body)
			return ErrCut
		}
		done, err := handle(data)
		if err != nil {
			return err
		}
		if done {
			Drain(resp.Body)
			return nil
		}
		data = data[:0]
	}
	return Broken(ctx, lines.Err())
}

// Stream is [Server.Post], and then [Events] on its response.
func (s *Server) Stream(ctx context.Context, path string, body Body, handle func(data []byte) (done bool, err error), headers ...string) error {
	resp, err := s.Post(ctx, path, body, headers...)
	if err != nil {
		return err
	}
	return Events(ctx, resp, handle)
}

// checkStream refuses a body that is a document. It goes by how the body starts,
// since some servers label a stream as something else.
func checkStream(resp *http.Response, body *bufio.Reader) error {
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		return nil
	}
	if first, _ := body.Peek(1); !bytes.ContainsAny(first, "{[<") { // a read error comes up again
		return nil
	}
	text, _ := io.ReadAll(io.LimitReader(body, 1<<20)) // whatever came is reported
	failure := Failure(resp.StatusCode, resp.Header, text)
	if failure.Kind == "" {
		failure.Message = "the answer is not a stream; check the base URL and the api. The server sent: " + failure.Message
	}
	return failure
}

// Drain reads to the end of a body, which frees its connection for the next
// call, unless the server is slow to end it.
func Drain(body io.ReadCloser) {
	timer := time.AfterFunc(100*time.Millisecond, func() { body.Close() })
	defer timer.Stop()
	_, _ = io.Copy(io.Discard, body) // at worst the connection is not reused
}

// ErrCut is a stream that closed without a fault but before the reply's end.
var ErrCut error = &model.Error{Kind: model.Outage, Message: "the server closed the stream before the reply was complete"}

// Broken explains a stream that stopped early, with err or, if that is nil, cleanly.
func Broken(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil || errors.Is(err, io.EOF):
		return ErrCut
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
