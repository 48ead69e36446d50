package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/astralis-go/astralis/internal/text/textfile"
)

// pipePatience is how long a pipe may stay silent. Many callers leave one open with nothing to say.
const pipePatience = 3 * time.Second

// readPiped returns the text that comes with a task on stdin, if that is a pipe or a file.
// Unless wait is set, it gives up on a pipe on which nothing arrives in time.
func readPiped(ctx context.Context, wait bool) ([]byte, error) {
	info, err := os.Stdin.Stat()
	if !wait && (err != nil || info.Mode()&os.ModeCharDevice != 0) {
		return nil, nil // it is closed, a terminal or /dev/null
	}
	type outcome struct {
		text []byte
		err  error
	}
	began := make(chan struct{})
	ended := make(chan outcome, 1)
	go func() {
		stdin := bufio.NewReader(os.Stdin)
		_, _ = stdin.Peek(1) // the end of the input is a beginning too
		close(began)
		text, err := textfile.ReadUpTo(stdin, textfile.MaxStreamBytes)
		ended <- outcome{text, err}
	}()
	for slow := time.After(pipePatience); ; {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case read := <-ended:
			return asText(read.text, read.err)
		case <-slow:
		}
		if !wait && !isClosed(began) {
			note(`note: nothing came on stdin in %s, so the task goes on without it; to wait for it, put - after the task, and to skip this pause, add </dev/null`, pipePatience)
			return nil, nil
		}
		note("note: waiting for the end of stdin")
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// asText checks what was read from stdin. A stray byte of another encoding, as a diff may have, is replaced.
func asText(text []byte, err error) ([]byte, error) {
	const fix = "save it as a file, and name that in the task"
	switch {
	case errors.Is(err, textfile.ErrTooLarge):
		return nil, fmt.Errorf("stdin has over %d MiB: %s", textfile.MaxStreamBytes>>20, fix)
	case err != nil:
		return nil, fmt.Errorf("stdin can't be read: %w; to do without it, add </dev/null", err)
	case bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("stdin is not text: " + fix)
	}
	return bytes.ToValidUTF8(text, []byte("\uFFFD")), nil
}
