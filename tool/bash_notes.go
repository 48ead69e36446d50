package tool

import (
	"fmt"
	"slices"
	"strings"
)

// sandboxSymptoms is what programs print, in lower case, when they hit one of the
// sandbox's walls.
const sandboxSymptoms = `read-only file system|device or resource busy|operation not permitted|` +
	`network is unreachable|could not resolve|name resolution|name or service not known|no such host|` +
	`connection refused|couldn't connect|could not connect|eai_again|enotfound|econnrefused|enetunreach|` +
	`enotcached|offline mode|--offline|no matching distribution`

// notes returns what a model should know about a command besides its output.
func (sh shell) notes(d BashDetails, setAside []string, output string) (notes []string) {
	if d.ExitCode > 0 {
		notes = append(notes, fmt.Sprintf("exit code %d", d.ExitCode))
	}
	if d.KilledBackground {
		notes = append(notes, "Background processes were killed when the command ended. Start a server and use it in one command.")
	}
	for _, name := range setAside {
		notes = append(notes, fmt.Sprintf("The sandbox protects a name that the command created, so that file is now %s. %s", name, sh.wayOut))
	}
	// A pipeline can hide a failure from the exit code, but not from stderr.
	if d.Sandboxed && (d.ExitCode != 0 || d.StderrBytes > 0) && stoppedBySandbox(output) {
		notes = append(notes, "The sandbox may have stopped this: by default it has no network, hides the home folder, "+
			"and allows writes only in the workspace, outside .git. "+sh.wayOut)
	}
	return notes
}

func stoppedBySandbox(output string) bool {
	output = strings.ToLower(output)
	return slices.ContainsFunc(strings.Split(sandboxSymptoms, "|"), func(symptom string) bool { return strings.Contains(output, symptom) })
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
