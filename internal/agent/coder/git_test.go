package coder_test

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/dev/need"
)

func TestOneYesToGitLastsForOneConversation(t *testing.T) {
	need.Program(t, "bwrap")
	d := newDesk(t, mode.Sandboxed)
	must(t, exec.Command(need.Program(t, "git"), "init", d.agent.Workspace()).Run())
	questions := 0
	d.approver = func(_ context.Context, q astralis.Question) (astralis.Decision, error) {
		questions++
		if !d.agent.Offer(q).AllowGit {
			t.Errorf("always would not keep the answer to %q", q.Question)
		}
		return astralis.Decision{Approved: true}, nil
	}
	stage := func(wantQuestions int) {
		t.Helper()
		d.do(bash("git add notes.txt && echo staged"))
		if got := d.model.results[0].Content.Text(); questions != wantQuestions || !strings.HasPrefix(got, "staged") {
			t.Fatalf("after %d questions, got %q", questions, got)
		}
	}
	stage(1)
	stage(1)
	d.reopen()
	stage(1)
	must(t, d.chat.Close())
	d.chat = d.session.NewChat(d.agent, "")
	stage(2)
}

func TestTheCallThatAsksAboutGitIsMade(t *testing.T) {
	need.Program(t, "bwrap")
	for _, m := range []mode.Mode{mode.Ask, mode.Auto, mode.Sandboxed} {
		d := newDesk(t, m)
		must(t, exec.Command(need.Program(t, "git"), "init", d.agent.Workspace()).Run())
		aboutGit := 0
		d.approver = func(_ context.Context, q astralis.Question) (astralis.Decision, error) {
			if d.agent.Offer(q).AllowGit {
				aboutGit++
			}
			return astralis.Decision{Approved: true}, nil
		}
		d.do(bash("git add notes.txt && echo staged"), bash("git add . && echo staged"))
		for _, result := range d.model.results {
			if got := result.Content.Text(); !strings.HasPrefix(got, "staged") || aboutGit != 1 {
				t.Errorf("in mode %s, after %d questions about git, got %q", m, aboutGit, got)
			}
		}
	}
}
