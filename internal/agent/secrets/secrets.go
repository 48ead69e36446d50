// Package secrets gathers the values to redact, from the environment and from a
// workspace's .env files, private keys and stores of credentials, and keeps up
// with those files as they change.
//
// The tree (tree.go) finds those files, formats.go takes them apart, and
// judge.go decides which values are secret. Two searches of all other files are made only
// on demand: for a value that the project uses as a name (words.go), and for private keys (keyparts.go).
package secrets

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/internal/sys/watch"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/tool"
)

// A Finder holds the secrets found so far, and forgets none. It is safe for concurrent use.
type Finder struct {
	workspace string
	tree      *tree
	words     *wordSearch
	keys      *keySearch

	cancel   func()
	searched chan struct{}

	mu           sync.Mutex
	secrets      []redact.Secret
	labels       map[string][]string // those that each value is known with
	unmistakable []string
	set          *redact.Set // nil when secrets has grown
	replies      []string    // the model's, as the journal has them
}

// Find reads environ and the workspace's own .env, and goes on to search for the
// other .env files in the background: there, and then in the other folders. In a large
// tree, watcher spares a look at every folder later on. It may be nil.
func Find(workspace string, environ []string, watcher *watch.Watcher, others ...string) *Finder {
	ctx, cancel := context.WithCancel(context.Background())
	f := &Finder{workspace: workspace, cancel: cancel, searched: make(chan struct{}), labels: map[string][]string{}}
	f.tree = &tree{
		ctx:     ctx,
		roots:   append([]string{workspace}, others...),
		found:   f.add,
		watcher: watcher,
		folders: map[string]folder{},
		files:   map[string]file{},
	}
	f.words = &wordSearch{tree: f.tree, answers: map[string]bool{}}
	f.keys = &keySearch{tree: f.tree, known: map[string]bool{}, lines: map[string][]string{}}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		f.add(secretsOf(name, value))
	}
	f.Read(".env")
	go func() {
		defer close(f.searched)
		f.tree.search()
	}()
	return f
}

// Close stops the search.
func (f *Finder) Close() {
	f.cancel()
	<-f.searched
}

// Wait returns once the search is over. Call it before redacting a tool's result.
func (f *Finder) Wait(ctx context.Context) error {
	select {
	case <-f.searched:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// BeforeTurn catches up with what the user has done. It does not wait for the search.
func (f *Finder) BeforeTurn() {
	f.words.expire()
	f.keys.expire()
	select {
	case <-f.searched:
		f.Refresh()
	default:
		f.Read(".env")
	}
}

// BeforeCall catches up before a tool call. File is the path that it works at, or "" if
// it may show anything.
func (f *Finder) BeforeCall(file string) {
	f.tree.refreshIfDue()
	if file != "" {
		f.Read(file)
	}
	if !isRegular(file) {
		f.keys.expire()
	}
	f.words.expire()
}

// NoteReply takes in a model's reply as the journal has it. Any value that is whole
// there was the model's own before it was a secret.
func (f *Finder) NoteReply(reply string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.replies = append(f.replies, reply)
	f.unmistakable = slices.DeleteFunc(f.unmistakable, func(value string) bool { return strings.Contains(reply, value) })
}

// Refresh adds the secrets of the files that are new or have changed.
func (f *Finder) Refresh() { f.tree.refresh() }

// Read learns the secrets in a file that a tool reads or has changed, which the search may not
// have met. A relative name starts at the workspace.
func (f *Finder) Read(name string) {
	isSecret := tool.IsSecret(name)
	if !filepath.IsAbs(name) {
		name = filepath.Join(f.workspace, name)
	}
	if isSecret {
		f.tree.follow(name, inFile)
	}
	f.keys.learn(string(readFile(name)))
}

// Set returns the secrets found so far. It hides keys of well-known shapes too.
func (f *Finder) Set() redact.Set {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.set == nil {
		f.set = new(redact.WithKeys(f.secrets, f.keys.holds))
	}
	return *f.set
}

// Current is [Finder.Set] for the output of a command that may be changing files.
func (f *Finder) Current() redact.Set {
	f.tree.refreshIfDue()
	return f.Set()
}

// Values returns the values of all the secrets found so far.
func (f *Finder) Values() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.labels))
}

// Unmistakable returns the values that a model has no innocent way to write. That
// leaves out what could be a word, and what the model itself came up with.
func (f *Finder) Unmistakable() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.unmistakable)
}

// Add adds values that are known to be secret, such as a provider's key.
func (f *Finder) Add(values ...string) { f.add(named("", values...)) }

// AddVariables adds the values of those variables that look like secrets.
func (f *Finder) AddVariables(variables map[string]string) {
	for name, value := range variables {
		f.add(secretsOf(name, value))
	}
}

// AddHeaders adds the credentials among HTTP headers.
func (f *Finder) AddHeaders(headers map[string]string) {
	for name, value := range headers {
		if strings.EqualFold(name, "Authorization") {
			f.add(named(name, value[strings.LastIndexByte(value, ' ')+1:]))
		}
		f.add(secretsOf(name, value))
	}
}

// add takes in the secrets that are new, or have a new label. One that may be an ordinary word
// is given a test for that.
func (f *Finder) add(secrets []redact.Secret) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, secret := range secrets {
		value := secret.Value
		labels, known := f.labels[value]
		if slices.Contains(labels, secret.Label) {
			continue
		}
		switch {
		case isCommonplace(value):
			secret.IsWord = func() bool { return true }
		case couldBeName(value):
			secret.IsWord = func() bool { return f.words.has(value) }
		}
		inReply := func(reply string) bool { return strings.Contains(reply, value) }
		if !known && len(value) >= redact.MinLength && secret.IsWord == nil && !slices.ContainsFunc(f.replies, inReply) {
			f.unmistakable = append(f.unmistakable, value)
		}
		f.labels[value] = append(labels, secret.Label)
		f.secrets = append(f.secrets, secret)
		f.set = nil
	}
}
