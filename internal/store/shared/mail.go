package shared

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"

	"github.com/astralis-go/astralis/internal/store/runfile"
)

func mailOf(runID string) string { return runID + "/" + Mail }

// Post implements [store.Mailer]. A run exists once it has its first order, which
// may be before any worker has begun its journal.
func (s Store) Post(ctx context.Context, runID string, decide func([]json.RawMessage) ([]json.RawMessage, error)) error {
	if err := s.CheckExists(ctx, runID); err != nil {
		return err
	}
	for {
		earlier, next, err := s.readMail(ctx, runID)
		if err != nil {
			return err
		}
		added, err := decide(earlier)
		if err != nil || len(added) == 0 {
			return err
		}
		var segment []byte
		for _, message := range added {
			segment = append(append(segment, message...), '\n')
		}
		err = create(ctx, s.Bucket, segmentKey(mailOf(runID), next), segment)
		if !errors.Is(err, fs.ErrExist) || ctx.Err() != nil {
			return err
		}
	}
}

// Mail implements [store.Mailer].
func (s Store) Mail(ctx context.Context, runID string) ([]json.RawMessage, error) {
	if !runfile.IsName(runID) {
		return nil, nil
	}
	mail, _, err := s.readMail(ctx, runID)
	return mail, err
}

// readMail returns a run's messages, and the number of the next segment.
func (s Store) readMail(ctx context.Context, runID string) (mail []json.RawMessage, next int, err error) {
	next, err = scan(ctx, s.Bucket, mailOf(runID), 0, func(segment []byte) error {
		for line := range bytes.Lines(segment) {
			mail = append(mail, bytes.TrimSuffix(line, []byte("\n")))
		}
		return nil
	})
	return mail, next, err
}

// CheckExists returns [fs.ErrNotExist] for a run that has neither a journal nor a first order.
func (s Store) CheckExists(ctx context.Context, runID string) error {
	if !runfile.IsName(runID) {
		return fs.ErrNotExist
	}
	_, err := s.Bucket.Read(ctx, segmentKey(journalOf(runID), 0))
	if errors.Is(err, fs.ErrNotExist) {
		_, err = s.Bucket.Read(ctx, runID+"/"+Orders+"/"+FirstOrder)
	}
	return err
}
