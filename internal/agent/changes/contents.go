package changes

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// contents finds the bytes of a version, in the store or else in git.
type contents struct {
	store      *store
	repository repository
	git        *blobReader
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
		if c.git, err = c.repository.newBlobReader(ctx); err != nil {
			return nil, err
		}
	}
	data, err = c.git.read(v.Blob)
	if err == nil && hashOf(data) != v.Hash {
		return nil, errors.New("its blob in git has other bytes")
	}
	return data, err
}

func (c *contents) close() {
	if c.git != nil {
		c.git.close()
	}
}

// A blobReader reads any number of blobs through one git process.
type blobReader struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (r repository) newBlobReader(ctx context.Context) (*blobReader, error) {
	cmd := r.command(ctx, nil, "cat-file", "--batch")
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &blobReader{cmd, in, bufio.NewReader(out)}, nil
}

func (r *blobReader) read(id string) ([]byte, error) {
	fmt.Fprintln(r.in, id) // if git has gone, the read below fails too
	header, _ := r.out.ReadString('\n')
	var name, kind string
	var size int
	if _, err := fmt.Sscan(header, &name, &kind, &size); err != nil {
		return nil, fmt.Errorf("git no longer has its blob %s", id)
	}
	data := make([]byte, size+1)
	_, err := io.ReadFull(r.out, data)
	return data[:size], err
}

func (r *blobReader) close() {
	r.in.Close()
	_ = r.cmd.Wait() // any failure has been reported by read
}
