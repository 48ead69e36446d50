package coder

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/astralis-go/astralis/internal/agent/instructions"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/tool"
)

// guidance is what the project and the user have written for the agent.
type guidance struct {
	// finder is nil under the option NoInstructions.
	finder *instructions.Finder
	// skillFolders are outside the project, and tools may read them.
	skillFolders []string
	latest       atomic.Pointer[instructions.Found]
	// warned has as its keys the faulty entries that the user has been told of.
	warned sync.Map
}

// openGuidance finds the user's own skills, which the sandbox must know of from its start.
func (c *Coder) openGuidance() {
	if !c.opts.NoInstructions {
		c.guide.finder = instructions.NewFinder(c.project(), c.opts.Settings.PersonalFiles)
		c.guide.skillFolders = c.guide.finder.SkillFolders()
	}
}

// Instructions returns the instructions, skills and commands as they were last read.
func (c *Coder) Instructions() *instructions.Found {
	if found := c.guide.latest.Load(); found != nil {
		return found
	}
	return c.ReadInstructions()
}

// ReadInstructions reads them afresh, and warns of each file that is newly left out for a fault.
func (c *Coder) ReadInstructions() *instructions.Found {
	found := new(instructions.Found)
	if c.guide.finder != nil {
		found = c.guide.finder.Find()
	}
	c.guide.latest.Store(found)
	c.warnOfFaults(found)
	return found
}

// instructionsToSend returns those for a task or a turn that begins now.
func (c *Coder) instructionsToSend() *instructions.Found {
	if c.opts.OneTask {
		return c.Instructions() // if they have been read, that was just now
	}
	return c.ReadInstructions()
}

func (c *Coder) warnOfFaults(found *instructions.Found) {
	for _, entry := range found.Entries {
		if entry.Status != instructions.Faulty {
			continue
		}
		if _, told := c.guide.warned.LoadOrStore(entry, true); !told {
			c.warn(errors.New(entry.String()))
		}
	}
}

// withInstructions returns a tool whose result for a file or folder comes with the
// instructions that apply there alone.
func (c *Coder) withInstructions(t tool.Tool, shown *shown) tool.Tool {
	wrapped := t
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		result, err := t.Run(ctx, call)
		path, _ := call.Path()
		if path == "" || err != nil {
			return result, err
		}
		notice := c.newInstructions(path, shown)
		if t.ReadOnly && notice != "" && call.MaxBytes > 0 && len(result.Text)+len(notice) >= call.MaxBytes {
			// The instructions share the room, so a shorter page is needed.
			call.MaxBytes = max(call.MaxBytes-len(notice)-len("\n\n"), 1)
			result, err = t.Run(ctx, call)
		}
		result.Notice = notice
		return result, err
	}
	return wrapped
}

// newInstructions returns those that apply at a real path, besides the ones in the system
// prompt. It returns each once, and again after a cut of the context, which may have dropped it.
func (c *Coder) newInstructions(path string, shown *shown) string {
	if c.guide.finder == nil || !dirs.Exists(path) {
		return ""
	}
	more := c.Instructions().At(c.inProject(path), func(source string) bool {
		_, given := shown.instructions.LoadOrStore(source, true)
		return !given
	})
	c.warnOfFaults(more)
	return strings.Join(more.Prompt(func() int { return usualWindow }), "\n\n")
}
