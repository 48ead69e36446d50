package store

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/astralis-go/astralis/internal/store/runfile"
)

// Post implements [Mailer].
func (d Dir) Post(ctx context.Context, runID string, decide func([]json.RawMessage) ([]json.RawMessage, error)) error {
	path := d.Path(runID)
	if _, err := os.Stat(path); err != nil {
		return err
	}
	return runfile.PostMail(ctx, filepath.Dir(path), decide)
}

// Mail implements [Mailer].
func (d Dir) Mail(_ context.Context, runID string) ([]json.RawMessage, error) {
	return runfile.ReadMail(filepath.Dir(d.Path(runID)))
}
