package coder

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
	"github.com/astralis-go/astralis/tool/mcp"
)

// This file deals with a question that an MCP server has for the user during a call. It is no
// step, and never parks: to enter the call again could repeat what the server has done.

// A ServerAsker puts a server's question to the user.
type ServerAsker func(context.Context, mcp.Question) (mcp.Answer, error)

// TypeServerQuestion is that of a [ServerQuestion] in a journal.
const TypeServerQuestion journal.Type = "server_question"

// ServerQuestion is a question of an MCP server, and its answer. It is written before the server gets that.
type ServerQuestion struct {
	Server  string          `json:"server"`
	Message string          `json:"message"`
	URL     string          `json:"url,omitempty"`
	Action  mcp.Action      `json:"action"`
	Values  json.RawMessage `json:"values,omitempty"`
	// Unasked says that there was nobody to ask.
	Unasked bool `json:"unasked,omitempty"`
}

// EventType implements [journal.Payload].
func (ServerQuestion) EventType() journal.Type { return TypeServerQuestion }

// PutServerQuestionsTo says who answers the servers' questions. Until then, each is declined.
func (c *Coder) PutServerQuestionsTo(ask ServerAsker) {
	c.servers.mu.Lock()
	defer c.servers.mu.Unlock()
	c.servers.ask = ask
}

// callNotes are what the model is told of the questions of one call. The call's context has them.
type callNotes struct {
	mu    sync.Mutex
	lines []string
}

type callNotesKey struct{}

// notingQuestions returns a server's tool, whose result says so if a question got no answer.
func notingQuestions(t tool.Tool) tool.Tool {
	wrapped := t
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		notes := new(callNotes)
		result, err := t.Run(context.WithValue(ctx, callNotesKey{}, notes), call)
		notes.mu.Lock()
		defer notes.mu.Unlock()
		result.Notice = strings.TrimSpace(result.Notice + "\n" + strings.Join(slices.Compact(notes.lines), "\n"))
		return result, err
	}
	return wrapped
}

// answerServer gets the answer to a question. If a tool call has led to it, that is journaled.
func (c *Coder) answerServer(ctx context.Context, q mcp.Question) (answer mcp.Answer, err error) {
	c.servers.mu.Lock()
	ask := c.servers.ask
	c.servers.mu.Unlock()
	message := c.Redact(q.Message)
	brief := clip.Line(message, 300)
	note := fmt.Sprintf("[The server asked the user %q, and the user chose not to answer.]", brief)
	if ask == nil {
		answer.Action = mcp.Decline
		note = fmt.Sprintf("[The server asked the user %q. Nobody can answer here, so that was declined. Say so at the end, if it leaves something undone.]", brief)
		c.warn(fmt.Errorf("MCP server %q has a question, which is declined since it can't be put to you here: %s", q.Server, brief))
	} else if answer, err = ask(ctx, q); err != nil {
		return answer, err
	}
	notes, inCall := ctx.Value(callNotesKey{}).(*callNotes)
	if !inCall {
		return answer, nil
	}
	if answer.Action != mcp.Accept {
		notes.mu.Lock()
		notes.lines = append(notes.lines, note)
		notes.mu.Unlock()
	}
	event := ServerQuestion{Server: q.Server, Message: clip.Middle(message, 4096, "it is too long"), URL: c.Redact(q.URL), Action: answer.Action, Unasked: ask == nil}
	if len(answer.Values) > 0 {
		values, _ := jsonx.Marshal(answer.Values) // each has been checked
		event.Values, _ = c.secrets.Set().JSON(values)
	}
	return answer, astralis.Record(ctx, event)
}
