package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"sync"
	"time"
)

// noticesPatience is how long a start waits for the stream of notices. Some servers send no headers until they have one.
const noticesPatience = time.Second

// openNotices answers the SDK's request for the stream on which a server speaks unasked. The
// stream that it returns never ends: the real one is opened again behind it. Left to itself, the
// SDK would wait for ever for one that is slow to open, and end the session if one kept closing.
func (e *endpoint) openNotices(req *http.Request) *http.Response {
	events, sink := io.Pipe()
	context.AfterFunc(req.Context(), func() { sink.CloseWithError(req.Context().Err()) })
	opened := make(chan struct{})
	go e.relayNotices(req, sink, sync.OnceFunc(func() { close(opened) }))
	select {
	case <-opened:
	case <-time.After(noticesPatience):
	case <-e.session.ctx.Done():
	}
	return &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"Content-Type": {"text/event-stream"}},
		Body:       events,
		Request:    req,
	}
}

// relayNotices copies the server's stream to sink, until the session ends or the server turns out to have none.
func (e *endpoint) relayNotices(req *http.Request, sink io.Writer, opened func()) {
	client := newHTTPClient(e.send)
	var pauses backoff
	for again := false; ; again = true {
		resp, err := client.Do(req)
		opened()
		if err == nil {
			lost := again && forgotten(req, resp.StatusCode, complaintIn(resp))
			streams := isEventStream(resp)
			if streams {
				if again {
					e.session.markStale() // a notice may have been missed
				}
				copyEvents(sink, resp.Body)
			}
			resp.Body.Close()
			if lost {
				e.session.end(errForgotten)
			}
			if lost || !streams && !again {
				return
			}
		}
		if _, refused := errors.AsType[*refusal](err); refused && !again {
			return
		}
		if !pauses.wait(req.Context()) {
			return
		}
	}
}

func isEventStream(resp *http.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return resp.StatusCode == http.StatusOK && mediaType == "text/event-stream"
}

// copyEvents copies only whole events, so that one which is cut short does not run into the next stream's first.
func copyEvents(dst io.Writer, src io.Reader) {
	lines := bufio.NewScanner(src)
	lines.Buffer(nil, maxMessage)
	var event bytes.Buffer
	for lines.Scan() && event.Len() <= maxMessage {
		event.Write(lines.Bytes())
		event.WriteByte('\n')
		if len(lines.Bytes()) > 0 {
			continue
		}
		if _, err := event.WriteTo(dst); err != nil {
			return
		}
	}
}
