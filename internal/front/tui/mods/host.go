// Package mods runs the chat's mods, each as a process that can fail alone.
package mods

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// A Source is the file or folder of a mod.
type Source struct {
	Path string
	// From says what named it: the mods folder, or the config.
	From string
}

// Name returns what the mod is called.
func (s Source) Name() string { return strings.TrimSuffix(filepath.Base(s.Path), ".go") }

// Find lists the mods of a project, as far as its config is trusted.
func Find(dir string, c *config.Config) (sources []Source, _ error) {
	dir = filepath.Join(dir, config.ModsDir)
	if !c.IsWithheld(config.ModsDir) {
		entries, _ := os.ReadDir(dir) // one that can't be read has none
		for _, entry := range entries {
			name := entry.Name()
			info, err := os.Stat(filepath.Join(dir, name))
			isGo := strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
			if err == nil && (isGo || info.IsDir()) && name[0] != '.' && name[0] != '_' {
				sources = append(sources, Source{filepath.Join(dir, name), config.ModsDir})
			}
		}
	}
	for _, path := range c.TUI.Mods {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("tui.mods: %w; correct the config, or pass --no-mods", err)
		}
		if !slices.ContainsFunc(sources, func(s Source) bool { return s.Path == path }) {
			sources = append(sources, Source{path, "tui.mods"})
		}
	}
	return sources, nil
}

// Options connect mods to a chat. Their functions are called from any goroutine.
type Options struct {
	// Commands and Tools are the names that no mod may take.
	Commands, Tools []string
	// Notify is given a mod's remark, and Warn the reason that one was stopped.
	Notify func(text string)
	Warn   func(error)
	// Changed is told what the mods add now. It must not call the host.
	Changed func(Offer)
}

// An Offer is all that the running mods add to the chat.
type Offer struct {
	Commands        []Command
	Tools           []tool.Tool
	Status, Widgets []string
}

// A Command is a mod's slash command.
type Command struct {
	pipe.Command
	Run func(ctx context.Context, args string) error
}

// A Host runs some mods.
type Host struct {
	opts    Options
	cancel  func()
	running sync.WaitGroup
	loaded  chan struct{}

	mu   sync.Mutex
	mods []*mod
}

// Start returns at once, and builds and starts the mods in the background.
func Start(ctx context.Context, sources []Source, opts Options) *Host {
	h := &Host{opts: opts, loaded: make(chan struct{})}
	ctx, h.cancel = context.WithCancel(ctx)
	var loading sync.WaitGroup
	for _, source := range sources {
		m := &mod{Source: source, host: h, outbox: make(chan func() error, maxBacklog)}
		m.life, m.stop = context.WithCancelCause(ctx)
		h.mods = append(h.mods, m)
	}
	for _, m := range h.mods {
		loading.Add(1)
		h.running.Go(func() {
			err := m.run(loading.Done)
			h.change(func() { m.live = false })
			if ctx.Err() == nil {
				opts.Warn(fmt.Errorf("the mod %s is off: %w", m.Name(), err))
			}
		})
	}
	h.running.Go(func() {
		loading.Wait()
		close(h.loaded)
	})
	return h
}

// Loaded is closed once every mod has started, or failed to.
func (h *Host) Loaded() <-chan struct{} { return h.loaded }

// Close ends the mods.
func (h *Host) Close() {
	h.cancel()
	h.running.Wait()
}

// Event passes an event to the mods that listen. It never waits for one.
func (h *Host) Event(e journal.Event) { h.broadcast(pipe.OpEvent, &e) }

// Conversation tells the mods that the chat has switched to another.
func (h *Host) Conversation() { h.broadcast(pipe.OpConversation, struct{}{}) }

// broadcast posts to each live mod, though events go only to those that listen.
func (h *Host) broadcast(op string, body any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.mods {
		if m.live && (op != pipe.OpEvent || m.manifest.Listens) {
			m.post(op, body)
		}
	}
}

// change runs f under the lock, and then publishes the offer.
func (h *Host) change(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f()
	h.opts.Changed(h.offer())
}

func (h *Host) offer() (o Offer) {
	for _, m := range h.mods {
		if !m.live {
			continue
		}
		o.Commands = append(o.Commands, m.commands...)
		o.Tools = append(o.Tools, m.tools...)
		o.Widgets = append(o.Widgets, m.widget...)
		if m.status != "" {
			o.Status = append(o.Status, m.status)
		}
	}
	return o
}

// admit makes a mod live, unless it wants a name that it can't have. The caller holds the lock.
func (h *Host) admit(m *mod) error {
	offer := h.offer()
	commands := slices.Clone(h.opts.Commands)
	wellFormed := regexp.MustCompile(`^[a-z][a-z0-9-]{0,31}$`)
	for _, c := range slices.Concat(offer.Commands, m.commands) {
		if !wellFormed.MatchString(c.Name) || slices.Contains(commands, c.Name) {
			return fmt.Errorf("it can't have a command named %q: the name must be free, and of lower-case letters, digits and hyphens", c.Name)
		}
		commands = append(commands, c.Name)
	}
	tools := slices.Clone(h.opts.Tools)
	policy := tool.Policy{}
	for _, t := range slices.Concat(offer.Tools, m.tools) {
		name := strings.ToLower(t.Name)
		if slices.Contains(tools, name) || strings.HasPrefix(name, "mcp__") {
			return fmt.Errorf("it can't have a tool named %q: the name is taken", t.Name)
		}
		tools = append(tools, name)
		policy[t.Name] = tool.Unrestricted{}
	}
	// A tool that is malformed would otherwise fail every turn.
	if _, err := tool.NewSet(policy, m.tools...); err != nil {
		return err
	}
	m.live = true
	m.post(pipe.OpConversation, struct{}{})
	return nil
}
