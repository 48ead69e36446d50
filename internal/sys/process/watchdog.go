package process

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/internal/sys/posix"
)

// watchdogScript reads the name of our mark and then, whenever it changes, the
// list of our children and the scripts of [RunIfKilled]. Its input ends when this
// process does, however that comes about.
const watchdogScript = `
read -r mark
while read -r first && read -r second; do groups=$first scripts=$second; done
[ -n "$groups$scripts" ] || exit 0
for group in $groups; do kill -s KILL -- "-$group"; done
for round in 1 2 3; do
	for file in $(grep -lsF "$mark=" /proc/[0-9]*/environ); do
		pid=${file%/environ}
		pid=${pid#/proc/}
		kill -s KILL -- "-$pid" "$pid"
	done
done
nl='
'
eval "$scripts"`

// A watchdog is a shell that kills our children once we are dead. One serves the
// whole process, so that a child costs three writes to a pipe and no more.
type watchdog struct {
	mu      sync.Mutex
	shell   *exec.Cmd
	input   io.Writer
	serial  int
	groups  map[string]string // by mark
	scripts map[*string]bool
}

// markName is the variable that marks our children. It is unique, so that a child
// which is itself an Astralis program does not overwrite it.
var markName = sync.OnceValue(func() string { return "ASTRALIS_CHILD_" + rand.Text()[:12] })

var watcher = watchdog{groups: map[string]string{}, scripts: map[*string]bool{}}

// RunIfKilled has a shell script run with the given arguments if this process dies
// before revoke is called. It runs once the children have been killed.
func RunIfKilled(script string, args ...string) (revoke func()) {
	line := "/bin/sh -c"
	oneLine := strings.NewReplacer(`'`, `'\''`, "\n", `'"$nl"'`)
	for _, word := range append([]string{script, "sh"}, args...) {
		line += " '" + oneLine.Replace(word) + "'"
	}
	_ = watcher.update(func() { watcher.scripts[&line] = true })
	return func() {
		_ = watcher.update(func() { delete(watcher.scripts, &line) })
	}
}

// newMark returns the mark for a child that is about to start. The watchdog finds
// the child by it, should this process die before it learns the child's id.
func (w *watchdog) newMark() (mark string, err error) {
	err = w.update(func() {
		w.serial++
		mark = markName() + "=" + strconv.Itoa(w.serial)
		w.groups[mark] = "starting"
	})
	if err != nil {
		w.forget(mark)
		return "", fmt.Errorf("cannot start the shell that cleans up after child processes: %w", err)
	}
	return mark, nil
}

func (w *watchdog) follow(mark string, group int) {
	_ = w.update(func() { w.groups[mark] = strconv.Itoa(group) })
}

func (w *watchdog) forget(mark string) {
	_ = w.update(func() { delete(w.groups, mark) })
}

// update makes a change to the groups or the scripts and sends both, to a new shell
// if none is alive. Callers may ignore the error: if it lasts, newMark reports it.
func (w *watchdog) update(change func()) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	var line string
	for _, group := range w.groups {
		line += group + " "
	}
	line += "\n"
	for script := range w.scripts {
		line += *script + ";"
	}
	if w.shell != nil {
		if _, err := fmt.Fprintln(w.input, line); err == nil {
			return nil
		}
		_ = w.shell.Wait() // it was killed
		w.shell = nil
	}
	if err := posix.Check(); err != nil {
		return err
	}
	shell := exec.Command("/bin/sh", "-c", watchdogScript)
	shell.Dir = "/"
	// With no mark and a session of its own, it survives whatever kills us.
	shell.Env = []string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin"}
	shell.SysProcAttr = posix.NewSession()
	input, err := shell.StdinPipe()
	if err != nil {
		return err
	}
	if err := shell.Start(); err != nil {
		return err
	}
	w.shell, w.input = shell, input
	_, err = fmt.Fprintf(input, "%s\n%s\n", markName(), line)
	return err
}

// Temporary returns a function that removes a file or folder, if it is still there.
// Should this process die before that is called, the file is removed all the same.
func Temporary(path string) (remove func()) {
	path, _ = filepath.Abs(path) // with no working folder, there is nothing in it to remove
	revoke := RunIfKilled(`rm -rf -- "$1"`, path)
	return func() {
		_ = os.RemoveAll(path) // whatever it was for is over
		revoke()
	}
}

// SweepIfKilled has each file beneath the absolute path dir whose name matches a shell
// pattern removed, if this process dies before revoke is called. It is for a caller
// that makes too many temporary files to call [Temporary] for each.
func SweepIfKilled(dir, pattern string) (revoke func()) {
	return RunIfKilled(`find "$1/" -name "$2" -delete`, dir, pattern)
}
