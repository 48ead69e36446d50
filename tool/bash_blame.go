package tool

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/sys/netns"
	"github.com/astralis-go/astralis/sandbox"
)

// This file finds out whether the sandbox is why a command failed. The kernel tells only the
// command, so its complaints are read, and each is then checked against what the sandbox does.

// A symptom is what programs print, in lower case, for one kind of error. Its forms are apart by "|".
type symptom string

const (
	missingFile  symptom = "no such file|does not exist|not found|cannot find|can't find|could not find|enoent|no such directory"
	crossedDisks symptom = "cross-device link|exdev"
	noRoute      symptom = "network is unreachable|enetunreach|could not resolve host|failure in name resolution|" +
		"name or service not known|eai_again|enotfound|unknownhostexception"
	offline     symptom = "enotcached|offline mode"
	closedPort  symptom = "connection refused|econnrefused|couldn't connect|could not connect"
	noPrivilege symptom = `"no new privileges" flag|no usable sandbox|nesting depth or /proc/sys/user/max_`
)

// refusedWrite is the symptom of a write that the sandbox stops.
func refusedWrite() symptom {
	if runtime.GOOS == "darwin" {
		return "operation not permitted|readonly database"
	}
	return "read-only file system|device or resource busy|readonly database"
}

// errorsAreTranslated reports whether the user's locale may keep a symptom from being known.
func errorsAreTranslated() bool {
	locale := cmp.Or(os.Getenv("LANGUAGE"), os.Getenv("LC_ALL"), os.Getenv("LANG"), "C")
	return !strings.HasPrefix(locale, "en") && !strings.HasPrefix(locale, "C") && locale != "POSIX"
}

func (s symptom) in(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(strings.Split(string(s), "|"), func(form string) bool { return strings.Contains(text, form) })
}

// An obstacle is a way in which the sandbox can stop a command.
type obstacle int

const (
	hiddenPath obstacle = iota
	unwritablePath
	protectedPath
	noNetwork
	hostsPort
	noRights
)

const leaveAdvice = "To run it outside, call again with leaveSandbox set to the reason."

// agentRemedies say what the coding agent can do about each obstacle.
var agentRemedies = map[obstacle]string{
	hiddenPath:     "The read tool can ask the user for a file there, and the user can open a folder with --add-dir. " + leaveAdvice,
	unwritablePath: "Write in the workspace or /tmp. The user can open another folder with --add-dir. " + leaveAdvice,
	protectedPath:  leaveAdvice,
	noNetwork:      "Only a program that uses the proxy in HTTPS_PROXY gets out, so use an https address. " + leaveAdvice,
	hostsPort:      "Start a server of your own, or have the user allow theirs with --allow-host 127.0.0.1:PORT. " + leaveAdvice,
	noRights:       leaveAdvice,
}

const (
	readOnlyNote = "This mode is read-only, and only /tmp and $HOME can be written. Send output and caches there, or tell the user."
	renameNote   = "Some paths are locked, since undo could not bring them back, and each folder above a lock acts as a disk of its own. " +
		"So a rename or a hard link into or out of it fails. Use mv, or copy and then delete, or make the temporary file in the same folder. " +
		"If the program must rename, call again with that folder in unlock. The user is asked."

	// complaintBytes is how much of the end of the output is read for a command that succeeded.
	complaintBytes = 2000
	// linesOfContext is how many lines before an error may have its path, and maxComplaints
	// how many errors of one kind are looked into.
	linesOfContext = 3
	maxComplaints  = 20
)

// An inquest looks into one command's failure.
type inquest struct {
	shell
	command sandbox.Command
	line    string // as the model wrote it
	output  string // the part that may have complaints
	failed  bool
}

// sandboxNotes returns a note for each way in which the sandbox stopped a command.
func (sh shell) sandboxNotes(d BashDetails, line, output string, command sandbox.Command) []string {
	q := inquest{shell: sh, command: command, line: line, output: output, failed: d.ExitCode != 0}
	// A pipe or a list can hide a failure from the exit code, and a job may have none.
	if !d.Sandboxed || !q.failed && d.State == "" && !strings.ContainsAny(line, "|;\n") {
		return nil
	}
	if !q.failed {
		q.output = output[max(0, len(output)-complaintBytes):]
	}
	notes := []string{q.aboutWrites(), q.aboutMissingFiles(), q.aboutNetwork(), q.aboutPorts(), q.aboutPrivileges()}
	return slices.DeleteFunc(slices.Compact(notes), func(note string) bool { return note == "" })
}

// complaints returns the last lines of output that have a symptom, in order. One that has no
// quotation or path, as Cargo's "Caused by" has not, comes with the lines before it. There are none
// if the command has the symptom itself, as one does that searches for it.
func (q inquest) complaints(s symptom) (found []string) {
	if s.in(q.line) || !s.in(q.output) {
		return nil
	}
	lines := strings.Split(q.output, "\n")
	for i, line := range lines {
		switch {
		case !s.in(line):
		case strings.ContainsAny(line, `/'"‘`):
			found = append(found, line)
		default:
			found = append(found, strings.Join(lines[max(0, i-linesOfContext):i+1], "\n"))
		}
	}
	return found[max(0, len(found)-maxComplaints):]
}

