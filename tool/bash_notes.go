package tool

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/sandbox"
)

// These are what programs print, in lower case, when the sandbox stops them.
const (
	writeSymptoms = `read-only file system|device or resource busy|operation not permitted|` +
		`readonly database|invalid cross-device link`
	networkSymptoms = `network is unreachable|could not resolve|name resolution|name or service not known|no such host|` +
		`connection refused|couldn't connect|could not connect|eai_again|enotfound|econnrefused|enetunreach|` +
		`enotcached|offline mode|--offline|no matching distribution`
)

const renameNote = "Some paths are locked, since undo could not bring them back, and each folder above a lock acts as a disk of its own. " +
	"So a rename or a hard link into or out of it fails. Use mv, or copy and then delete, or make the temporary file in the same folder. " +
	"If the program must rename, call again with that folder in unlock. The user is asked."

// mergedErrorBytes is how much of the end of merged output is taken for its errors.
const mergedErrorBytes = 500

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
		notes = append(notes, fmt.Sprintf("The sandbox protects a name that the command created, so that file is now %s. %s", name, sh.advice))
	}
	return notes
}

// sandboxNotes guesses from a command's output whether the sandbox or a lock stopped it, and
// returns what a model can do about that. The kernel tells only the command.
func (sh shell) sandboxNotes(d BashDetails, command, output string, locks []sandbox.Lock) (notes []string) {
	if !d.Sandboxed {
		return nil
	}
	failed := d.ExitCode != 0
	refused := mentionsAny(output, writeSymptoms)
	if len(locks) > 0 && mentionsAny(output, "cross-device link|exdev") {
		return []string{renameNote}
	}
	// The sandbox protects repositories anyway, so it is no use to unlock one.
	locks = slices.DeleteFunc(slices.Clone(locks), func(lock sandbox.Lock) bool { return filepath.Base(lock.Path) == ".git" })
	named := namedIn(output, locks)
	switch {
	case refused && len(named) > 0:
		return []string{sh.lockNote(named)}
	case refused && len(locks) > 0:
		notes = append(notes, sh.lockNote(locks))
	case failed && len(namedIn(command, named)) > 0: // the error may be in another language
		notes = append(notes, sh.lockNote(named))
	}

	// A pipeline can hide a failure from the exit code, but not from stderr.
	complaints := ""
	if failed || d.StderrBytes > 0 {
		complaints = output
	} else if sh.merged {
		complaints = output[max(0, len(output)-mergedErrorBytes):]
	}
	if mentionsAny(complaints, writeSymptoms) || mentionsAny(complaints, networkSymptoms) {
		notes = append(notes, "The sandbox may have stopped this: by default it has no network, hides the home folder, "+
			"and allows writes only in the workspace, outside .git. "+sh.advice)
	}
	return notes
}

func mentionsAny(output, symptoms string) bool {
	output = strings.ToLower(output)
	return slices.ContainsFunc(strings.Split(symptoms, "|"), func(symptom string) bool { return strings.Contains(output, symptom) })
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
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n/:;,'\"`‘’()", r) })
	return slices.DeleteFunc(slices.Clone(locks), func(lock sandbox.Lock) bool { return !slices.Contains(words, filepath.Base(lock.Path)) })
}

// lockNote tells a model what is locked, why, and how to ask for it.
func (sh shell) lockNote(locks []sandbox.Lock) string {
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
