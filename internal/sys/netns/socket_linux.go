package netns

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/astralis-go/astralis/internal/sys/process"
)

const (
	// familyVariable asks a copy of this program for a socket of that address family.
	familyVariable = "ASTRALIS_MAKE_SOCKET"
	// The copy has these two files open: where to send the socket, and its own executable.
	replyFD    = 3
	executable = "/proc/self/fd/4"
)

func init() {
	family, err := strconv.Atoi(os.Getenv(familyVariable))
	if err != nil {
		return
	}
	if err := sendSocket(family); err != nil {
		fmt.Fprint(os.Stderr, err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

func sendSocket(family int) error {
	socket, err := syscall.Socket(family, syscall.SOCK_STREAM|syscall.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	if err := syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return err
	}
	return syscall.Sendmsg(replyFD, []byte{0}, syscall.UnixRights(socket), nil, 0)
}

// Move puts a TCP socket in the namespace, before it is bound or connected. It does
// so by giving fd's number to a new socket of the same family.
func (n *Namespace) Move(ctx context.Context, fd int) error {
	family, err := syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_DOMAIN)
	if err != nil {
		return err
	}
	inside, err := n.socket(ctx, family)
	if err != nil {
		return fmt.Errorf("no socket could be made in the sandbox: %w", err)
	}
	defer syscall.Close(inside)
	return syscall.Dup3(inside, fd, syscall.O_CLOEXEC)
}

// socket returns a new socket of the namespace.
func (n *Namespace) socket(ctx context.Context, family int) (int, error) {
	self, err := os.Open("/proc/self/exe") // which works even if the file has been replaced
	if err != nil {
		return 0, err
	}
	defer self.Close()
	ours, theirs, err := socketPair()
	if err != nil {
		return 0, err
	}
	defer ours.Close()
	defer theirs.Close()

	args := append(n.Enter(), executable)
	cmd := exec.Command(args[0], args[1:]...)
	var stderr strings.Builder
	cmd.Dir = "/"
	cmd.Env = append(os.Environ(), familyVariable+"="+strconv.Itoa(family))
	cmd.ExtraFiles = []*os.File{theirs, self}
	cmd.Stderr = &stderr
	exit, err := process.Run(ctx, cmd)
	if err != nil {
		return 0, err
	}
	if exit.Code != 0 {
		return 0, errors.New(strings.TrimSpace(stderr.String()))
	}
	return receiveSocket(ours)
}

func receiveSocket(from *os.File) (int, error) {
	control := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := syscall.Recvmsg(int(from.Fd()), make([]byte, 1), control, syscall.MSG_CMSG_CLOEXEC|syscall.MSG_DONTWAIT)
	if err != nil {
		return 0, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) != 1 {
		return 0, errors.New("too many files are open")
	}
	sockets, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, err
	}
	return sockets[0], nil
}

func socketPair() (ours, theirs *os.File, _ error) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(pair[0]), "ours"), os.NewFile(uintptr(pair[1]), "theirs"), nil
}
