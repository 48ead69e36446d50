// Package astralistest tests workflows offline: with a scripted model, or with
// the answers in a journal.
package astralistest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/model"
)

// A Script gives steps their replies. A key is a step's id ("2.1"), its name, or
// a pattern for names as in [path.Match] ("digest-*"), tried in that order and
// longer patterns first. Each step that matches gets the replies in order, from
// the first, so it does not matter in what order parallel steps run.
type Script map[string][]Reply

// A Model is a [model.Provider] that follows a script.
type Model struct {
	Script Script
	// Info is what it says of any model. With no Name, that is "scripted/model",
	// and it reads images and PDFs.
	Info model.Info

	mu       sync.Mutex
	calls    map[model.Origin]int // how many each step has made
	requests []model.Request
}

// Describe implements [model.Provider].
func (m *Model) Describe(_ context.Context, name string) (model.Info, error) {
	info := m.Info
	info.EmbeddingAPI = true
	if info.Name == "" {
		info.Images = true
		info.PDF = true
	}
	info.Name = cmp.Or(name, info.Name, "scripted/model")
	return info, nil
}

// Generate implements [model.Provider].
func (m *Model) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	n := m.note(req)
	replies := m.Script.repliesFor(req.Origin)
	if n >= len(replies) {
		return nil, &model.Error{Message: fmt.Sprintf("the script has %d replies for step %s (%q), which wants another", len(replies), req.Origin.StepID, req.Origin.StepName)}
	}
	scripted, err := replies[n](ctx, req)
	if err != nil {
		return nil, err
	}
	reply := *scripted
	reply.Content = slices.Clone(reply.Content)
	for i, block := range reply.Content {
		if block.Type == model.ToolCall && block.ID == "" {
			reply.Content[i].ID = fmt.Sprintf("call_%d_%d", len(req.Messages), i)
		}
	}
	for _, d := range reply.Content.Deltas() {
		stream(d)
	}
	return &reply, nil
}

// Secrets implements [model.Provider].
func (m *Model) Secrets() []string { return nil }

// Requests returns those received so far, in order.
func (m *Model) Requests() []model.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// note keeps a request, and returns how many its step made before it.
func (m *Model) note(req *model.Request) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	kept := *req
	kept.Messages = slices.Clone(req.Messages)
	m.requests = append(m.requests, kept)
	if m.calls == nil {
		m.calls = map[model.Origin]int{}
	}
	m.calls[req.Origin]++
	return m.calls[req.Origin] - 1
}

// flat lets a star match a slash too, since names often hold paths.
func flat(name string) string { return strings.ReplaceAll(name, "/", "\x00") }

func (s Script) repliesFor(step model.Origin) []Reply {
	for _, key := range []string{step.StepID, step.StepName} {
		if replies, ok := s[key]; ok {
			return replies
		}
	}
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, pattern := range slices.SortedFunc(maps.Keys(s), longestFirst) {
		if matched, _ := path.Match(flat(pattern), flat(step.StepName)); matched {
			return s[pattern]
		}
	}
	return nil
}
