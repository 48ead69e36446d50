// Package runs finds the journals of past runs.
package runs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/journal"
)

// ChatWorkflow is the name that a chat's journal has for its workflow.
const ChatWorkflow = "astralis-tui"

// A Shelf is where the runs of one folder are kept.
type Shelf struct {
	// Dir is the absolute path of that folder.
	Dir string
	// RunsDir, if set, holds them all, in place of the usual folders.
	RunsDir string
}

// Workflows returns the folder for the journals of workflows.
func (s Shelf) Workflows() string {
	if cwd, _ := os.Getwd(); cwd == s.Dir {
		return cmp.Or(s.RunsDir, astralis.DefaultRunsDir)
	}
	return cmp.Or(s.RunsDir, filepath.Join(s.Dir, astralis.DefaultRunsDir))
}

// Tasks returns the folder for those of tasks and chats, which is outside the repository.
func (s Shelf) Tasks() (string, error) {
	if s.RunsDir != "" {
		return s.RunsDir, nil
	}
	dir, err := filepath.EvalSymlinks(s.Dir)
	if err != nil {
		return "", err
	}
	return dirs.State("runs", dirs.Key(dir))
}

// folders returns where to look: for this folder's runs, or for everyone's.
func (s Shelf) folders(everywhere bool) []string {
	folders := []string{s.Workflows()}
	if tasks, err := s.Tasks(); err == nil && s.RunsDir == "" {
		folders = append(folders, tasks)
		if everywhere {
			folders = append(folders[:1], subfolders(filepath.Dir(tasks))...)
		}
	}
	return folders
}

func subfolders(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // there may be no runs yet
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Paths returns those of the folder's journals, by falling id. With everywhere,
// it adds the tasks and chats of other folders. Some may not exist.
func (s Shelf) Paths(everywhere bool) []string { return journalsIn(s.folders(everywhere)) }

func journalsIn(folders []string) (paths []string) {
	for _, folder := range folders {
		for _, dir := range subfolders(folder) {
			paths = append(paths, filepath.Join(dir, journal.FileName))
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return strings.Compare(idOf(b), idOf(a)) })
	return paths
}

// Evals is the folder, in one for runs, that holds a folder of runs for each evaluation.
const Evals = "evals"

// Evaluated returns the paths of the journals of evaluations, which are too many to list with the others.
func (s Shelf) Evaluated() (paths []string) {
	for _, folder := range s.folders(true) {
		for _, evaluation := range subfolders(filepath.Join(folder, Evals)) {
			for _, dir := range subfolders(evaluation) {
				paths = append(paths, filepath.Join(dir, journal.FileName))
			}
		}
	}
	return paths
}

func idOf(path string) string {
	dir := strings.TrimSuffix(path, string(filepath.Separator)+journal.FileName)
	return dir[strings.LastIndexByte(dir, filepath.Separator)+1:]
}

// List returns the runs, newest first. The error names the journals that it could not read.
func (s Shelf) List(everywhere bool) ([]journal.Summary, error) {
	var problems []error
	for _, folder := range s.folders(false) {
		if _, err := os.Stat(folder + "/."); errors.Is(err, fs.ErrPermission) {
			problems = append(problems, err)
		}
	}
	list, err := peekAll(s.Paths(everywhere))
	slices.SortStableFunc(list, func(a, b journal.Summary) int { return dateOf(b).Compare(dateOf(a)) })
	return list, errors.Join(append(problems, err)...)
}

func peekAll(paths []string) (list []journal.Summary, _ error) {
	var problems []error
	for _, path := range paths {
		if summary, err := journal.Peek(path); err == nil {
			list = append(list, summary)
		} else if !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, err)
		}
	}
	return list, errors.Join(problems...)
}

// dateOf has a chat be as new as its last turn, since one goes on from launch to launch.
func dateOf(run journal.Summary) time.Time {
	if run.Workflow == ChatWorkflow {
		return run.Updated
	}
	return run.Began
}

// Find returns the path of the journal that ref names: a path, an id, the start
// of just one id, or "last".
func (s Shelf) Find(ref string) (string, error) {
	if ref == "last" {
		return s.last()
	}
	for _, path := range []string{filepath.Join(ref, journal.FileName), ref} {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path, nil
		}
	}
	if ref == "" || strings.ContainsAny(ref, "/") || filepath.Ext(ref) == ".jsonl" {
		return "", fmt.Errorf("there is no journal at %q", ref)
	}
	for _, everywhere := range []bool{false, true} {
		matches := slices.DeleteFunc(s.Paths(everywhere), func(path string) bool { return !strings.HasPrefix(idOf(path), ref) })
		if i := slices.IndexFunc(matches, func(path string) bool { return idOf(path) == ref }); i >= 0 {
			return matches[i], nil
		}
		switch len(matches) {
		case 0:
		case 1:
			return matches[0], nil
		default:
			return "", fmt.Errorf("%d runs start with %q, such as %s and %s: give more of the id", len(matches), ref, idOf(matches[0]), idOf(matches[1]))
		}
	}
	return "", fmt.Errorf("no run has the id %q: `astralis runs` lists them", ref)
}

func (s Shelf) last() (string, error) {
	list, err := s.Here()
	if len(list) == 0 {
		return "", err
	}
	return list[0].Path, err
}

// Here returns the runs that were started in the shelf's folder, newest first. It fails
// if there is none, or if a newer one than those can't be read.
func (s Shelf) Here() ([]journal.Summary, error) {
	list, problems := s.List(false)
	// Several folders may share a RunsDir.
	list = slices.DeleteFunc(list, func(run journal.Summary) bool { return s.RunsDir != "" && !SameFolder(run.Cwd, s.Dir) })
	switch {
	case len(list) == 0 && problems != nil:
		return nil, problems
	case len(list) == 0:
		return nil, fmt.Errorf("no run has been started in %s; `astralis runs --all` lists the tasks of other folders, and of one that has moved", s.Dir)
	case problems != nil && s.RunsDir == "":
		return list, s.unreadableAfter(list[0])
	}
	return list, nil
}

// unreadableAfter keeps a run from passing as the last when a newer one can't be read.
func (s Shelf) unreadableAfter(run journal.Summary) error {
	for _, path := range s.Paths(false) {
		info, err := os.Stat(filepath.Dir(path))
		if err != nil || !info.ModTime().After(dateOf(run)) {
			continue
		}
		if file, err := os.Stat(path); err == nil && file.Size() == 0 { // it never began
			continue
		}
		if _, err := journal.Peek(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("a newer run than %s can't be read, so name the one that you mean: %w", run.ID, err)
		}
	}
	return nil
}

// SameFolder reports whether two paths lead to one folder, or one file.
func SameFolder(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}
