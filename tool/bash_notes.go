package tool

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/sandbox"
)

// notes returns what a model should know about how a command ended.
func (sh shell) notes(d BashDetails, setAside []string) (notes []string) {
	if d.ExitCode > 0 {
		notes = append(notes, fmt.Sprintf("exit code %d", d.ExitCode))
	}
	if d.KilledBackground {
		advice := "Start a server and use it in one command."
		if sh.Jobs != nil {
			advice = "To keep a server running, start it in a call of its own, with background set and no & or nohup."
		}
		notes = append(notes, "Background processes were killed when the command ended. "+advice)
	}
	for _, name := range setAside {
		notes = append(notes, fmt.Sprintf("Commands may not create a name that the sandbox protects, so one that appeared is now %s. %s", name, sh.advice))
	}
	return notes
}

// appendNotes adds each note in brackets, on a line of its own.
func appendNotes(text string, notes []string) string {
	for _, note := range notes {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += "[" + note + "]\n"
	}
	return text
}

// maxLocksListed bounds the list of locks in a note.
const maxLocksListed = 10

// namedIn returns the locks whose last name is in a command or its output.
func namedIn(text string, locks []sandbox.Lock) []sandbox.Lock {
	words := wordsOf(strings.ReplaceAll(text, "/", " "))
	return slices.DeleteFunc(slices.Clone(locks), func(lock sandbox.Lock) bool { return !slices.Contains(words, filepath.Base(lock.Path)) })
}

// lockNote tells a model what is locked, why, and how to ask for it.
func (sh shell) lockNote(locks []sandbox.Lock) string {
	if i := slices.IndexFunc(locks, func(lock sandbox.Lock) bool { return lock.Fixed }); i >= 0 {
		return fmt.Sprintf("%q can't be changed or moved, since %s. Do not try another way.", relativeTo(sh.box.Workspace(), locks[i].Path), locks[i].Reason)
	}
	var entries []string
	for _, lock := range locks[:min(len(locks), maxLocksListed)] {
		entries = append(entries, fmt.Sprintf("%q (%s)", relativeTo(sh.box.Workspace(), lock.Path), lock.Reason))
	}
	if more := len(locks) - maxLocksListed; more > 0 {
		entries = append(entries, fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("Locked, since undo could not bring them back: %s. They are read-only, and the folders above them can't be moved or removed. "+
		`If the task needs them changed, call again with those paths, or a folder above them, in unlock, as in "unlock":[%q]. The user is asked.`,
		strings.Join(entries, ", "), relativeTo(sh.box.Workspace(), locks[0].Path))
}
