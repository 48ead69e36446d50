package coder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/agent/seen"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

// fileTools returns the rules of the file tools, and the two that change files for a model that has seen those given.
func (c *Coder) fileTools(files *seen.Files) (policy tool.Policy, edit, write tool.Tool) {
	b := c.fileBounds()
	reads := tool.All(c.pathRule(b.readOutside, b.own), tool.RuleFunc(c.readRule))
	policy = tool.Policy{"read": reads, "ls": reads, "find": reads, "grep": reads}
	writable := c.pathRule(b.writeOutside, slices.Concat(b.own, c.journals))
	edit, policy["edit"] = c.rehearsed(tool.Edit(), writable)
	write, policy["write"] = c.rehearsed(c.checkedWrite(files), writable)
	write.Preview = tool.Write().Preview // whoever is asked sees all that the call would replace
	return policy, edit, withRefusals(write)
}

// pathRule allows the workspace less the denied folders, and leaves the rest to outside.
func (c *Coder) pathRule(outside func(path string) tool.Decision, denied []string) tool.PathRule {
	return tool.PathRule{
		Root:     c.workspace,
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

func (c *Coder) writeRule(r tool.Request) tool.Decision {
	return c.decide(c.Permissions().Write, "changing files", fmt.Sprintf("Change %s?", r.Path))
}

// fileBounds says how far the file tools reach outside the workspace.
type fileBounds struct {
	coder   *Coder
	own     []string               // Astralis's own folders
	visible func(path string) bool // to a command in the sandbox
}

func (c *Coder) fileBounds() fileBounds {
	return fileBounds{coder: c, own: dirs.Own(), visible: sandbox.Visible(c.boxConfig)}
}

const holdsOwnFiles = "Astralis keeps its settings, keys and records there, and no tool may reach them"

func (b fileBounds) readOutside(path string) tool.Decision {
	if b.readsUnasked(path) {
		return tool.Allow()
	}
	if mayLieIn(path, b.own...) {
		return tool.Refuse(holdsOwnFiles)
	}
	// Nobody need be asked about a file that is not there.
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return tool.Refuse("there is no such file; a command in the sandbox has its own /tmp, which ends with it, and its own $HOME")
	}
	return tool.Ask(fmt.Sprintf("Let the agent read %q? It is outside the workspace, where commands can't read.", path))
}

func (b fileBounds) readsUnasked(path string) bool {
	if mayLieIn(path, b.own...) {
		return b.visible(path) // a command's home is among them
	}
	return b.coder.Permissions().Unbound || dirs.Within(path, b.coder.opts.AddDirs...) || b.visible(path)
}

func (b fileBounds) writeOutside(path string) tool.Decision {
	switch {
	case mayLieIn(path, b.own...), mayLieIn(path, b.coder.realRunsDir()):
		return tool.Refuse(holdsOwnFiles)
	case dirs.Within(path, b.coder.opts.AddDirs...):
		return tool.Allow()
	}
	folder, ok := folderToAdd(path)
	if !ok {
		return tool.Refuse("files there can't be changed; tell the user what is left to do")
	}
	return tool.Refuse("files there can't be changed; tell the user, who can start Astralis with --add-dir " + folder)
}

// fileRemedy returns the flags under which the file tool in question would have
// run unasked, or nil if there are none to advise.
func (c *Coder) fileRemedy(q journal.Question) (flags []string) {
	var path string
	anywhere := c.pathRule(func(string) tool.Decision { return tool.Allow() }, nil)
	notePath := tool.RuleFunc(func(r tool.Request) tool.Decision {
		path = r.Path
		return tool.Allow()
	})
	policy := tool.Policy{q.Tool: tool.All(anywhere, notePath)}
	if policy.Check(q.Tool, q.Args) != nil {
		return nil // it may hold secrets
	}
	if q.Tool == "edit" || q.Tool == "write" {
		if c.Permissions().Write == mode.AskFirst {
			flags = append(flags, "--write-policy", string(mode.Allow))
		}
		return flags
	}
	if c.Permissions().Read == mode.AskFirst {
		flags = append(flags, "--read-policy", string(mode.Allow))
	}
	if filepath.IsAbs(path) && !c.fileBounds().readsUnasked(path) {
		folder, ok := folderToAdd(path)
		if !ok {
			return nil
		}
		flags = append(flags, "--add-dir", folder)
	}
	return flags
}

// folderToAdd returns the nearest folder that exists and is, or would hold, a path.
// It is not ok to advise adding one that could not be a workspace, such as /etc.
func folderToAdd(path string) (folder string, ok bool) {
	for path != filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			break
		}
		path = filepath.Dir(path)
	}
	return path, sandbox.CheckAdded(path) == nil
}

// mayLieIn is [dirs.Within] on a file system that may ignore case.
func mayLieIn(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		return dirs.Within(strings.ToLower(path), strings.ToLower(folder))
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
