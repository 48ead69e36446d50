package session

import (
	"fmt"

	"github.com/astralis-go/astralis/internal/agent/coder"
)

// vetCheck keeps another's journal from choosing a command that the mode would ask about.
func (j *Job) vetCheck() error {
	spec, _ := coder.CheckIn(j.past)
	if j.own || spec == nil || j.Agent.RunsCommandsUnasked() || j.Agent.Check().Command != "" {
		return nil
	}
	return fmt.Errorf("run %s was not started by you, so it does not get to choose a check: if you agree to it, add --check %s", j.past.ID, Quote(spec.Command))
}
