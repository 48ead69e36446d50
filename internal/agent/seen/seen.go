// Package seen keeps what a model has been shown of files, so that a write can be
// refused if it would replace anything else.
//
// It learns from a journal's events alone. So it knows the same after a restart as
// before, and of a chat that has gone back it knows only the turns that stand.
//
// A model comes to know a file in two ways. What it reads, writes and edits gives the
// file as the model takes it to be (file.go). Prompts, commands and searches may also
// quote lines of it (quotes.go). [Files.Check] compares both with what is on disk.
package seen

import (
	"slices"
	"sync"
)

// The bounds on what is kept. The oldest is forgotten first, which can only cost a refusal.
const (
	maxFileBytes = 32 << 20
	maxTextBytes = 4 << 20
)

// Files is what one conversation has shown its model. The zero Files is ready for
// use, and it is safe for concurrent use.
type Files struct {
	mu sync.Mutex

	files []knownFile // oldest first
	texts []shownText // likewise

	call callArgs // of the last tool call that began
	// pending come from the calls of the last reply. The model gets their results only with its next request.
	pending []update
	// afterResult holds what has happened to files during the last call. Some of it came after
	// what the call's result tells of, as when a hook formats the file that the call wrote.
	afterResult []update
}

// A shownText is one that may quote files: a prompt, a command with its output, or a search.
type shownText struct {
	seq  int
	text string
}

func (shown shownText) size() int { return len(shown.text) }

// An update is what one event adds to a known file, to the shown texts, or to both.
type update struct {
	path   string
	revise func(knownFile) knownFile
	shown  shownText
	// byModel marks a change that the model made, so it knows of it before it has the result.
	byModel bool
}

// applyPending is called when a request gives the model the results of its calls.
func (f *Files) applyPending() {
	for _, u := range f.pending {
		if u.revise != nil {
			file := u.revise(f.file(u.path))
			others := slices.DeleteFunc(f.files, func(old knownFile) bool { return old.path == u.path })
			f.files = newest(append(others, file), maxFileBytes)
		}
		if u.shown.text != "" {
			f.texts = newest(append(f.texts, u.shown), maxTextBytes)
		}
	}
	f.pending = nil
}

// file returns what is known of a file, which may be nothing.
func (f *Files) file(path string) knownFile {
	for _, file := range slices.Backward(f.files) {
		if file.path == path {
			return file
		}
	}
	return knownFile{path: path}
}

// newest drops the oldest items of a list, until the rest take at most room bytes.
func newest[T interface{ size() int }](list []T, room int) []T {
	for i, item := range slices.Backward(list) {
		if room -= item.size(); room < 0 {
			return slices.Delete(list, 0, i+1)
		}
	}
	return list
}

// known returns what the model knew of a file when it wrote the call that is now
// being made, and the texts that it has been shown since it last had the whole file.
func (f *Files) known(path string) (knownFile, []shownText) {
	f.mu.Lock()
	defer f.mu.Unlock()
	file := f.file(path)
	for _, u := range f.pending {
		if u.byModel && u.path == path {
			file = u.revise(file)
		}
	}
	newer := slices.DeleteFunc(slices.Clone(f.texts), func(shown shownText) bool { return shown.seq < file.wholeAt })
	return file, newer
}
