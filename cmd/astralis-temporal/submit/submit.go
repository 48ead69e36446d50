// Package submit has the workers of "astralis worker --temporal" run a workflow for a
// Go program, which needs neither the command nor a model's key.
//
// Temporal's namespace, TLS and API key come from where its own tools find them: the
// TEMPORAL_ variables, and temporal.toml.
package submit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/cmd/astralis-temporal/internal/temporal"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/store/shared"
)

// Options say where the workers are, and how they are to do the runs that a client starts.
type Options struct {
	// Address is that of Temporal, such as localhost:7233.
	Address string
	// RunsDir is the workers' --runs-dir: a shared folder, or s3://BUCKET/PREFIX. The
	// default is [astralis.DefaultRunsDir].
	RunsDir string
	// Queue is the workers' --task-queue, if they have one.
	Queue string
	// Code keeps new runs to the workers that printed it as they started. By default, a
	// run gets the code of whichever worker sees it first.
	Code string
	// Model and Budget outrank the workers' config.
	Model  string
	Budget astralis.Budget
}

// A Client starts and steers the runs of one workflow, by their ids. Any number of
// clients, in any processes, may act on a run. It is safe for concurrent use.
type Client[In, Out any] struct {
	workflow  string
	opts      Options
	store     shared.Store
	scheduler cluster.Scheduler
}

// Dial connects to the workers of a workflow, of which it takes only the name and the
// types. Close the client afterwards.
func Dial[In, Out any](ctx context.Context, w *astralis.Workflow[In, Out], opts Options) (*Client[In, Out], error) {
	if opts.Address == "" {
		return nil, errors.New("submit.Options needs the Address of Temporal, such as localhost:7233")
	}
	driver := temporal.Driver()
	store, err := openStore(ctx, driver, cmp.Or(opts.RunsDir, astralis.DefaultRunsDir))
	if err != nil {
		return nil, err
	}
	scheduler, err := driver.Dial(ctx, opts.Address, cmp.Or(opts.Queue, cluster.DefaultQueue(w.Name())))
	if err != nil {
		return nil, err
	}
	return &Client[In, Out]{w.Name(), opts, store, scheduler}, nil
}

func openStore(ctx context.Context, driver *cluster.Driver, runsDir string) (shared.Store, error) {
	scheme, _, isURL := strings.Cut(runsDir, "://")
	if !isURL {
		dir, err := filepath.Abs(runsDir)
		return shared.InFolder(dir), err
	}
	if scheme != "s3" { // the rest may hold a password
		return shared.Store{}, fmt.Errorf("workers on Temporal can't keep runs at %s://: RunsDir must be a folder, or start with s3://", scheme)
	}
	copies, err := shared.CopiesDir(runsDir)
	if err != nil {
		return shared.Store{}, err
	}
	store := shared.InFolder(copies)
	store.Bucket, err = driver.OpenBucket(ctx, runsDir)
	return store, err
}

// Close ends the connection. The runs go on.
func (c *Client[In, Out]) Close() { c.scheduler.Close() }
