package changes

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// contents finds the bytes of a version, in the store or else in git. It must be closed.
type contents struct {
	store      *store
	repository repository

	// One git process, which starts when it is first needed, reads all the blobs.
	git      *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

// read returns the bytes of a regular file's version, checked against its hash.
func (c *contents) read(ctx context.Context, v Version) ([]byte, error) {
	if v.Size == 0 {
		return nil, nil
	}
	// Bytes that were not saved for this path may have been for another.
	data, err := c.store.get(v.Hash)
	switch {
	case err == nil:
		return data, nil
	case v.Unsaved != "":
		return nil, fmt.Errorf("not saved: %s", v.Unsaved)
	case !isHex(v.Blob):
		return nil, err
	}
	if c.git == nil {
		if err := c.startGit(ctx); err != nil {
			return nil, err
		}
	}
	data, err = c.readBlob(v.Blob)
	if err == nil && hashOf(data) != v.Hash {
		return nil, errors.New("its blob in git has other bytes")
	}
	return data, err
}

func (c *contents) startGit(ctx context.Context) error {
	git := c.repository.Command(ctx, nil, "cat-file", "--batch")
	requests, err := git.StdinPipe()
	if err != nil {
		return err
	}
	replies, err := git.StdoutPipe()
	if err != nil {
		return err
	}
	if err := git.Start(); err != nil {
		return err
	}
	c.git = git
	c.requests = requests
	c.replies = bufio.NewReader(replies)
	return nil
}

func (c *contents) readBlob(id string) ([]byte, error) {
	fmt.Fprintln(c.requests, id) // if git has gone, the read below fails too
	header, _ := c.replies.ReadString('\n')
	var name, kind string
	var size int
	if _, err := fmt.Sscan(header, &name, &kind, &size); err != nil {
		return nil, fmt.Errorf("git no longer has its blob %s", id)
	}
	data := make([]byte, size+1)
	_, err := io.ReadFull(c.replies, data)
	return data[:size], err
}

func (c *contents) close() {
	if c.git != nil {
		c.requests.Close()
		_ = c.git.Wait() // any failure has been reported by read
	}
}
