package hook_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/hook"
)

func TestAPatternMatchesOrIsRefused(t *testing.T) {
	for _, c := range []struct {
		point                  hook.Point
		text, subject, refusal string
	}{
		{point: hook.BeforeTool, text: "Edit,Write: check", subject: "write"},
		{point: hook.BeforeTool, text: "./check a|b", subject: "bash"},
		{point: hook.AfterEdit, text: "*.{ts,tsx},.env: check", subject: "src/a.tsx"},
		{point: hook.EndOfTurn, text: "src/**: check", subject: "src/a/b.c"},
		{point: hook.BeforeTool, text: "Edit|Write: check", refusal: "put commas"},
		{point: hook.BeforeTool, text: "*.lock: exit 1", refusal: "fits no tool"},
		{point: hook.BeforeTool, text: "Bash(rm:*): exit 1", refusal: "fits no tool"},
		{point: hook.AfterEdit, text: "Edit,Write: check", refusal: "is for files"},
		{point: hook.AfterEdit, text: "*.c,./src/*.go: check", refusal: "fits no file"},
		{point: hook.EndOfTurn, text: "src/: check", refusal: "fits no file"},
	} {
		h, err := c.point.Parse(c.text)
		if c.refusal != "" && !strings.Contains(fmt.Sprint(err), c.refusal) || c.refusal == "" && (err != nil || !h.IsFor(c.subject)) {
			t.Errorf("%+v gives %+v, %v", c, h, err)
		}
	}
}
