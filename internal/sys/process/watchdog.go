package process

import (
	"crypto/rand"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// watchdogScript reads the name of our mark and then, whenever it changes, the
// list of our children and our will. Its input ends when we do, however that comes about.
const watchdogScript = `
read -r mark
while read -r first && read -r second; do groups=$first will=$second; done
[ -n "$groups$will" ] || exit 0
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
eval "$will"`

// A watchdog is a shell that kills our children once we are dead. One serves the
// whole process, so that a child costs three writes to a pipe and no more.
type watchdog struct {
	mu       sync.Mutex
	shell    *exec.Cmd
	input    io.Writer
	variable string // the mark's name; it is unique, so that nested runs keep each other's
	serial   int
	groups   map[string]string // by mark
	wills    map[*string]bool
}

var watcher watchdog

func (w *watchdog) prepare() {
	if w.groups == nil {
		w.groups, w.wills = map[string]string{}, map[*string]bool{}
		w.variable = "ASTRALIS_CHILD_" + rand.Text()[:12]
	}
}

// Bequeath has a shell script run with the given arguments if this process dies
// before revoke is called, once its children have been killed.
func Bequeath(script string, args ...string) (revoke func()) {
	will := "/bin/sh -c"
	oneLine := strings.NewReplacer(`'`, `'\''`, "\n", `'"$nl"'`)
	for _, word := range append([]string{script, "sh"}, args...) {
		will += " '" + oneLine.Replace(word) + "'"
	}
	w := &watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	w.prepare()
	w.wills[&will] = true
	_ = w.tell() // the next enrol reports a lasting failure
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.wills, &will)
		_ = w.tell() // as above
	}
}

// enrol returns the mark for a child that is about to start.
func (w *watchdog) enrol() (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.prepare()
	w.serial++
	mark := w.variable + "=" + strconv.Itoa(w.serial)
	w.groups[mark] = "starting" // the mark finds it and its group, should we die before we learn its id
	if err := w.tell(); err != nil {
		delete(w.groups, mark)
		return "", fmt.Errorf("cannot start the shell that cleans up after child processes: %w", err)
	}
	return mark, nil
}

func (w *watchdog) follow(mark string, group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups[mark] = strconv.Itoa(group)
	_ = w.tell() // the next enrol reports a lasting failure
}

func (w *watchdog) forget(mark string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.groups, mark)
	_ = w.tell() // as above
}

// tell sends the groups and the wills, to a new shell if there is none alive.
func (w *watchdog) tell() error {
	var line string
	for _, group := range w.groups {
		line += group + " "
	}
	line += "\n"
	for will := range w.wills {
		line += *will + ";"
	}
	if w.shell != nil {
		if _, err := fmt.Fprintln(w.input, line); err == nil {
			return nil
		}
		_ = w.shell.Wait() // it was killed
		w.shell = nil
	}
	shell := exec.Command("/bin/sh", "-c", watchdogScript)
	shell.Dir = "/"
	// With no mark and a session of its own, it survives whatever kills us.
	shell.Env = []string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin"}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := shell.StdinPipe()
	if err != nil {
		return err
	}
	if err := shell.Start(); err != nil {
		return err
	}
	w.shell, w.input = shell, input
	_, err = fmt.Fprintf(input, "%s\n%s\n", w.variable, line)
	return err
}
