// Package rpcgate stands between a peer and an SDK that speaks JSON-RPC a line at
// a time. It answers malformed messages itself: at one, the MCP SDK would end the
// session, and the ACP SDK would leave the peer waiting.
package rpcgate

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// maxMessage is the most bytes in a line, and is just under what both SDKs take.
const maxMessage = 10_000_000

// maxSkipped is where a line that is too long is taken to have no end.
const maxSkipped = 100 * maxMessage

var errEndless = fmt.Errorf("the input has gone on for %d MB with no end of a line: send one JSON message to a line", maxSkipped/1_000_000)

// maxUnanswered bounds the requests under way, for each of which the SDKs keep a goroutine.
const maxUnanswered = 1000

// linger is how long requests have to finish once the peer has closed its end, or has sent too many.
const linger = time.Second

// A Gate is read for the peer's well-formed messages, and written one whole
// message at a time.
type Gate struct {
	in   *bufio.Reader
	next bytes.Reader

	writing sync.Mutex
	out     io.Writer

	endless    atomic.Bool
	unanswered atomic.Int64
	answered   chan struct{}
}

// New returns a gate for the peer that writes in and reads out.
func New(in io.Reader, out io.Writer) *Gate {
	return &Gate{in: bufio.NewReader(in), out: out, answered: make(chan struct{}, 1)}
}

// Read returns the bytes of the peer's well-formed messages, and answers the others.
func (g *Gate) Read(p []byte) (int, error) {
	for g.next.Len() == 0 {
		line, err := g.readLine()
		if err != nil {
			// At the end of the input the SDKs cancel all that is under way, and requests
			// that were piped in from a script should get their answers.
			g.awaitAnswers(0)
			return 0, err
		}
		if problem := g.admit(line); problem != nil {
			if err := g.refuse(line, problem); err != nil {
				return 0, err
			}
		}
	}
	return g.next.Read(p)
}

// Err returns why the gate has given up on the peer's input, or nil.
func (g *Gate) Err() error {
	if g.endless.Load() {
		return errEndless
	}
	return nil
}

// readLine returns the next line, or enough of it to show that it is too long.
func (g *Gate) readLine() (line []byte, _ error) {
	for size := 0; ; {
		part, err := g.in.ReadSlice('\n')
		size += len(part)
		if size > maxSkipped {
			g.endless.Store(true)
			_ = g.refuse(line, g.admit(line)) // the gate gives up either way
			return nil, errEndless
		}
		if len(line) <= maxMessage {
			line = append(line, part...)
		}
		if len(line) == 0 {
			return nil, err
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, nil
		}
	}
}

// admit makes a line the next to be read, or says what is wrong with it.
func (g *Gate) admit(line []byte) *jsonrpc.Error {
	invalid := func(why any) *jsonrpc.Error {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprint("invalid request: ", why)}
	}
	if len(line) > maxMessage {
		return invalid(fmt.Sprintf("a message may have at most %d MB; name a file in place of its text", maxMessage/1_000_000))
	}
	if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) == 0 {
		return nil
	}
	if err := json.Unmarshal(line, new(json.RawMessage)); err != nil {
		return &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "parse error: each line must be one JSON message: " + err.Error()}
	}
	if line[0] != '{' {
		return invalid("a message must be an object; batches are not supported")
	}
	message, err := jsonrpc.DecodeMessage(line)
	request, isRequest := message.(*jsonrpc.Request)
	switch {
	case err != nil && isResponse(line) && idOf(line) == "null":
		return nil // the peer's own complaint, and to answer it might never end
	case err != nil:
		return invalid(err)
	case isRequest && request.Method == "", !isRequest && !isResponse(line):
		return invalid("it has no method")
	case isRequest && request.IsCall():
		if !g.awaitAnswers(maxUnanswered - 1) {
			return invalid(fmt.Sprintf("%d requests are under way; wait for an answer before sending another", maxUnanswered))
		}
		g.unanswered.Add(1)
	}
	g.next.Reset(append(line, '\n'))
	return nil
}

func isResponse(line []byte) bool {
	has := func(key string) bool { return gjson.GetBytes(line, key).Exists() }
	return !has("method") && (has("result") || has("error"))
}

// idOf returns a message's id as JSON, or null if none can be made out.
func idOf(line []byte) string {
	if id := gjson.GetBytes(line, "id"); (id.Type == gjson.String || id.Type == gjson.Number) && json.Valid([]byte(id.Raw)) {
		return id.Raw
	}
	return "null"
}

// refuse answers a line with an error, under the line's id if it is a request that has one.
func (g *Gate) refuse(line []byte, problem *jsonrpc.Error) error {
	id := idOf(line)
	if problem.Code == jsonrpc.CodeParseError || isResponse(line) { // the id of a response is ours
		id = "null"
	}
	_, err := g.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`+"\n", id, problem.Code, jsonx.AppendString(nil, problem.Message)))
	return err
}

// Write sends one whole message to the peer.
func (g *Gate) Write(message []byte) (int, error) {
	n, err := g.send(message)
	if isResponse(message) {
		g.unanswered.Add(-1)
		select {
		case g.answered <- struct{}{}:
		default:
		}
	}
	return n, err
}

func (g *Gate) send(message []byte) (int, error) {
	g.writing.Lock()
	defer g.writing.Unlock()
	return g.out.Write(message)
}

// awaitAnswers waits a while for at most that many requests to be left, and reports whether they are.
func (g *Gate) awaitAnswers(left int64) bool {
	for late := time.After(linger); g.unanswered.Load() > left; {
		select {
		case <-g.answered:
		case <-late:
			return false
		}
	}
	return true
}

// Close leaves both streams open, since they are the caller's.
func (g *Gate) Close() error { return nil }
