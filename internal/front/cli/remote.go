package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/journal"
)

// This file lets every command work on runs that are kept elsewhere, by giving
// it a local copy of them.

// temporalProgram is this one, with Temporal and S3 linked in.
const temporalProgram = "astralis-temporal"

// remote is the way to other machines.
type remote struct {
	// driver is nil except in temporalProgram.
	driver *cluster.Driver
	// address is that of Temporal. It comes only from a flag, since credentials go there.
	address, queue string
	// workflow is the path of the code that the command asks for, if it has that.
	workflow string
	// sources are the stores that folders of copies stand for.
	sources map[string]source
}

type source struct {
	store.Bucket
	url string
}

func (r *remote) register(cmd *cobra.Command, purpose string) {
	cmd.Flags().StringVar(&r.address, "temporal", "", purpose+" the Temporal server at this `address`, such as localhost:7233")
	cmd.Flags().StringVar(&r.queue, "task-queue", "", "the `name` of Temporal's queue (default astralis/WORKFLOW)")
	beforeRun(cmd, func() error {
		if r.address == "" {
			return refuse(cmd, "needs the address of a Temporal server, as --temporal HOST:PORT", "temporal", "task-queue", "worker-timeout")
		}
		if r.queue == "" {
			return refuse(cmd, "is empty: name a queue, or leave the flag out", "task-queue")
		}
		return nil
	})
}

func isURL(text string) bool { return strings.HasPrefix(text, "s3://") }

// reachOut comes before every command. It replaces each URL of runs, in the flags
// and in args, with the path of a fresh copy.
func (a *app) reachOut(cmd *cobra.Command, args []string) (err error) {
	readsRuns := strings.Contains(cmd.Use, " RUN") || slices.Contains([]string{"runs", "stats", "trace"}, cmd.Name())
	switch namesURL := readsRuns && slices.ContainsFunc(args, isURL); {
	case strings.Contains(a.runsDir, "://") && !isURL(a.runsDir):
		return errors.New("--runs-dir must be a folder, or a URL that starts with s3://")
	case a.remote.address == "" && !isURL(a.runsDir) && !namesURL:
		return nil
	case a.remote.address == "" && (!readsRuns || cmd.Flags().Changed("from")):
		return errors.New("only workers write to a store on S3: give --runs-dir a folder, or run with --temporal ADDRESS")
	case a.remote.driver == nil:
		return becomeTemporalProgram()
	}
	ctx := cmd.Context()
	if isURL(a.runsDir) {
		if a.runsDir, err = a.remote.open(ctx, a.runsDir); err != nil {
			return err
		}
		if readsRuns {
			err = a.remote.fetch(ctx, a.runsDir, args)
		}
	}
	for i := 0; i < len(args) && readsRuns && err == nil; i++ {
		if isURL(args[i]) {
			args[i], err = a.fetchRun(ctx, args[i])
		}
	}
	return err
}

// becomeTemporalProgram returns only if that can't take over the command.
func becomeTemporalProgram() error {
	self, _ := os.Executable() // then there is nothing beside it
	program, err := exec.LookPath(filepath.Join(filepath.Dir(self), temporalProgram))
	if err != nil {
		program, err = exec.LookPath(temporalProgram)
	}
	if err != nil {
		return fmt.Errorf("this needs %s, beside astralis or on PATH. Install it from the same source with: go install ./cmd/%[1]s", temporalProgram)
	}
	return syscall.Exec(program, append([]string{program}, os.Args[1:]...), os.Environ())
}

// open returns the folder for copies of the runs at a URL.
func (r *remote) open(ctx context.Context, address string) (dir string, err error) {
	u, err := url.Parse(address)
	if err != nil {
		return "", err
	}
	if dir, err = dirs.Cache("stores", dirs.Key(path.Join(u.Query().Encode(), u.Host, u.Path))); err != nil {
		return "", err
	}
	bucket, err := r.driver.OpenBucket(ctx, address)
	if r.sources == nil {
		r.sources = map[string]source{}
	}
	r.sources[dir] = source{bucket, address}
	return dir, err
}

// fetch copies the runs whose ids start with any of refs, or all if they may be meant.
func (r *remote) fetch(ctx context.Context, dir string, refs []string) error {
	ids, err := r.bucketOf(dir).Folders(ctx)
	for _, id := range ids {
		named := func(ref string) bool { return ref == "last" || strings.HasPrefix(id, ref) }
		if err == nil && (len(refs) == 0 || slices.ContainsFunc(refs, named)) {
			err = cluster.Fetch(ctx, r.bucketOf(dir), dir, id)
		}
	}
	if err != nil {
		return fmt.Errorf("the runs can't be fetched: %w", err)
	}
	return nil
}

// fetchRun copies the run at a URL that ends in its id, and returns its journal's path.
func (a *app) fetchRun(ctx context.Context, address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil {
		return "", err
	}
	var id string
	u.Path, id = path.Split(strings.TrimSuffix(u.Path, "/"))
	dir, err := a.remote.open(ctx, u.String())
	if err == nil {
		err = cluster.Fetch(ctx, a.remote.bucketOf(dir), dir, id)
	}
	if err == nil && !exists(journal.PathOf(dir, id)) {
		err = fmt.Errorf("there is no run at %s", address)
	}
	if a.runsDir == "" && a.remote.address != "" {
		a.runsDir = dir // for the commands that are suggested
	}
	return journal.PathOf(dir, id), err
}

// bucketOf returns the store of the runs that are read from a folder.
func (r *remote) bucketOf(runsDir string) store.Bucket {
	if source, isCopy := r.sources[runsDir]; isCopy {
		return source.Bucket
	}
	return store.Folder(runsDir)
}

func runsDirOf(journalPath string) string { return filepath.Dir(filepath.Dir(journalPath)) }

// keepFresh keeps the journal at path up to date, if it is a copy from S3.
func (r *remote) keepFresh(ctx context.Context, runID, path string) (stop func() error) {
	if source, isCopy := r.sources[runsDirOf(path)]; isCopy {
		return cluster.KeepFetching(ctx, source, runsDirOf(path), runID)
	}
	return func() error { return nil }
}

// again returns the flags that a later command needs to reach the same workers.
func (r *remote) again(verb string) (flags []string) {
	if r.address == "" || verb == "attach" || verb == "replay" {
		return nil
	}
	if flags = []string{"--temporal", r.address}; r.queue != "" {
		flags = append(flags, "--task-queue", r.queue)
	}
	return flags
}

// rejoin has a command on a run use the queue that it began on, unless it names
// one. Another queue may have no worker to ever take the signal.
func (r *remote) rejoin(ctx context.Context, runID, path string) (err error) {
	if r.queue == "" {
		r.queue, err = cluster.Queue(ctx, r.bucketOf(runsDirOf(path)), runID)
	}
	return err
}

func (r *remote) dial(ctx context.Context, workflow string) (cluster.Scheduler, error) {
	return r.driver.Dial(ctx, r.address, r.queueOf(workflow))
}

func (r *remote) queueOf(workflow string) string { return cmp.Or(r.queue, defaultQueue(workflow)) }

func defaultQueue(workflow string) string { return "astralis/" + workflow }
