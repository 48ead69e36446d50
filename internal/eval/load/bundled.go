package load

import (
	"embed"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/astralis-go/astralis/internal/eval"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
)

// Each archive's comment is a line of JSON and then the task. Its files under
// fix/ are a known solution, which only our tests see.
//
//go:embed tasks/*.txtar
var tasks embed.FS

// Bundled returns the coding tasks that come with Astralis. It leaves out those
// whose interpreter or compiler is not installed, and says which.
func Bundled(subject eval.Subject) (cases []eval.Case, leftOut []string, _ error) {
	input, err := schema.Parse(subject.Input)
	if err != nil {
		return nil, nil, err
	}
	entries, _ := tasks.ReadDir("tasks") // it is embedded
	for _, entry := range entries {
		c, needs, err := bundled(strings.TrimSuffix(entry.Name(), ".txtar"))
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		if violations := input.Check(c.Input); violations != nil {
			return nil, nil, fmt.Errorf(`the bundled tasks need a workflow whose input is {"task": TEXT}: %s`, strings.Join(violations, "; "))
		}
		if _, err := exec.LookPath(needs); err != nil {
			leftOut = append(leftOut, fmt.Sprintf("%s needs %s, which is not on PATH", c.Name, needs))
		} else {
			cases = append(cases, c)
		}
	}
	if cases == nil {
		return nil, leftOut, errors.New("none of the bundled tasks can run here")
	}
	return cases, leftOut, nil
}

// bundled returns one task, and the program that it needs.
func bundled(name string) (c eval.Case, needs string, err error) {
	text, _ := tasks.ReadFile("tasks/" + name + ".txtar") // it is embedded
	archive := txtar.Parse(text)
	archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, "fix/") })
	first, task, _ := strings.Cut(string(archive.Comment), "\n")
	var head struct {
		Needs   string   `json:"needs"`
		Check   string   `json:"check"`
		Restore []string `json:"restore"`
	}
	if err := jsonx.Unmarshal([]byte(first), &head); err != nil {
		return c, "", err
	}
	c = eval.Case{Name: name, Check: head.Check, Restore: head.Restore}
	c.Input, _ = jsonx.Marshal(agentInput{fmt.Sprintf("%s\n\nCheck your work with `%s`.", strings.TrimSpace(task), c.Check)}) // plain data
	c.Folder, err = txtar.FS(archive)
	return c, head.Needs, err
}
