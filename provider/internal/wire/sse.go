package wire

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/tidwall/gjson"
)

// An eventReader puts server-sent events together from their lines.
type eventReader struct {
	server *Server
	handle Handler
	name   string
	data   []byte
	// stray holds the lines that are no field of an event, and began is set once one was.
	stray []byte
	began bool
}

// readEvents reads a body of server-sent events.
func (d *Draft) readEvents(ctx context.Context, resp *http.Response, body io.Reader, handle Handler) error {
	r := eventReader{server: d.server, handle: handle}
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, MaxLine)
	lines.Split(splitLines())
	for lines.Scan() {
		done, err := r.readLine(lines.Bytes())
		if done || err != nil {
			return err
		}
		if len(r.data) > MaxLine {
			return Broken(ctx, bufio.ErrTooLong)
		}
	}
	if err := lines.Err(); err != nil {
		return Broken(ctx, err)
	}
	if r.isWhole() { // the last event needs no blank line after it
		done, err := r.dispatch()
		if done || err != nil {
			return err
		}
	}
	switch {
	case gjson.GetBytes(r.stray, "error").Exists(): // Gemini breaks off with bare JSON
		return d.server.Fail(0, nil, r.stray)
	case !r.began && !isStream(resp):
		return d.notAReply(resp, r.stray)
	}
	return closed(ctx)
}

// splitLines returns a function that splits at LF, CRLF or CR. It does not wait to see what follows a CR.
func splitLines() bufio.SplitFunc {
	afterCR := false
	return func(data []byte, atEOF bool) (int, []byte, error) {
		start := 0
		if afterCR && len(data) > 0 && data[0] == '\n' {
			start = 1
		}
		line, _, found := bytes.Cut(data[start:], []byte("\n"))
		if i := bytes.IndexByte(line, '\r'); i >= 0 {
			line = line[:i]
			found = true
		}
		end := start + len(line)
		switch {
		case found:
			afterCR = data[end] == '\r'
			return end + 1, line, nil
		case atEOF && len(line) > 0:
			return end, line, nil
		}
		return 0, nil, nil
	}
}

func (r *eventReader) readLine(line []byte) (done bool, err error) {
	if len(bytes.TrimSpace(line)) == 0 {
		return r.dispatch()
	}
	field, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(field) {
	case "", "id", "retry": // a comment, or a field of no use here
	case "event", "data", "error":
		if r.isWhole() && (string(field) != "event" || r.name != "") { // the server left out the blank line
			done, err = r.dispatch()
		}
		r.add(string(field), value)
	default:
		if len(r.stray) < maxFailure {
			r.stray = append(append(r.stray, line...), '\n')
		}
		return false, nil
	}
	r.began = true
	return done || isDone(r.data), err
}

func (r *eventReader) add(field string, value []byte) {
	switch field {
	case "event":
		r.name = string(bytes.TrimSpace(value))
		return
	case "error": // llama.cpp has sent its errors in a field of their own
		r.name = field
	}
	r.data = append(append(r.data, value...), '\n')
}

// isWhole reports whether the data so far is a complete JSON object.
func (r *eventReader) isWhole() bool {
	return bytes.HasSuffix(bytes.TrimSpace(r.data), []byte("}")) && gjson.ValidBytes(r.data)
}

// isDone reports whether data is the mark with which OpenAI's servers end a stream.
func isDone(data []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(data), []byte("[DONE]")) }

// dispatch handles the event so far, and starts the next.
func (r *eventReader) dispatch() (done bool, err error) {
	name := r.name
	data := bytes.TrimSpace(r.data)
	r.name = ""
	r.data = r.data[:0]
	switch {
	case name == "error":
		return false, r.server.Fail(0, nil, data)
	case isKeepAlive([]byte(name)), isKeepAlive(data), len(data) == 0, data[0] == ':':
		return false, nil
	}
	return r.handle(name, data)
}

func isKeepAlive(word []byte) bool {
	switch string(word) {
	case "ping", "keep-alive", "keepalive", "heartbeat", "null":
		return true
	}
	return false
}
