package process

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/astralis-go/astralis/internal/sys/posix"
)

// maxPipeSize is the most that a pipe can be made to hold without privileges.
const maxPipeSize = 1 << 20

// outputs copies a child's stdout and stderr to their writers. The copying in
// os/exec either waits for every descendant or drops what a slow writer has not
// yet taken.
type outputs struct {
	pipes   []pipe
	copying errgroup.Group
	closed  chan struct{} // once all copying has ended
}

type pipe struct{ r, w *os.File }

// attach puts a pipe before each of cmd's writers that is not a file.
func (o *outputs) attach(cmd *exec.Cmd) error {
	streams := []*io.Writer{&cmd.Stdout, &cmd.Stderr}
	if reflect.ValueOf(cmd.Stdout).Comparable() && cmd.Stdout == cmd.Stderr {
		streams = streams[:1]
		defer func() { cmd.Stderr = cmd.Stdout }()
	}
	var writing sync.Mutex // two writers may lead to one place
	for _, stream := range streams {
		dst := *stream
		if _, isFile := dst.(*os.File); isFile || dst == nil {
			continue
		}
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		p := pipe{r: r, w: w}
		o.pipes = append(o.pipes, p)
		*stream = w
		o.copying.Go(func() error { return p.copyTo(lockedWriter{&writing, dst}) })
	}
	return nil
}

// release closes our copies of the child's ends, once it has started or failed to.
func (o *outputs) release() {
	for _, p := range o.pipes {
		p.w.Close()
	}
	o.closed = make(chan struct{})
	go func() {
		_ = o.copying.Wait() // finish returns the error
		close(o.closed)
	}()
}

// finish delivers what has been written so far, and waits for no more.
func (o *outputs) finish() error {
	for _, p := range o.pipes {
		_ = p.r.SetReadDeadline(time.Now()) // fails if the copy has ended already
	}
	return o.copying.Wait()
}

// copyTo copies until the pipe ends or finish is called, and then closes it.
func (p pipe) copyTo(dst io.Writer) error {
	defer p.r.Close()
	if _, err := io.Copy(dst, p.r); !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	conn, err := p.r.SyscallConn()
	if err != nil {
		return err
	}
	// One read, which does not block, takes all that the pipe still holds.
	rest := make([]byte, maxPipeSize)
	n := 0
	err = conn.Control(func(fd uintptr) { n, _ = posix.File(fd).Read(rest) })
	if n > 0 {
		_, err = dst.Write(rest[:n])
	}
	return err
}

type lockedWriter struct {
	mu *sync.Mutex
	w  io.Writer
}

func (l lockedWriter) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(data)
}
