package wire

import (
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
)

// unopened holds, by model, the marker whose opening tag its last reply lacked,
// as happens when the chat template puts that tag in the prompt.
var unopened sync.Map

// maxIndent is the most white space that is held back in wait for an opening tag.
const maxIndent = 256

// A sorter tells reasoning from the answer in a reply's text. While the text
// arrives it can only guess, for the deltas. The reply depends on the whole text alone.
type sorter struct {
	draft *Draft
	state sorterState
	// marker is the one whose closing tag is awaited, and held is text that may be the start of a tag.
	marker marker
	held   string
	// quoted is set if the reasoning so far ends in a quotation mark.
	quoted bool
	// apart is set if the reply began with reasoning that the server had parsed out.
	apart bool
	// answer is what has been shown as the answer.
	answer strings.Builder
}

type sorterState int

const (
	atStart sorterState = iota
	inThought
	afterThought
	inAnswer
	// inDoubt is in what may be a sentence about the tags, which only its end can tell.
	inDoubt
)

func (s *sorter) key() string { return s.draft.source.Server + " " + s.draft.server.Model }

func (s *sorter) start(d *Draft) {
	s.draft = d
	if m, ok := unopened.Load(s.key()); ok {
		s.marker = m.(marker)
	}
}

// noteApart takes word that a block of another kind has begun. Once reasoning
// has come apart, the text is no longer expected to begin with it.
func (s *sorter) noteApart(kind model.BlockType) {
	if kind == model.Thinking && s.state == atStart {
		s.marker = marker{}
		s.apart = true
	}
}

// write shows the next piece of text as reasoning or as the answer.
func (s *sorter) write(text string) {
	s.held += text
	for s.held != "" {
		switch s.state {
		case atStart, afterThought:
			if !s.readOpening() {
				return
			}
		case inThought:
			if !s.readThought() {
				return
			}
		case inAnswer:
			s.answer.WriteString(s.held)
			s.draft.send(model.Text, s.held)
			s.held = ""
		case inDoubt:
			s.draft.send(model.Thinking, s.held)
			s.held = ""
		}
	}
}

// readOpening decides whether the held text starts a thought. It reports false if it cannot tell yet.
func (s *sorter) readOpening() bool {
	text := trimStart(s.held)
	if m, ok := s.opening(text); ok {
		s.state = inThought
		s.marker = m
		s.held = text[len(m.open):]
		return true
	}
	mayOpen := func(m marker) bool { return strings.HasPrefix(m.open, text) }
	switch {
	case slices.ContainsFunc(markers, mayOpen) && len(s.held) < maxIndent:
		return false
	case s.state == afterThought && continuesSentence(s.held):
		s.state = inDoubt
	case s.state == afterThought:
		s.state = inAnswer
		s.held = text
	case s.marker.close != "":
		s.state = inThought
	default:
		s.state = inAnswer
	}
	return true
}

// readThought shows the held text up to the closing tag, and reports whether it found that.
func (s *sorter) readThought() bool {
	thought, rest, closed := strings.Cut(s.held, s.marker.close)
	if !closed {
		end := len(thought) - overlap(thought, s.marker.close)
		rest = thought[end:]
		thought = thought[:end]
	}
	if thought != "" {
		s.quoted = endsInQuote(thought)
	}
	s.draft.send(model.Thinking, thought)
	s.held = rest
	if closed && s.quoted {
		s.quoted = false
		s.draft.send(model.Thinking, s.marker.close)
	} else if closed {
		s.state = afterThought
	}
	return closed
}

// overlap returns the length of the longest end of text that is a start of tag.
func overlap(text, tag string) int {
	n := min(len(text), len(tag))
	for !strings.HasSuffix(text, tag[:n]) {
		n--
	}
	return n
}

// opening returns the marker that text starts with, if there is one that the prompt did not ask for.
// A model that reasons in tags does so whatever it is asked, unless its reasoning has come apart.
func (s *sorter) opening(text string) (marker, bool) {
	for _, m := range markers {
		if strings.HasPrefix(text, m.open) {
			mayBeAsked := m.plain || s.apart
			return m, !mayBeAsked || !mentions(s.draft.request, m.open)
		}
	}
	return marker{}, false
}

// finish moves the reasoning that starts the text of blocks into a block of its own,
// and shows any of the answer that has not been shown.
func (s *sorter) finish(blocks model.Content, cutOff bool) model.Content {
	text := blocks.Text()
	thought, answer := s.splitOpened(text, cutOff)
	if len(answer) == len(text) {
		thought, answer = s.splitUnopened(text, blocks)
	}
	if rest, ok := strings.CutPrefix(answer, s.answer.String()); ok {
		s.draft.send(model.Text, rest)
	}
	if len(answer) == len(text) {
		return blocks
	}
	drop := len(text) - len(answer)
	for i, b := range blocks {
		if b.Type == model.Text {
			n := min(drop, len(b.Text))
			blocks[i].Text = b.Text[n:]
			drop -= n
		}
	}
	thought = strings.TrimSpace(thought)
	isCopy := func(b model.Block) bool { return b.Type == model.Thinking && strings.TrimSpace(b.Text) == thought }
	if slices.ContainsFunc(blocks, isCopy) {
		return blocks
	}
	first := slices.IndexFunc(blocks, func(b model.Block) bool { return b.Type == model.Text })
	return slices.Insert(blocks, first, model.Block{Type: model.Thinking, Text: thought})
}

// splitOpened divides text that starts with an opening tag. The answer is always an end of text.
func (s *sorter) splitOpened(text string, cutOff bool) (thought, answer string) {
	var thoughts []string
	for {
		m, ok := s.opening(trimStart(text))
		if !ok {
			break
		}
		body := trimStart(text)[len(m.open):]
		inner, after, closed := cutUnquoted(body, m.close)
		// A sentence about the tags goes on after them, as in "<think> and </think> are tags".
		isAboutTags := continuesSentence(body) && !cutOff
		if closed {
			isAboutTags = continuesSentence(after) && (continuesSentence(body) || strings.Trim(inner, ".… ") == "")
		}
		if isAboutTags {
			break
		}
		thoughts = append(thoughts, inner)
		text = trimStart(after)
	}
	return strings.Join(thoughts, "\n"), text
}

// splitUnopened divides text at a closing tag that has no opening one, unless the text
// is JSON, the reply has its reasoning elsewhere, or the tag is the user's and new from this model.
func (s *sorter) splitUnopened(text string, blocks model.Content) (thought, answer string) {
	reasoned := slices.ContainsFunc(blocks, func(b model.Block) bool { return b.Type == model.Thinking && b.Text != "" })
	for _, m := range markers {
		if m.plain || !strings.Contains(text, m.close) || gjson.Valid(text) {
			continue
		}
		if _, expected := unopened.Load(s.key()); !expected && isAskedAbout(s.draft.request, m.close) {
			continue
		}
		at := endOfThought(text, m)
		if at < 0 || reasoned && strings.TrimSpace(text[:at]) != "" {
			continue
		}
		unopened.Store(s.key(), m)
		return text[:at], trimStart(text[at+len(m.close):])
	}
	if s.state != atStart {
		unopened.Delete(s.key())
	}
	return "", text
}
