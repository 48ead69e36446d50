package changes

import (
	"context"
	"errors"
	"fmt"
)

// contents finds the bytes of a version, in the store or else in git.
type contents struct {
	store      *store
	repository repository
	git        *blobReader
}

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
	if data, err = c.git.read(v.Blob); err == nil && hashOf(data) != v.Hash {
		return nil, errors.New("its blob in git has other bytes")
	}
	return data, err
}

func (c *contents) close() {
	if c.git != nil {
		c.git.close()
	}
}
