package coder

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/skills"
	"github.com/astralis-go/astralis/internal/text/textfile"
	"github.com/astralis-go/astralis/tool"
)

const (
	instructionsFile = "AGENTS.md"
	skillsDir        = ".agents/skills"
	// maxInstructions is the most that is read of one AGENTS.md.
	maxInstructions = 256 << 10
)

// instructions returns the project's instructions that hold throughout the workspace:
// each AGENTS.md from the repository's root down, and the list of skills.
func (c *Coder) instructions() []string {
	if c.opts.NoInstructions {
		return nil
	}
	root := dirs.Repository(c.workspace)
	parts := c.instructionsOf(root, foldersDown(root, c.workspace))
	if list := c.skillList(); list != "" {
		parts = append(parts, "Skills. When one suits the task, read its file first:"+list)
	}
	return parts
}

// foldersDown lists top, and each folder on the way from there to dir, which lies under it.
func foldersDown(top, dir string) []string {
	if len(dir) <= len(top) {
		return []string{top}
	}
	return append(foldersDown(top, filepath.Dir(dir)), dir)
}

// instructionsOf returns the AGENTS.md of each folder that has one, as a model is shown it.
func (c *Coder) instructionsOf(root string, folders []string) (parts []string) {
	for _, dir := range folders {
		for _, name := range []string{instructionsFile, "agents.md", "Agents.md", "AGENTS.MD"} {
			path := filepath.Join(dir, name)
			if !dirs.Exists(path) {
				continue
			}
			if text, err := readInstructions(root, path); err != nil {
				c.warn(fmt.Errorf("%s is left out: %w", path, err))
			} else if text != "" {
				shown, _ := filepath.Rel(c.workspace, path) // both are absolute
				parts = append(parts, fmt.Sprintf("<instructions from=%q>\n%s\n</instructions>", shown, text))
			}
			break
		}
	}
	return parts
}

// readInstructions reads an AGENTS.md. It follows a link only to an ordinary file under root.
func readInstructions(root, path string) (string, error) {
	target, err := realpath.Resolve(path)
	if err != nil {
		return "", err
	}
	rel, _ := filepath.Rel(root, target) // both are absolute
	info, err := os.Stat(target)
	if err != nil || !info.Mode().IsRegular() || !realpath.Within(target, root) || tool.IsSecret(rel) || realpath.Within(rel, ".git") {
		return "", fmt.Errorf("it is not an ordinary file of the repository, but %s", target)
	}
	f, err := os.OpenInRoot(root, rel)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := textfile.ReadUpTo(f, maxInstructions)
	if errors.Is(err, textfile.ErrTooLarge) {
		err = fmt.Errorf("it is over %d KiB; move the details to files that it points to", maxInstructions>>10)
	}
	return strings.ToValidUTF8(strings.TrimSpace(string(text)), "\uFFFD"), err
}

// skillList returns a line for each of the workspace's skills, and warns of those left out.
func (c *Coder) skillList() (list string) {
	files, err := skills.In(filepath.Join(c.workspace, skillsDir))
	if err != nil {
		c.warn(fmt.Errorf("some skills are left out: %w", err))
	}
	for _, f := range files {
		if f.Err != nil {
			c.warn(fmt.Errorf("a skill is left out: %w", f.Err))
			continue
		}
		path, _ := filepath.Rel(c.workspace, f.Path) // both are absolute
		list += fmt.Sprintf("\n- %s (%s): %s", clip.Line(f.Name, 64), path, clip.Line(f.Description, 1024))
	}
	return list
}

// withInstructions returns a tool whose result for a file or folder comes with the
// AGENTS.md files below the workspace that apply there.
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

// newInstructions returns the AGENTS.md of each folder below the workspace on the way
// to a real path. It returns each once, and again after a cut of the context, which
// may have dropped it.
func (c *Coder) newInstructions(path string, shown *shown) string {
	info, err := os.Stat(path)
	if err != nil || c.opts.NoInstructions || !realpath.Within(path, c.workspace) {
		return ""
	}
	if !info.IsDir() {
		path = filepath.Dir(path)
	}
	folders := slices.DeleteFunc(foldersDown(c.workspace, path)[1:], func(dir string) bool {
		_, given := shown.instructions.LoadOrStore(dir, true)
		return given
	})
	return strings.Join(c.instructionsOf(c.workspace, folders), "\n\n")
}
