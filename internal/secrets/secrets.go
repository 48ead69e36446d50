// Package secrets gathers the values to redact, from the environment and from a
// workspace's .env files, private keys and stores of credentials.
package secrets

import (
	"context"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/astralis-go/astralis/internal/redact"
	"github.com/astralis-go/astralis/internal/textfile"
	"github.com/astralis-go/astralis/internal/walk"
	"github.com/astralis-go/astralis/tool"
)

const (
	// searchDelay keeps the search out of the way of a run's first request.
	searchDelay = 100 * time.Millisecond
	maxEntries  = 1_000_000
	maxFileSize = 1 << 20
)

// A Finder holds the secrets found so far. It is safe for concurrent use.
type Finder struct {
	workspace string
	search    *time.Timer
	cancel    func()
	searched  chan struct{}

	mu     sync.Mutex
	values map[string]bool
	set    *redact.Set // nil when values has grown
	sorted []string    // likewise
}

// Find reads environ and the workspace's own .env, and goes on to search for the
// other .env files in the background.
func Find(workspace string, environ []string) *Finder {
	ctx, cancel := context.WithCancel(context.Background())
	f := &Finder{workspace: workspace, cancel: cancel, searched: make(chan struct{}), values: map[string]bool{}}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		f.Add(secretsOf(name, value)...)
	}
	f.Read(".env")
	f.search = time.AfterFunc(searchDelay, func() {
		defer close(f.searched)
		f.walk(ctx)
	})
	return f
}

// AddVariables adds the values of those variables that look like secrets.
func (f *Finder) AddVariables(variables map[string]string) {
	for name, value := range variables {
		f.Add(secretsOf(name, value)...)
	}
}

// AddHeaders adds the credentials among HTTP headers.
func (f *Finder) AddHeaders(headers map[string]string) {
	for name, value := range headers {
		if strings.EqualFold(name, "Authorization") {
			f.Add(value[strings.LastIndexByte(value, ' ')+1:])
		}
		f.Add(secretsOf(strings.ReplaceAll(name, "-", "_"), value)...)
	}
}

// Close stops the search.
func (f *Finder) Close() {
	f.cancel()
	_ = f.Wait(context.Background())
}

// Wait returns once the search is over. Call it before redacting a tool's result.
func (f *Finder) Wait(ctx context.Context) error {
	if f.search.Stop() {
		f.search.Reset(0)
	}
	select {
	case <-f.searched:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Set returns the secrets found so far.
func (f *Finder) Set() redact.Set {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.set == nil {
		f.set = new(redact.New(slices.Collect(maps.Keys(f.values))...))
	}
	return *f.set
}

// Values returns the secrets found so far, sorted.
func (f *Finder) Values() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.sorted == nil {
		f.sorted = slices.Sorted(maps.Keys(f.values))
	}
	return slices.Clone(f.sorted)
}

// Add adds values that are known to be secret, such as a provider's key.
func (f *Finder) Add(values ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, value := range values {
		if len(value) >= redact.MinLength && !f.values[value] {
			f.values[value], f.set, f.sorted = true, nil, nil
		}
	}
}

// Read adds the secrets of a file, if its name says that it has some. Call it for
// the files that a tool reads or has changed, which the search may not have met.
func (f *Finder) Read(name string) {
	if !tool.IsSecret(name) {
		return
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(f.workspace, name)
	}
	text := readText(name)
	f.Add(privateKeyLines(text)...)
	f.addURLs(text)
	for name, value := range assignments(text) {
		f.Add(secretsOf(name, value)...)
	}
}

func (f *Finder) addURLs(text string) {
	for word := range strings.FieldsSeq(text) {
		if strings.Contains(word, "://") {
			f.Add(embedded(strings.Trim(word, `"'`))...)
		}
	}
}

// readGit adds the credentials of the remotes, which `git remote -v` prints.
func (f *Finder) readGit() {
	for dir := f.workspace; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		git := walk.GitDir(dir)
		if git == "" {
			continue
		}
		text := readText(filepath.Join(git, "config"))
		f.addURLs(text)
		for line := range strings.Lines(text) {
			if strings.Contains(strings.ToLower(line), "authorization:") { // as CI checkouts leave it
				words := strings.Fields(line)
				f.Add(strings.Trim(words[len(words)-1], `"`))
			}
		}
		return
	}
}

// privateKeyLines returns the body of each private key in PEM's form, a line at a time.
func privateKeyLines(text string) (lines []string) {
	inside := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.Contains(line, "-----") {
			inside = strings.Contains(line, "-----BEGIN") && strings.Contains(line, "PRIVATE KEY") && !strings.Contains(line, "-----END")
		} else if inside && !strings.ContainsAny(line, " :") {
			lines = append(lines, line)
		}
	}
	return lines
}

func readText(name string) string {
	// Some secret managers put a pipe there, and reading that would prompt the user.
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "" // nor can a tool read it
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFileSize))
	text, _ := textfile.Clean(data)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
}

func (f *Finder) walk(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	f.readGit()
	var entries atomic.Int64
	var ignoredFolders sync.Map
	// What can't be listed can't be searched by a tool either.
	_ = walk.Walk(ctx, f.workspace, walk.Options{VisitIgnored: true}, func(e walk.Entry) error {
		switch {
		case entries.Add(1) > maxEntries:
			return fs.SkipAll
		case !e.Type.IsDir():
			f.Read(e.Path)
		case e.Ignored:
			// An ignored "secrets" has its files at the top; node_modules has its bulk below.
			if _, nested := ignoredFolders.Load(path.Dir(e.Path)); nested {
				return fs.SkipDir
			}
			ignoredFolders.Store(e.Path, true)
		}
		return nil
	})
}
