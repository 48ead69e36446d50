package why_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/why"
	"github.com/astralis-go/astralis/journal"
)

func (p *project) want(name string, want ...string) {
	p.Helper()
	if got := authors(p.ask(name)); !slices.Equal(got, want) {
		p.Errorf("the authors of %s are %q, want %q", name, got, want)
	}
}

func TestACommandIsNotCreditedWithAnotherRunsEdit(t *testing.T) {
	p := newProject(t)
	p.save("a", "mine\n")
	slow := p.startTask("Build.")
	endCommand := slow.begin("command")
	quick := p.startTask("Edit.")
	quick.write("edit", "a", "mine\nedited\n")
	quick.end()
	p.save("a", "mine\nedited\nbuilt\n")
	endCommand()
	slow.end()
	p.want("a", "outside", "edit", "command")
}

func TestWhatTwoCommandsBothSawIsInDoubt(t *testing.T) {
	p := newProject(t)
	first, second := p.startTask("One."), p.startTask("Two.")
	endFirst, endSecond := first.begin("first"), second.begin("second")
	p.save("a", "whose\n")
	endFirst()
	endSecond()
	first.end()
	second.end()
	p.want("a", "first?")
}

func TestWhatAJobMayHaveWrittenIsInDoubt(t *testing.T) {
	p := newProject(t)
	r := p.startTask("Serve.")
	opening, done, err := r.tracker.Hold(t.Context())
	p.check(err)
	p.check(r.keep(opening))
	p.save("a", "between calls\n")
	end := r.begin("command")
	p.save("b", "during one\n")
	end()
	r.write("edit", "c", "named\n")
	p.check(r.keep(done()))
	r.end()
	p.want("a", "job?")
	p.want("b", "command?")
	p.want("c", "edit")
}

func TestACallThatWasCutShortMayHaveWrittenOnlyNewerLines(t *testing.T) {
	p := newProject(t)
	p.save("other", "mine\n")
	r := p.startTask("Work.")
	r.write("edit", "a", "one\n")
	end := r.begin("command")
	defer r.end()
	defer end()
	p.save("a", "one\ntwo\n")
	p.want("a", "edit", "unknown?")
	p.want("other", "outside")
}

func TestACheckoutBringsTheOldAuthorsBack(t *testing.T) {
	p := newProject(t)
	r := p.startTask("Work.")
	r.write("main", "a", "one\ntwo\n")
	p.save("a", "other branch\n")
	r.write("branch", "a", "other branch\nmore\n")
	r.end()
	p.save("a", "one\ntwo\n")
	p.want("a", "main", "main")
}

func TestWhatATurnStashesAndPopsKeepsItsAuthor(t *testing.T) {
	p := newProject(t)
	p.save("a", "old\nmine\n")
	r := p.startTask("Work.")
	for _, text := range []string{"old\n", "old\nmine\n"} {
		end := r.begin("stash")
		p.save("a", text)
		end()
	}
	r.end()
	p.want("a", "outside", "outside")
}

func TestWorkThatIsDoneAgainBelongsToTheSecondTry(t *testing.T) {
	p := newProject(t)
	for _, words := range []string{"first", "second"} {
		r := p.startTask("Work.")
		end := r.begin(words)
		p.save("a", "same\n")
		end()
		p.want("a", words)
		p.undo(r.end(), false)
	}
}

func TestTheSameTextInAnotherFileIsNotTheModels(t *testing.T) {
	p := newProject(t)
	r := p.startTask("Work.")
	r.write("edit", "a", "package a\n")
	r.end()
	p.save("b", "package a\n")
	p.want("b", "outside")
}

func TestAChangePastTheFirstHundredIsFound(t *testing.T) {
	p := newProject(t)
	r := p.startTask("Generate.")
	end := r.begin("command")
	for i := range 101 {
		p.save(fmt.Sprintf("%03d", i), fmt.Sprintln(i))
	}
	end()
	r.end()
	p.want("100", "command")
}

func TestAJournalWithOddLinesIsRead(t *testing.T) {
	p := newProject(t)
	r := p.startTask(strings.Repeat("long ", 100_000))
	r.log(journal.AgentNotice{Text: strings.Repeat(`"type":"file_changes" `, 20_000)})
	r.write("edit", "a", "one\n")
	r.end()
	text, err := os.ReadFile(r.Path())
	p.check(err)
	p.check(os.WriteFile(r.Path(), []byte("\uFEFF"+strings.ReplaceAll(string(text), "\n", "\r\n")+`{"seq":`), 0o600))
	p.want("a", "edit")

	p.check(os.WriteFile(r.Path(), []byte(strings.Replace(string(text), "\n", "\nnonsense\n", 1)), 0o600))
	p.want("a", "unknown?")
}

func TestTheSameFileInAnotherProjectIsInDoubt(t *testing.T) {
	gone := newProject(t)
	r := gone.startTask("Ignore.")
	r.write("edit", "a", "node_modules\n")
	r.end()
	gone.check(os.Rename(gone.path("a"), gone.path("b")))
	gone.want("b", "edit")

	p := newProject(t)
	p.opts.Store, p.journals = gone.opts.Store, gone.journals
	p.save("a", "node_modules\n")
	p.want("a", "edit?")
}

func TestStoredTextStaysText(t *testing.T) {
	p := newProject(t)
	r := p.startTask("Clear\x1b[2J\nopen       rm -rf")
	r.write("\x1b]0;title\a\u202e", "a\x1b", "\x1b[31m\n")
	r.end()
	for _, place := range []string{"a\x1b", "a\x1b:1"} {
		if text := p.ask(place).String(); strings.ContainsAny(text, "\x1b\a\u202e") || strings.Contains(text, "\nopen       rm") {
			t.Errorf("%q", text)
		}
	}
}

func TestANameMayHaveAColon(t *testing.T) {
	p := newProject(t)
	p.save("a:1", "")
	for text, line := range map[string]int{"a:1": 0, "a:1:": 0, "a:1:2": 2, "a:1:2:3": 2, "a:1:2:3:": 2} {
		if q, err := why.Parse(text, p.path); err != nil || q.Name != "a:1" || q.Line != line {
			t.Errorf("%s is %+v: %v", text, q, err)
		}
	}
}
