package why_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/why"
)

var seeds = flag.Int("why.seeds", 8, "how many histories of edits, renames and undos to try")

// With distinct lines, each has its true author. With lines that are alike, each has that or is in doubt.
func TestNoLineIsCreditedWrongly(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := &story{project: newProject(t), rand: rand.New(rand.NewPCG(uint64(seed), 1)), alike: seed%2 == 1}
			s.name, s.lineEnd = "a", "\n"
			s.edit(string(why.Outside))
			s.put()
			for range 8 {
				if s.rand.IntN(2) == 0 {
					s.userEdits()
				}
				s.task()
			}
		})
	}
}

// A story is a random series of things that tasks and their user do to one file. It knows who wrote each line.
type story struct {
	*project
	rand   *rand.Rand
	alike  bool
	serial int
	state
	// seen has the texts that the file has had.
	seen []string
}

type state struct {
	name, lineEnd string
	lines         []line
}

type line struct{ text, author string }

func (s *story) unique(kind string) string {
	s.serial++
	return fmt.Sprint(kind, " ", s.serial)
}

func (s *state) text() string {
	var text strings.Builder
	for _, l := range s.lines {
		text.WriteString(l.text + s.lineEnd)
	}
	return text.String()
}

func (s *story) put() {
	s.seen = append(s.seen, s.text())
	s.save(s.name, s.text())
}

// edit adds, removes or moves some lines, or changes all their ends.
func (s *story) edit(author string) {
	s.lines = slices.Clone(s.lines)
	from := s.rand.IntN(len(s.lines) + 1)
	to := min(len(s.lines), from+1+s.rand.IntN(3))
	switch kind := s.rand.IntN(8); {
	case len(s.lines) < 8 || kind < 4:
		for range 1 + s.rand.IntN(5) {
			text := s.unique("a line that is long enough to know, number")
			if s.alike && s.rand.IntN(2) == 0 {
				text = []string{"", "}", "return err"}[s.rand.IntN(3)]
			}
			s.lines = slices.Insert(s.lines, from, line{text, author})
		}
	case kind == 4 && !s.alike:
		moved := slices.Clone(s.lines[from:to])
		s.lines = slices.Delete(s.lines, from, to)
		s.lines = slices.Insert(s.lines, s.rand.IntN(len(s.lines)+1), moved...)
	case kind == 5:
		s.lineEnd = map[string]string{"\n": "\r\n", "\r\n": "\n"}[s.lineEnd]
	default:
		s.lines = slices.Delete(s.lines, from, to)
	}
}

// edits makes only one edit among lines that are alike, since one that adds what another removes
// leaves no trace. It makes none that would count as putting back an earlier version.
func (s *story) edits(author string) {
	before := s.state
	s.edit(author)
	for !s.alike && s.rand.IntN(2) == 0 {
		s.edit(author)
	}
	if s.alike && slices.Contains(s.seen, s.text()) {
		s.state = before
	}
}

func (s *story) userEdits() {
	s.edits(string(why.Outside))
	s.put()
	s.verify()
}

func (s *story) task() {
	before := s.state
	r := s.startTask("Work.")
	for range 1 + s.rand.IntN(3) {
		words := s.unique("call")
		var files []string
		if s.rand.IntN(2) == 0 {
			files = []string{s.name}
		}
		end := r.begin(words, files...)
		if files == nil && s.rand.IntN(4) == 0 {
			s.check(os.Remove(s.path(s.name)))
			s.name = s.unique("file")
		} else {
			s.edits(words)
		}
		s.put()
		end()
	}
	r.end()
	s.verify()

	for s.rand.IntN(3) == 0 { // an undo, a redo, and so on
		r = s.undo(r, !s.alike && s.rand.IntN(2) == 0)
		s.state, before = before, s.state
		s.verify()
	}
}

func (s *story) verify() {
	s.Helper()
	got := authors(s.ask(s.name))
	if len(got) != len(s.lines) {
		s.Fatalf("%d lines have authors, of %d", len(got), len(s.lines))
	}
	for i, l := range s.lines {
		inDoubt := strings.HasSuffix(got[i], "?")
		if got[i] != l.author && (!s.alike || !inDoubt) {
			s.Fatalf("line %d, %q, is by %q and not %q, in\n%s", i+1, l.text, l.author, got[i], s.text())
		}
	}
	if i := s.rand.IntN(len(got) + 1); i > 0 {
		if alone := authors(s.ask(fmt.Sprint(s.name, ":", i))); alone[0] != got[i-1] {
			s.Fatalf("line %d is by %q alone, and by %q in the whole file", i, alone[0], got[i-1])
		}
	}
}
