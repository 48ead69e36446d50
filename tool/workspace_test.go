//go:build unix

package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/tool"
)

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(string, ...any)
}

type object = map[string]any

func noError(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T comparable](t tester, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func mentions(t tester, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%.2000s", part, text)
		}
	}
}

func failsWith(t tester, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one that says %q", parts)
	}
	mentions(t, err.Error(), parts...)
}

func refused(t tester, err error, parts ...string) {
	t.Helper()
	if _, ok := errors.AsType[*tool.PolicyError](err); !ok {
		t.Fatalf("got %v, want a refusal that says %q", err, parts)
	}
	mentions(t, err.Error(), parts...)
}

// A folder has the six file tools at work in it.
type folder struct {
	t    tester
	root string
	set  *tool.Set
}

// newFolder takes files as a name followed by its content.
func newFolder(t testing.TB, files ...string) *folder {
	f := &folder{t: t, root: t.TempDir()}
	f.put(files...)
	return f.under(tool.PathRule{Allow: []string{"**"}})
}

func fileTools() []tool.Tool {
	return []tool.Tool{tool.Read(), tool.Write(), tool.Edit(), tool.Ls(), tool.Find(), tool.Grep()}
}

func (f *folder) under(rule tool.PathRule, more ...tool.Rule) *folder {
	rule.Root = f.root
	policy := tool.Policy{}
	for _, t := range fileTools() {
		policy[t.Name] = tool.All(rule, tool.All(append(more, tool.RuleFunc(func(tool.Request) tool.Decision { return tool.Allow() }))...))
	}
	set, err := tool.NewSet(policy, fileTools()...)
	noError(f.t, err)
	return &folder{f.t, f.root, set}
}

func (f *folder) at(name string) string { return filepath.Join(f.root, name) }

func (f *folder) put(files ...string) {
	for i := 0; i < len(files); i += 2 {
		noError(f.t, os.MkdirAll(filepath.Dir(f.at(files[i])), 0o755))
		noError(f.t, os.WriteFile(f.at(files[i]), []byte(files[i+1]), 0o644))
	}
}

func (f *folder) link(name, target string) { noError(f.t, os.Symlink(target, f.at(name))) }

func (f *folder) get(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(f.at(name))
	noError(f.t, err)
	return string(data)
}

func (f *folder) admit(name string, args object) (tool.Admission, error) {
	data, err := json.Marshal(args)
	noError(f.t, err)
	return f.set.Admit(name, data)
}

// try makes a call, saying yes to any question.
func (f *folder) try(name string, args object) (tool.Result, error) {
	a, err := f.admit(name, args)
	if err != nil {
		return tool.Result{}, err
	}
	return a.Tool.Run(context.Background(), tool.Call{Args: a.Args})
}

func (f *folder) call(name string, args object) tool.Result {
	f.t.Helper()
	result, err := f.try(name, args)
	noError(f.t, err)
	return result
}

func (f *folder) failure(name string, args object) error {
	_, err := f.try(name, args)
	return err
}

// edits takes pairs of old and new text.
func edits(path string, pairs ...string) object {
	var list []object
	for i := 0; i < len(pairs); i += 2 {
		list = append(list, object{"oldText": pairs[i], "newText": pairs[i+1]})
	}
	return object{"path": path, "edits": list}
}

func detailsAs[T any](t tester, result tool.Result) (details T) {
	t.Helper()
	noError(t, json.Unmarshal(result.Details, &details))
	return details
}
