// Package clitest tests the astralis command as a real process, against a model
// server that follows a script.
package clitest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A Model is a Chat Completions server whose replies are lines of a script:
//
//	when TEXT        the lines below are for requests whose last prompt has TEXT
//	for ID           the lines below are for the model fake/ID, which has the price of fake/m
//	say TEXT         reply with text, in which \n and \e stand for newline and escape
//	think TEXT       reply with reasoning
//	call TOOL JSON   reply with a tool call
//	answer JSON      reply with a typed result, in the way that the request asks
//	echo             answer {"text": the prompt's last line}
//	cut TEXT         reply with text that hits the output limit
//	status CODE TEXT fail
//	hang             send one delta, and then only keep-alives
//
// Each line is one round, counted from the last prompt, so a reply depends only on
// its request, and the last line repeats. A summary or a notice, which starts with
// "[", is no prompt. " && " joins parts of one reply, and
// "wait MS" is a part that takes time. A line that starts with "once " is not a
// round: it replaces the next line's reply the first time. The first "when" that
// fits wins; lines before any fit all else. Each reply reports 100 input and 10
// output tokens.
type Model struct {
	*httptest.Server

	mu       sync.Mutex
	sections []*section
	requests [][]byte
}

type section struct {
	when   string
	model  string
	rounds []*round
}

type round struct {
	once  []string
	reply string
}

// NewModel starts a server. Close it afterwards.
func NewModel(script string) *Model {
	m := new(Model)
	m.SetScript(script)
	m.Server = httptest.NewServer(http.HandlerFunc(m.serve))
	return m
}

// Close stops the server, without waiting for replies that hang.
func (m *Model) Close() {
	m.CloseClientConnections()
	m.Server.Close()
}

// SetScript replaces the script.
func (m *Model) SetScript(script string) {
	sections := []*section{{}}
	next := new(round)
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		switch word, rest, _ := strings.Cut(line, " "); word {
		case "", "#":
		case "when":
			sections = append(sections, &section{when: rest})
		case "for":
			sections = append(sections, &section{model: rest})
		case "once":
			next.once = append(next.once, rest)
		default:
			last := sections[len(sections)-1]
			next.reply = line
			last.rounds = append(last.rounds, next)
			next = new(round)
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sections = append(sections[1:], sections[0])
}

// Config returns a config whose default model, fake/m, is on this server. It
// costs $1 a million input tokens and $10 for output; fake/free has no price.
func (m *Model) Config() string {
	const priced = `{"id": %q, "contextWindow": 200000, "maxTokens": 1000, "cost": {"input": 1, "output": 10}}`
	var scripted string
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.sections {
		if s.model != "" {
			scripted += fmt.Sprintf(priced+",\n\t", s.model)
		}
	}
	return `{"defaultModel": "fake/m", "providers": {"fake": {"baseUrl": "` + m.URL + `/v1", "models": [
	` + scripted + fmt.Sprintf(priced, "m") + `,
	{"id": "free", "contextWindow": 200000, "maxTokens": 1000}]}}}`
}

// Requests returns the bodies of the calls so far.
func (m *Model) Requests() [][]byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clip(m.requests)
}

// joinedNotice finds a notice that an adapter has joined to a prompt.
var joinedNotice = regexp.MustCompile(`\n\n\[[A-Z]`)