// note words an obstacle with its remedy.
func (q inquest) note(o obstacle, format string, args ...any) string {
	remedy := q.advice
	switch {
	case q.command.ReadOnly: // in which nothing more can be asked for
		remedy = ""
	case q.remedies != nil:
		remedy = q.remedies[o]
	}
	return strings.TrimSpace(fmt.Sprintf(format, args...) + " " + remedy)
}

// firstBarrier returns the first of the paths at which the command meets one of the barriers.
func (q inquest) firstBarrier(paths []string, among ...sandbox.Barrier) (string, sandbox.Barrier) {
	for _, given := range paths {
		path := filepath.Clean(given)
		if !filepath.IsAbs(path) {
			path = filepath.Join(q.box.Workspace(), path)
		}
		if barrier := q.box.Barrier(path); slices.Contains(among, barrier) {
			return given, barrier
		}
	}
	return "", sandbox.NoBarrier
}

// wordsOf splits an error message, or a command, into what may be paths and numbers.
func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(":;,='\"`‘’“”()[]<>", r) })
}

func (q inquest) aboutWrites() string {
	// The sandbox protects repositories anyway, so it is no use to unlock one.
	locks := slices.DeleteFunc(slices.Clone(q.command.Locks), func(lock sandbox.Lock) bool { return filepath.Base(lock.Path) == ".git" })
	if len(q.command.Locks) > 0 && q.complaints(crossedDisks) != nil {
		return renameNote
	}
	refusals := q.complaints(refusedWrite())
	if refusals == nil {
		if named := namedIn(q.line, namedIn(q.output, locks)); q.failed && len(named) > 0 && errorsAreTranslated() {
			return q.lockNote(named)
		}
		return ""
	}
	if named := namedIn(strings.Join(refusals, "\n"), locks); len(named) > 0 {
		return q.lockNote(named)
	}
	if q.command.ReadOnly {
		return readOnlyNote
	}
	// A path is likelier to be the one that could not be written the nearer it is to the error.
	paths := wordsOf(strings.Join(refusals, "\n"))
	slices.Reverse(paths)
	path, barrier := q.firstBarrier(slices.DeleteFunc(paths, isProgram), sandbox.Hidden, sandbox.Unwritable, sandbox.Protected)
	switch {
	case barrier == sandbox.Protected && q.Prepare != nil && slices.Contains(strings.Split(path, "/"), ".git"):
		return "" // whoever decides about git says how to ask for it
	case barrier == sandbox.Protected:
		return q.note(protectedPath, "The sandbox protects %s.", path)
	case barrier != sandbox.NoBarrier:
		return q.note(unwritablePath, "The sandbox does not let commands change %s.", path)
	case len(locks) > 0:
		return q.lockNote(locks)
	}
	return ""
}

func (q inquest) aboutMissingFiles() string {
	var paths []string
	for _, word := range wordsOf(strings.Join(q.complaints(missingFile), "\n")) {
		paths = append(paths, word, filepath.Dir(word)) // a new file needs its folder
	}
	path, barrier := q.firstBarrier(slices.DeleteFunc(paths, isProgram), sandbox.Hidden)
	if barrier == sandbox.NoBarrier {
		return ""
	}
	return q.note(hiddenPath, "The user has %s, but the sandbox hides it.", path)
}

func (q inquest) aboutNetwork() string {
	config := q.box.Config()
	switch {
	case config.Network:
		return ""
	case q.complaints(noRoute) != nil, !config.Proxied && q.complaints(offline) != nil:
		return q.note(noNetwork, "The sandbox has no direct network.")
	}
	return ""
}

// aboutPorts blames the sandbox for a refused connection only if the host has a server on that port.
func (q inquest) aboutPorts() string {
	refusals := q.complaints(closedPort)
	if refusals == nil || q.box.Config().Network {
		return ""
	}
	// A job's port stays open on the host for a moment after its server has died.
	forwarded := q.Jobs.ports()
	open := slices.DeleteFunc(netns.OwnPorts(), func(port int) bool { return slices.Contains(forwarded, port) })
	for _, word := range wordsOf(strings.Join(refusals, "\n")) {
		if port, err := strconv.Atoi(filepath.Base(word)); err == nil && slices.Contains(open, port) {
			return q.note(hostsPort, "The user's machine has a server on port %d, but the sandbox has a loopback of its own.", port)
		}
	}
	return ""
}

func (q inquest) aboutPrivileges() string {
	if q.complaints(noPrivilege) == nil {
		return ""
	}
	return q.note(noRights, "In the sandbox nothing can gain rights, as sudo does, or start a sandbox of its own.")
}

// isProgram reports whether a word is the path of an installed program, which names itself in its errors.
func isProgram(word string) bool {
	_, err := exec.LookPath(word)
	return filepath.IsAbs(word) && err == nil
}
