package coder

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/hook"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/tool"
)

// This file says when the user's hooks run, and hooks_run.go how.

// writtenHooks returns the hooks of each point as the user wrote them, in the order in which they run.
func writtenHooks(all config.Hooks) map[hook.Point][]string {
	return map[hook.Point][]string{hook.BeforeTool: all.BeforeTool, hook.AfterEdit: all.AfterEdit, hook.EndOfTurn: all.EndOfTurn}
}

// checkHooks fails if any is malformed, since the user may count on it to refuse something.
func checkHooks(all config.Hooks) error {
	for point, texts := range writtenHooks(all) {
		for _, text := range texts {
			if err := point.Check(text); err != nil {
				return fmt.Errorf("%w (it is in your settings, or in %s)", err, config.FileName)
			}
		}
	}
	return nil
}

// warnOfIdleHooks tells the user of hooks that wait for a tool which does not exist.
func (c *Coder) warnOfIdleHooks() {
	for _, text := range c.opts.Settings.Hooks.BeforeTool {
		h, _ := hook.BeforeTool.Parse(text) // New has checked it
		c.warnOfUnknownTools(fmt.Sprintf("the %s hook %q", h.Point, c.secrets.Current().Text(text)), h.Names())
	}
}

// hooksAt returns the hooks of a point that are for any of the given tools or files.
func (c *Coder) hooksAt(point hook.Point, subjects ...string) (hooks []hook.Hook) {
	for _, text := range writtenHooks(c.opts.Settings.Hooks)[point] {
		if h, err := point.Parse(text); err == nil && h.IsFor(subjects...) { // New has checked them
			hooks = append(hooks, h)
		}
	}
	return hooks
}

// A hookInput is what a hook reads, as one line of JSON.
type hookInput struct {
	Hook hook.Point      `json:"hook"`
	Tool string          `json:"tool,omitempty"`
	Args json.RawMessage `json:"args,omitempty"`
	// File is the real path that a file tool works at.
	File string `json:"file,omitempty"`
	// Reply is the final one of a turn, and Changed the files that the turn has changed.
	Reply   json.RawMessage `json:"reply,omitempty"`
	Changed []string        `json:"changed,omitempty"`
}

func inputOf(t tool.Tool, call tool.Call) hookInput {
	file, _ := call.Path()
	return hookInput{Tool: t.Name, Args: call.Args, File: file}
}

// hooked returns a tool with the user's hooks around each call.
func (r *changeRecorder) hooked(t tool.Tool) tool.Tool { return r.hookedBefore(r.hookedAfter(t)) }

// hookedBefore returns a tool whose call is made only if each of its hooks succeeds.
func (r *changeRecorder) hookedBefore(t tool.Tool) tool.Tool {
	guards := r.coder.hooksAt(hook.BeforeTool, t.Name)
	if len(guards) == 0 {
		return t
	}
	wrapped := t
	wrapped.ReadOnly = false // so that calls go one at a time, and the journal has each with its own hooks
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		for _, h := range guards {
			if r.coder.hookLog.hasPassed(ctx, r.coder.asJournaled(h)) {
				continue
			}
			run, err := r.runHook(ctx, h, inputOf(t, call))
			if err != nil {
				return tool.Result{}, err
			}
			if run.Failure != "" {
				return tool.Result{}, fmt.Errorf("not run: refused by the user's %s", run)
			}
		}
		return t.Run(ctx, call)
	}
	return wrapped
}

// hookedAfter returns a tool whose result, if it has changed a file, says what the hooks made of that.
func (r *changeRecorder) hookedAfter(t tool.Tool) tool.Tool {
	if tool.KindOf(t.Name) != tool.KindEdit || len(r.coder.opts.Settings.Hooks.AfterEdit) == 0 {
		return t
	}
	wrapped := t
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		result, err := t.Run(ctx, call)
		if err != nil {
			return result, err
		}
		var change tool.Change
		if err := jsonx.Unmarshal(result.Details, &change); err != nil || change.Diff == "" {
			return result, err
		}
		for _, h := range r.coder.hooksAt(hook.AfterEdit, change.Path) {
			run, err := r.runHook(ctx, h, inputOf(t, call))
			if err != nil {
				return result, err
			}
			if !run.IsQuiet() {
				result.Text += "\n\n" + run.ForModel()
			}
		}
		return result, nil
	}
	return wrapped
}

// endTurn runs the hooks that follow the final reply of a task or a turn.
func (r *changeRecorder) endTurn(ctx context.Context, reply json.RawMessage) error {
	if len(r.coder.opts.Settings.Hooks.EndOfTurn) == 0 {
		return nil
	}
	changed := changedIn(r.recordsFrom(0))
	for _, h := range r.coder.hooksAt(hook.EndOfTurn, changed...) {
		if ctx.Err() != nil {
			return nil
		}
		if err := r.runOnce(ctx, h, hookInput{Reply: reply, Changed: changed}); err != nil {
			return err
		}
	}
	return nil
}

// runOnce runs a hook at the end of a turn, unless it began there before the task was resumed.
func (r *changeRecorder) runOnce(ctx context.Context, h hook.Hook, input hookInput) error {
	command := r.coder.asJournaled(h)
	switch r.coder.hookLog.stateAtEnd(command) {
	case hookEnded:
		return nil
	case hookBegun:
		return astralis.Record(ctx, hook.Event{Point: h.Point, Command: command, Failure: "cut short, and not run again"})
	}
	if err := astralis.Record(ctx, hook.Start{Command: command}); err != nil {
		return err
	}
	_, err := r.runHook(ctx, h, input)
	return err
}

// asJournaled returns the command of a hook as its events have it.
func (c *Coder) asJournaled(h hook.Hook) string { return c.secrets.Current().Text(h.Command) }

// recordsFrom returns the records of this task or turn, but for the first n.
func (r *changeRecorder) recordsFrom(n int) []changes.Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.records[n:])
}

// changedIn returns the paths that records list, each once, and without the ignored ones.
func changedIn(records []changes.Record) (paths []string) {
	for _, record := range records {
		for _, change := range record.Changes {
			if !change.Ignored && change.After.Kind != changes.Folder {
				paths = append(paths, filepath.Join(string(record.Folder), string(change.Path)))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