// next returns the reply to a request, and its last prompt.
func (m *Model) next(body []byte, messages []gjson.Result) (reply, prompt string) {
	rounds := 0
	for _, message := range messages {
		role, content := message.Get("role").Str, message.Get("content")
		if role == "assistant" {
			rounds++
		} else if role == "user" && !strings.HasPrefix(content.Str, "[") {
			rounds = 0
			prompt = joinedNotice.Split(content.String(), 2)[0] // a list of parts stays JSON
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, body)
	for _, s := range m.sections {
		isForAnother := s.model != "" && s.model != gjson.GetBytes(body, "model").Str
		if isForAnother || !strings.Contains(prompt, s.when) || len(s.rounds) == 0 {
			continue
		}
		current := s.rounds[min(rounds, len(s.rounds)-1)]
		reply = current.reply
		if len(current.once) > 0 {
			reply, current.once = current.once[0], current.once[1:]
		}
		return reply, prompt
	}
	return "status 400 the script has no reply for this prompt", prompt
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet && r.URL.Path == "/v1/models" {
		_, _ = io.WriteString(w, `{"object":"list","data":[{"id":"m"},{"id":"free"}]}`)
		return
	}
	body, err := io.ReadAll(r.Body)
	if r.URL.Path != "/v1/chat/completions" || err != nil || !gjson.ValidBytes(body) {
		http.NotFound(w, r)
		return
	}
	messages := gjson.GetBytes(body, "messages").Array()
	reply, prompt := m.next(body, messages)
	w.Header().Set("Content-Type", "text/event-stream")
	out := &stream{w: w, id: len(messages)}
	for part := range strings.SplitSeq(reply, " && ") {
		word, rest, _ := strings.Cut(part, " ")
		if word == "echo" {
			word, rest = "answer", `{"text":`+quote(prompt[strings.LastIndexByte(prompt, '\n')+1:])+"}"
		}
		if word == "answer" && !gjson.GetBytes(body, "response_format").Exists() {
			word, rest = "call", "submit_result "+rest
		}
		if !out.play(r, word, rest) {
			return
		}
	}
	out.send(`"choices":[{"index":0,"delta":{},"finish_reason":%q}],"usage":{"prompt_tokens":100,"completion_tokens":10,"total_tokens":110}`, cmp.Or(out.finish, "stop"))
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

type stream struct {
	w         http.ResponseWriter
	id, calls int
	finish    string
}

// play sends one part of a reply, and reports whether the reply goes on.
func (s *stream) play(r *http.Request, word, rest string) bool {
	switch word {
	case "call":
		name, args, _ := strings.Cut(rest, " ")
		s.delta(`"tool_calls":[{"index":%d,"id":"call_%d_%[1]d","type":"function","function":{"name":%[3]s,"arguments":%s}}]`, s.calls, s.id, quote(name), quote(args))
		s.calls++
		s.finish = "tool_calls"
	case "answer":
		s.delta(`"content":%s`, quote(rest))
	case "think":
		s.delta(`"reasoning_content":%s`, quote(rest))
	case "say", "cut":
		for piece := range strings.SplitAfterSeq(strings.NewReplacer(`\n`, "\n", `\e`, "\x1b").Replace(rest), " ") {
			s.delta(`"content":%s`, quote(piece))
		}
		if word == "cut" {
			s.finish = "length"
		}
	case "wait":
		ms, _ := strconv.Atoi(rest)
		return s.pause(r, ms)
	case "hang":
		s.delta(`"content":"thinking"`)
		for s.pause(r, 20) {
			_, _ = io.WriteString(s.w, ": keep-alive\n\n")
		}
		return false
	default:
		code, text, _ := strings.Cut(rest, " ")
		status, _ := strconv.Atoi(code)
		s.w.Header().Set("Retry-After-Ms", "10")
		http.Error(s.w, `{"error":{"message":`+quote(cmp.Or(text, word))+`}}`, cmp.Or(status, http.StatusBadRequest))
		return false
	}
	return true
}

// pause sends what is buffered and waits. It returns false if the client has gone.
func (s *stream) pause(r *http.Request, ms int) bool {
	_ = http.NewResponseController(s.w).Flush()
	select {
	case <-time.After(time.Duration(ms) * time.Millisecond):
		return true
	case <-r.Context().Done():
		return false
	}
}

func (s *stream) delta(format string, args ...any) {
	s.send(`"choices":[{"index":0,"delta":{%s}}]`, fmt.Sprintf(format, args...))
}

func (s *stream) send(format string, args ...any) {
	_, _ = fmt.Fprintf(s.w, "data: {%s}\n\n", fmt.Sprintf(format, args...))
}

func quote(text string) string { return string(jsonx.AppendString(nil, text)) }
