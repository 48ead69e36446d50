package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/session"
)

// maxQuestions is how many of a parked run's questions are shown.
const maxQuestions = 10

// advice returns lines with the commands that would take a run further. Each command
// gets the given flags.
func (a *app) advice(result session.Result, err error, flags []string) (lines []string) {
	command := func(verb string, more ...string) string {
		return a.commandOn(verb, result.RunID, append(more, flags...)...)
	}
	suggestions := session.Advise(result, err)
	for i, s := range suggestions {
		line := s.Text
		switch s.Action {
		case session.Answer:
			if i == maxQuestions {
				return append(lines, fmt.Sprintf("and %d more are waiting", len(suggestions)-i))
			}
			flags = slices.DeleteFunc(flags, func(flag string) bool { return flag == "--park" }) // an answer implies it
			var step []string
			if len(suggestions) > 1 {
				step = []string{"--step", s.StepID}
			}
			yes, no := command("approve", step...), command("reject", append(step, "--note", "why")...)
			line = fmt.Sprintf("parked: %s\n  answer with: %s\n           or: %s", ask.Show(s.Question), yes, no)
		case session.Resume:
			line += ": " + command("resume")
		case session.RaiseLimit:
			line += ": " + command("resume", "--"+string(s.Limit), "MORE")
		case session.Redo:
			line += ": " + command("resume", "--redo", s.StepID)
		case session.Supply:
			line += ": " + command("resume", "--supply", s.StepID+"=JSON")
		case session.Keep:
			line += ": " + command("resume", "--keep", s.StepID)
		case session.Fork:
			line += ": " + command("replay", "--from", s.StepID)
		}
		lines = append(lines, line)
	}
	return lines
}

// commandOn returns a command line that acts on a run, ready to paste. If the command
// can reach workers, it gets the flags that lead to the same ones.
func (a *app) commandOn(verb, runID string, flags ...string) string {
	words := append([]string{"astralis", verb, runID}, flags...)
	if cmd, _, err := a.cmd.Root().Find([]string{verb}); err == nil && cmd.Flags().Lookup("temporal") != nil {
		words = append(words, a.given("temporal", "task-queue")...)
	}
	return session.Quote(append(words, a.sharedFlags()...)...)
}

// sharedFlags returns those that were given of the flags that every command takes, as they would work in any folder.
func (a *app) sharedFlags() (words []string) {
	if a.ConfigPath != "" {
		words = append(words, "--config", absolute(a.ConfigPath))
	}
	if a.storeURL != "" || a.RunsDir != "" {
		words = append(words, "--runs-dir", cmp.Or(a.storeURL, absolute(a.RunsDir)))
	}
	return words
}

// absolute leaves a path as it is if the working folder has gone.
func absolute(path string) string {
	abs, _ := filepath.Abs(path)
	return cmp.Or(abs, path)
}
