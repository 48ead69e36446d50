package journal_test

import (
	"bytes"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/attempts"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/hook"
	"github.com/astralis-go/astralis/internal/agent/jobstatus"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

func manual(t *testing.T) string {
	text, err := os.ReadFile("../docs/journal.md")
	must(t, err)
	return string(text)
}

func TestManualListsEveryEventAndField(t *testing.T) {
	shapes := map[string]reflect.Type{}
	for _, p := range []journal.Payload{
		journal.RunStart{}, journal.RunEnd{}, journal.RunError{}, journal.RunInterrupted{}, journal.RunParked{}, journal.RunQueued{}, journal.RunResumed{},
		journal.StepStart{}, journal.StepEnd{}, journal.StepError{}, journal.StepReused{}, journal.StepChanged{}, journal.StepParked{}, journal.BatchStart{}, journal.BatchEnd{},
		journal.StepWaiting{}, journal.Approval{}, journal.AnswerRefused{}, journal.Verification{}, journal.MemoryRead{}, journal.MemoryWrite{}, journal.SkillAttached{},
		journal.InferenceRequest{}, journal.InferenceResponse{}, journal.InferenceError{}, journal.ModelCaveat{}, journal.ModelWait{}, journal.ModelFallback{}, journal.ContextCut{}, journal.AgentNotice{}, journal.PinsCarried{},
		journal.ToolCall{}, journal.ToolResult{}, journal.ToolBlocked{}, journal.AgentLenientMode{}, journal.ReplyKept{}, journal.ChangeAsked{},
		coder.Prompt{}, coder.ChatMoved{}, coder.Unsent{}, changes.GitState{}, changes.Record{}, changes.Summary{}, coder.UndoStart{},
		changes.GitMoves{}, jobstatus.Event{}, hook.Event{}, hook.Start{}, coder.ServerQuestion{},
		check.Start{}, check.Outcome{}, check.Report{}, attempts.Row{}, coder.AttemptApplied{},
	} {
		shapes[string(p.EventType())] = reflect.TypeOf(p)
	}
	for _, object := range []any{
		journal.Event{}, journal.Context{}, journal.Entry{}, journal.ContextSize{}, journal.ContextItem{}, journal.Stub{}, journal.Failure{}, journal.Budget{}, journal.Fork{}, journal.StandIn{},
		model.Block{}, model.Options{}, model.Info{}, model.Usage{},
	} {
		shapes[reflect.TypeOf(object).Name()] = reflect.TypeOf(object)
	}
	source, err := os.ReadFile("event.go")
	must(t, err)
	for _, constant := range regexp.MustCompile(`Type = "(\w+)"`).FindAllStringSubmatch(string(source), -1) {
		if shapes[constant[1]] == nil {
			t.Errorf("add the payload of %s to this test", constant[1])
		}
		if !journal.Type(constant[1]).Reserved() {
			t.Errorf("add %s to Type.Reserved", constant[1])
		}
	}

	for _, section := range strings.Split(manual(t), "\n### ")[1:] {
		name, _, _ := strings.Cut(section, "\n")
		var listed []string
		for _, row := range regexp.MustCompile("(?m)^\\| (`[^|]+) \\|").FindAllStringSubmatch(section, -1) {
			listed = append(listed, strings.Split(strings.ReplaceAll(row[1], "`", ""), ", ")...)
		}
		slices.Sort(listed)
		if shapes[name] == nil {
			t.Errorf("the manual has a section for %s, which is unknown", name)
		} else if fields := fieldsOf(shapes[name]); !slices.Equal(listed, fields) {
			t.Errorf("%s has the fields %q, and the manual lists %q", name, fields, listed)
		}
		delete(shapes, name)
	}
	for name := range shapes {
		t.Errorf("the manual has no section for %s", name)
	}
}

func fieldsOf(shape reflect.Type) (names []string) {
	if shape.Kind() == reflect.Pointer {
		shape = shape.Elem()
	}
	for field := range shape.Fields() {
		if field.Anonymous {
			names = append(names, fieldsOf(field.Type)...)
		} else if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func TestRecipesFindSomething(t *testing.T) {
	need.Program(t, "jq")
	recipes := regexp.MustCompile(`(?m)^jq (-\w) '(.+)' journal.jsonl$`).FindAllStringSubmatch(manual(t), -1)
	if len(recipes) == 0 || len(recipes) != strings.Count(manual(t), "\njq ") {
		t.Fatalf("only %d recipes were understood", len(recipes))
	}
	for _, recipe := range recipes {
		output, err := exec.CommandContext(t.Context(), "jq", recipe[1], recipe[2], path).CombinedOutput()
		if err != nil || len(output) == 0 || bytes.HasPrefix(output, []byte("null")) {
			t.Errorf("%s gave %s, %v", recipe[0], output, err)
		}
	}
}
