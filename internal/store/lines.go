package store

import (
	"bufio"
	"context"
	"errors"
	"io"
)

// CopyLines writes the journal of a run, as far as it goes by now.
func CopyLines(ctx context.Context, w io.Writer, s Store, runID string) error {
	events, err := s.Read(ctx, runID, 0)
	if err != nil {
		return err
	}
	defer events.Close()
	lines := bufio.NewWriter(w)
	for {
		e, err := events.Next()
		if errors.Is(err, io.EOF) {
			return lines.Flush()
		}
		if err == nil {
			_, err = lines.Write(e.AppendLine(lines.AvailableBuffer()))
		}
		if err != nil {
			return err
		}
	}
}
