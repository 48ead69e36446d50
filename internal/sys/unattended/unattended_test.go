package unattended_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/sys/unattended"
)

func TestGitAsksNobody(t *testing.T) {
	need.Program(t, "git")
	dir := t.TempDir()
	cmd := exec.Command("sh", "-c", `printf '#!/bin/sh\ntouch "$HOME/asked"\n' >ask; chmod +x ask
		git init -q; git config core.editor ./ask; git config sequence.editor ./ask; git config user.email a@example.com
		git commit -q --allow-empty -m one; git commit -q --allow-empty --amend; git rebase -qi --root
		git -c core.editor='echo two >' commit -q --allow-empty
		printf 'protocol=https\nhost=example.test\n' | git credential fill 2>/dev/null
		test -e asked && echo asked; git log --format='%an %s'; echo $CI`)
	cmd.Dir = dir
	cmd.Env = unattended.Environ([]string{
		"PATH=/usr/bin:/bin:/usr/local/bin", "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=./ask", "SSH_ASKPASS=./ask", "CI=mine",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=user.name", "GIT_CONFIG_VALUE_0=Ada",
	})
	out, err := cmd.Output()
	if got := strings.TrimSpace(string(out)); err != nil || got != "Ada two\nAda one\nmine" {
		t.Errorf("got %q, %v", got, err)
	}
}
