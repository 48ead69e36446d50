package chatgpt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/filelock"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

// A record is what is kept between runs. All but the tokens outlive a logout.
type record struct {
	HostID   string   `json:"hostId"`
	ClientID string   `json:"clientId,omitempty"`
	Identity Identity `json:"identity,omitzero"`
	// PlanRefused is set while the user has withheld the use of their plan.
	PlanRefused bool `json:"planRefused,omitempty"`
	// Lapsed is set if the tokens were lost other than by a logout.
	Lapsed bool    `json:"lapsed,omitempty"`
	Tokens *tokens `json:"tokens,omitempty"`
}

type tokens struct {
	Access  string    `json:"access"`
	Refresh string    `json:"refresh"`
	Scope   string    `json:"scope"`
	Expiry  time.Time `json:"expiry"`
}

// A store is the path of the file that holds a record.
type store string

// read needs no lock, since the file is only ever replaced whole.
func (s store) read() (record, error) {
	var rec record
	data, err := textfile.Read(string(s))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return rec, nil
	}
	if err != nil {
		return rec, err
	}
	if jsonx.Unmarshal(data, &rec) != nil { // the decoder's error could quote a token
		return record{}, fmt.Errorf("%s is damaged; delete it and run `astralis login`", s)
	}
	return rec, nil
}

// update changes the record under a lock that other processes share. What
// change did is saved even if it fails, since a spent token can't be unspent.
func (s store) update(ctx context.Context, change func(*record) error) (record, error) {
	dir := filepath.Dir(string(s))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return record{}, err
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return record{}, err
	}
	release, err := filelock.Acquire(ctx, string(s)+".lock")
	if err != nil {
		return record{}, err
	}
	defer release()

	before, err := s.read()
	if err != nil {
		return record{}, err
	}
	// Made first, so that a folder we can't write to is found before a token is spent.
	file, err := atomicfile.Create(string(s), 0o600)
	if err != nil {
		return record{}, err
	}
	defer file.Discard()

	rec := before
	failure := change(&rec)
	if rec == before {
		return rec, failure
	}
	if err := jsonx.Print(file, rec); err != nil {
		return record{}, err
	}
	if err := file.Commit(); err != nil {
		return record{}, err
	}
	return rec, failure
}
