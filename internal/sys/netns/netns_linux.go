package netns

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/process"
)

// A Namespace is a network with nothing but a loopback. No process keeps it: it lasts
// until it is closed and the last program in it has ended.
type Namespace struct {
	nsenter   string
	user, net *os.File
}

// New makes a namespace, given the paths of bubblewrap and nsenter. Bubblewrap makes it,
// since some systems let no other program do so.
func New(ctx context.Context, bwrap, nsenter string) (*Namespace, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	// The shell says who it is, and stays until we hang up.
	cmd := exec.Command(bwrap, "--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "--", "/bin/sh", "-c", "echo $$; read -r line")
	var stderr bytes.Buffer
	cmd.Dir = "/"
	cmd.Stdin = theirs
	cmd.Stdout = theirs
	cmd.Stderr = &stderr
	shell, err := process.Start(ctx, cmd)
	theirs.Close()
	if err != nil {
		return nil, err
	}
	n := &Namespace{nsenter: nsenter}
	err = n.openThoseOf(ours)
	ours.Close()
	_, _ = shell.Wait() // its read fails, as it should
	if err != nil {
		n.Close()
		return nil, fmt.Errorf("%w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return n, nil
}

// openThoseOf reads the id of a process, and opens its namespaces.
func (n *Namespace) openThoseOf(shell io.Reader) error {
	var pid int
	if _, err := fmt.Fscanln(shell, &pid); err != nil {
		return errors.New("no network namespace was made")
	}
	var userErr, netErr error
	n.user, userErr = os.Open(fmt.Sprintf("/proc/%d/ns/user", pid))
	n.net, netErr = os.Open(fmt.Sprintf("/proc/%d/ns/net", pid))
	return errors.Join(userErr, netErr)
}

// Enter returns the words to put before a command, to run it in the namespace.
func (n *Namespace) Enter() []string {
	path := func(f *os.File) string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), f.Fd()) }
	return []string{n.nsenter, "--user=" + path(n.user), "--net=" + path(n.net), "--preserve-credentials", "--"}
}

// Close lets go of the namespace. Nothing may enter it afterwards.
func (n *Namespace) Close() {
	n.user.Close()
	n.net.Close()
}
