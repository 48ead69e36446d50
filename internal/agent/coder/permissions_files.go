package coder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

// pathRule allows the workspace less the denied folders, and leaves the rest to outside.
func (c *Coder) pathRule(outside func(path string) tool.Decision, denied []string) tool.PathRule {
	return tool.PathRule{
		Root:     c.workspace,
		Origin:   c.opts.Origin,
		Allow:    []string{"**"},
		Deny:     c.globsFor(denied...),
		AskFirst: tool.IsSecret,
		Outside:  outside,
		Lenient:  true,
	}
}

func (c *Coder) readRule(r tool.Request) tool.Decision {
	return c.decide(c.Permissions().Read, "reading files", fmt.Sprintf("Let %s look at %s?", r.Tool, r.Path))
}

// fileBounds says which paths the file tools can reach.
type fileBounds struct {
	coder   *Coder
	own     []string               // Astralis's own folders
	visible func(path string) bool // to a command in the sandbox
}

func fileBoundsOf(c *Coder) fileBounds {
	return fileBounds{coder: c, own: dirs.Own(), visible: sandbox.Visible(c.boxConfig)}
}

func (b fileBounds) readable() tool.PathRule {
	rule := b.coder.pathRule(b.readOutside, b.own)
	rule.Scratch = b.scratchToRead
	return rule
}

// writable also denies the folder of journals, unless that is the workspace itself.
func (b fileBounds) writable() tool.PathRule {
	denied := b.own
	if b.coder.runsDir != b.coder.workspace {
		denied = append(slices.Clip(denied), b.coder.runsDir)
	}
	rule := b.coder.pathRule(b.writeOutside, denied)
	rule.Scratch = b.scratch
	return rule
}

// scratch returns the world's scratch folder that a path lies in. With no sandbox,
// commands have the host's /tmp, and so the file tools have too.
func (b fileBounds) scratch(path string) (sandbox.Scratch, bool) {
	folder, ok := b.coder.world.Scratch(path)
	return folder, ok && (folder.Name == folder.Path || !b.coder.hasNoSandbox())
}

// scratchToRead is scratch, but leaves a file that only the host's /tmp has, such as
// a screenshot that the user names, to be judged as any other outside the workspace.
func (b fileBounds) scratchToRead(path string) (sandbox.Scratch, bool) {
	folder, ok := b.scratch(path)
	if !ok {
		return folder, false
	}
	return folder, !dirs.Exists(path) || dirs.Exists(folder.Path+strings.TrimPrefix(path, folder.Name))
}

const holdsOwnFiles = "Astralis keeps its settings, keys and records there, and no tool may reach them"

// readOutside judges a read of a real path outside the workspace.
func (b fileBounds) readOutside(path string) tool.Decision {
	if b.readsUnasked(path) {
		return tool.Allow()
	}
	if mayLieIn(path, b.own...) {
		return tool.Refuse(holdsOwnFiles)
	}
	// Nobody need be asked about a file that is not there.
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return tool.Refuse("there is no such file; a command in the sandbox has its own $HOME")
	}
	return tool.Ask(fmt.Sprintf("Let the agent read %q? It is outside the workspace, where commands can't read.", path))
}

// readsUnasked reports whether a command could read the path, or the user has opened it.
func (b fileBounds) readsUnasked(path string) bool {
	if mayLieIn(path, b.own...) {
		return b.visible(path) // a command's home is among them
	}
	return b.coder.Permissions().Unbound || realpath.Within(path, b.coder.opts.AddDirs...) || b.visible(path)
}

// writeOutside judges a change to a real path outside the workspace.
func (b fileBounds) writeOutside(path string) tool.Decision {
	switch {
	case mayLieIn(path, b.own...), mayLieIn(path, b.coder.runsDir):
		return tool.Refuse(holdsOwnFiles)
	case realpath.Within(path, b.coder.opts.AddDirs...):
		return tool.Allow()
	}
	folder, ok := folderToAdd(path)
	if !ok {
		return tool.Refuse("files there can't be changed; tell the user what is left to do")
	}
	return tool.Refuse("files there can't be changed; tell the user, who can start Astralis with --add-dir " + folder)
}

// folderToAdd returns the nearest folder that exists and is, or would hold, a path.
// Ok is false if that folder can't be added, as /etc can't.
func folderToAdd(path string) (folder string, ok bool) {
	for path != filepath.Dir(path) && !dirs.IsFolder(path) {
		path = filepath.Dir(path)
	}
	return path, dirs.CheckAdded(path) == nil
}

// mayLieIn is [realpath.Within] on a file system that may ignore case.
func mayLieIn(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		return realpath.Within(strings.ToLower(path), strings.ToLower(folder))
	})
}

// globsFor returns a glob for each of the real paths that lies in the workspace,
// as our own folders do when that is the home folder.
func (c *Coder) globsFor(paths ...string) (globs []string) {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	for _, path := range paths {
		if path == c.workspace {
			globs = append(globs, "**")
		} else if rel, err := filepath.Rel(c.workspace, path); err == nil && filepath.IsLocal(rel) {
			globs = append(globs, literal.Replace(rel))
		}
	}
	return globs
}

// withDryRun returns a tool that changes files, and its rule, such that nobody is
// asked about a call that can only fail. The rule lets such a call through with no
// yes, so the tool only previews it, which fails in the same words.
func (c *Coder) withDryRun(t tool.Tool, paths tool.PathRule) (tool.Tool, tool.Rule) {
	// The calls of one agent come one at a time, each judged just before it runs.
	var previewOnly atomic.Bool
	rule := func(r tool.Request) tool.Decision {
		previewOnly.Store(c.canSpareQuestion(t, paths, r))
		if previewOnly.Load() {
			return tool.Allow()
		}
		return c.decide(c.Permissions().Write, "changing files", fmt.Sprintf("Change %s?", r.Path))
	}
	wrapped := t
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		if !previewOnly.Load() {
			return t.Run(ctx, call)
		}
		if _, err := t.Preview(ctx, call); err != nil {
			return tool.Result{}, err
		}
		return tool.Result{}, errors.New("the file changed just now, so nothing was written; try again")
	}
	return wrapped, tool.All(paths, tool.RuleFunc(rule))
}

// canSpareQuestion reports whether a call would be asked about, and then fail. Its
// error may quote the file, so this is false unless the file can be read unasked.
func (c *Coder) canSpareQuestion(t tool.Tool, paths tool.PathRule, r tool.Request) bool {
	p := c.Permissions()
	if p.Write != mode.AskFirst || p.Read != mode.Allow {
		return false
	}
	alone, err := tool.NewSet(tool.Policy{t.Name: paths}, t)
	if err != nil {
		return false
	}
	call, err := alone.Admit(t.Name, r.Args)
	if err != nil || call.Question != "" {
		return false
	}
	_, err = call.Tool.Preview(redact.NewContext(context.Background(), c.secrets.Set), tool.Call{Args: call.Args})
	return err != nil
}
