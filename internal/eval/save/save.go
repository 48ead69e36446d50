// Package save turns a task that has been done into a case for eval.
//
// It reads the task from its journal (task.go), writes the files that it began with from undo's
// copies (files.go), adds a line to a file of cases (cases.go), and tries the case out (try.go).
package save

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/eval"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/text/redact"
)

// DefaultCases is out of the way of the project's own tools, which would else take a case's files for theirs.
const DefaultCases = ".astralis/cases/tasks.jsonl"

// A Request says which task to save, and where.
type Request struct {
	// Ref names the run. "last" is the folder's newest task.
	Ref string
	// Cases is the file to add the case to. Its folder goes beside that.
	Cases string
	// Name is that of the case and its folder. The default comes from the task.
	Name string
	// Check, if set, stands in for the task's own.
	Check string
	// Without are files and folders of the workspace to leave out.
	Without []string
}

// Saved says what has been saved.
type Saved struct {
	Name   string `json:"name"`
	Cases  string `json:"cases"`
	Folder string `json:"folder"`
	Files  int    `json:"files"`
	// Ignored and Secret are the paths that were left out, and Redacted the files that have lost a secret.
	Ignored  []changes.Path `json:"ignored,omitempty"`
	Secret   []changes.Path `json:"secret,omitempty"`
	Redacted []changes.Path `json:"redacted,omitempty"`
	// Proven says that the check fails on the starting files, and passes with the task's changes.
	Proven bool `json:"proven"`
	// Warnings say why it is not.
	Warnings []string `json:"warnings,omitempty"`
}

// Task saves a task as a case. If it fails, it has saved nothing.
func Task(ctx context.Context, s session.Session, req Request) (_ *Saved, err error) {
	t, err := findTask(ctx, s, req)
	if err != nil {
		return nil, err
	}
	saved := &Saved{Name: cmp.Or(req.Name, nameFor(t.text), t.id), Cases: cmp.Or(req.Cases, DefaultCases)}
	saved.Folder = filepath.Join(filepath.Dir(saved.Cases), saved.Name)
	file, err := openCases(s.Abs(saved.Cases), saved.Name)
	if err != nil {
		return nil, err
	}
	env, err := s.Setup()
	if err != nil {
		return nil, err
	}
	opts, err := coder.TrackOptions(t.repository(s.Dir), "")
	if err != nil {
		return nil, err
	}
	archive := changes.OpenArchive(opts)
	defer archive.Close()

	without, err := t.pathsOf(req.Without)
	if err != nil {
		return nil, err
	}
	files, err := openFiles(ctx, t, archive, append(without, t.within(file.paths)...), saved)
	if err != nil {
		return nil, err
	}
	defer files.close()
	if len(redact.Markers(files.secrets.Text(t.check))) > 0 {
		return nil, errors.New("the check has a secret in it, which no case may hold: give another with --check COMMAND")
	}

	folder := s.Abs(saved.Folder)
	if err := errors.Join(os.MkdirAll(filepath.Dir(folder), 0o755), os.Mkdir(folder, 0o755)); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(folder) // err says more
		}
	}()
	if err := files.writeStart(ctx, folder); err != nil {
		return nil, err
	}
	entry := line{Name: saved.Name, Folder: saved.Name, Task: files.secrets.Text(t.text), Check: t.check, Restore: restoreFor(t, folder), Note: "saved from run " + t.id}
	trial := trial{task: t, files: files, sandbox: env.Settings.Sandbox}
	saved.Warnings = trial.try(ctx, folder, entry)
	saved.Proven = len(saved.Warnings) == 0
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return saved, file.add(entry)
}

// restoreFor returns what a run of the case may not pass by changing.
func restoreFor(t *task, folder string) []string {
	restore := []string{eval.AllTests}
	for _, name := range t.protected {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil && filepath.IsLocal(name) {
			restore = append(restore, name)
		}
	}
	return restore
}

// String is the summary for the user.
func (s *Saved) String() string {
	text := fmt.Sprintf("Saved the case %q in %s. Starting files: %d, in %s.\n", s.Name, s.Cases, s.Files, s.Folder)
	list := func(lead string, paths []changes.Path) {
		if len(paths) > 0 {
			text += lead + changes.Some(paths, 8) + "\n"
		}
	}
	list("Left out, as ignored or rebuildable: ", s.Ignored)
	list("Left out, as secret: ", s.Secret)
	list("Saved with a marker in place of a secret: ", s.Redacted)
	if s.Proven {
		text += "Its check fails on those files, and passes with the task's changes.\n"
	}
	return text
}
