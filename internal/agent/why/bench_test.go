package why_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/why"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// Each of 1,000 stored tasks has 25 tool calls and a journal of about 250 KB. Every task edits
// the file "hot", of 1,000 lines, and four of 200 others.
func BenchmarkWhy(b *testing.B) {
	b.Setenv("XDG_STATE_HOME", b.TempDir())
	p := newProject(b)
	s := session.Session{Catalog: runs.Catalog{Dir: p.opts.Workspace}}
	opts, err := coder.TrackOptions(s.Dir, "")
	p.check(err)
	p.opts.Store = opts.Store
	p.runsDir, err = s.Tasks()
	p.check(err)
	storeTasks(p, 1000)

	for _, c := range []struct{ name, place string }{
		{"LineOfAUsualFile", "file0:1"},
		{"UsualFile", "file0"},
		{"LineThroughEveryRun", "hot:1"},
		{"FileOfEveryRun", "hot"},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				answer, err := s.Why(b.Context(), c.place)
				if err != nil || answer.Ranges[0].By != why.Outside || answer.Line == 0 && answer.Ranges[1].By != why.Model {
					b.Fatal(answer, err)
				}
			}
		})
	}
}

func storeTasks(p *project, n int) {
	random := rand.New(rand.NewPCG(1, 2))
	code := func(lines int) (text []string) {
		for range lines {
			text = append(text, fmt.Sprintf("\tvalue%d := compute(\"input\", %d)\n", random.Uint32(), random.Uint32()))
		}
		return text
	}
	files := map[string][]string{"hot": code(1000)}
	for i := range 200 {
		files[fmt.Sprint("file", i)] = code(300)
	}
	for name, lines := range files {
		p.save(name, strings.Join(lines, ""))
	}
	result := model.TextContent(strings.Join(code(220), ""))
	for range n {
		r := p.startTask(strings.Repeat("A task, with its system prompt. ", 250))
		runs.MarkOwn(p.runsDir, r.RunID(), "")
		for range 20 {
			r.log(journal.InferenceRequest{Model: "fake/m"})
			r.log(journal.InferenceResponse{Model: "fake/m", Reply: model.Reply{Content: model.TextContent("Let me look at that.")}})
			r.log(journal.ToolCall{Tool: "read", Args: []byte(`{"path":"hot"}`)})
			r.log(journal.ToolResult{Tool: "read", Content: result})
		}
		for edit := range 5 {
			name := fmt.Sprint("file", random.IntN(200))
			if edit == 0 {
				name = "hot"
			}
			lines := files[name]
			copy(lines[1+random.IntN(len(lines)-1):], code(3))
			r.write("Now the edit.", name, strings.Join(lines, ""))
		}
		r.end()
	}
	info, err := os.Stat(p.journals[0])
	p.check(err)
	p.Logf("each journal has %d bytes", info.Size())
}
