// Package seen keeps what a model has been shown of files, so that a write can be
// refused if it would replace anything else.
//
// It learns from a journal's events alone. So it knows the same after a restart as
// before, and of a chat that has gone back it knows only the turns that stand.
package seen

import (
	"container/list"
	"slices"
	"sync"
)

// The bounds on what is kept. The oldest is forgotten first, which can only cost a refusal.
const (
	maxViewBytes    = 32 << 20
	maxGlimpseBytes = 4 << 20
)

// Files is what one conversation has shown its model. The zero Files is ready for
// use, and it is safe for concurrent use.
type Files struct {
	mu sync.Mutex

	views     map[string]*list.Element // by path
	byAge     list.List                // of view, oldest first
	viewBytes int

	glimpses     []glimpse // oldest first
	glimpseBytes int

	call    call     // the last that began
	updates []update // of the last reply's calls, whose results the model has yet to get
}

// A glimpse is a text that may quote files: a prompt, a command with its output, or a search.
type glimpse struct {
	seq  int
	text string
}

// An update is what a call adds to the view of one file, to the glimpses, or to both.
type update struct {
	path    string
	revise  func(view) view
	glimpse glimpse
	// own is set if the model knows of it without the call's result.
	own bool
}

// deliver takes in the updates, now that the model has its results.
func (f *Files) deliver() {
	for _, u := range f.updates {
		if u.revise != nil {
			f.keep(u.revise(f.view(u.path)))
		}
		f.addGlimpse(u.glimpse)
	}
	f.updates = nil
}

// view returns that of a file, which is empty if nothing is known.
func (f *Files) view(path string) view {
	if kept := f.views[path]; kept != nil {
		return kept.Value.(view)
	}
	return view{path: path}
}

func (f *Files) keep(v view) {
	if f.views == nil {
		f.views = map[string]*list.Element{}
	}
	if old := f.views[v.path]; old != nil {
		f.forget(old)
	}
	f.views[v.path] = f.byAge.PushBack(v)
	f.viewBytes += v.size()
	for f.viewBytes > maxViewBytes {
		f.forget(f.byAge.Front())
	}
}

func (f *Files) forget(kept *list.Element) {
	v := f.byAge.Remove(kept).(view)
	delete(f.views, v.path)
	f.viewBytes -= v.size()
}

func (f *Files) addGlimpse(g glimpse) {
	if g.text == "" {
		return
	}
	f.glimpses = append(f.glimpses, g)
	f.glimpseBytes += len(g.text)
	for f.glimpseBytes > maxGlimpseBytes {
		f.glimpseBytes -= len(f.glimpses[0].text)
		f.glimpses[0] = glimpse{}
		f.glimpses = f.glimpses[1:]
	}
}

// known returns what the model knew of a file when it wrote the call that is now
// being made, and the glimpses that it has had since it last had the whole file.
func (f *Files) known(path string) (view, []glimpse) {
	f.mu.Lock()
	defer f.mu.Unlock()
	v := f.view(path)
	for _, u := range f.updates {
		if u.own && u.path == path {
			v = u.revise(v)
		}
	}
	newer := slices.DeleteFunc(slices.Clone(f.glimpses), func(g glimpse) bool { return g.seq < v.wholeAt })
	return v, newer
}
