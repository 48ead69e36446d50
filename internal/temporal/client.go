// Package temporal schedules the work of package cluster on Temporal, and keeps
// its store on S3. Only the astralis-temporal command links it.
package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"

	"github.com/astralis-go/astralis/internal/cluster"
)

// Driver returns the way to Temporal and S3.
func Driver() *cluster.Driver { return &cluster.Driver{Dial: dial, OpenBucket: openBucket} }

type scheduler struct {
	client client.Client
	queue  string
}

// dial takes the namespace, TLS and the API key from where Temporal's own tools do.
func dial(ctx context.Context, address, queue string) (cluster.Scheduler, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("the settings for Temporal can't be read: %w", err)
	}
	options.HostPort = address
	options.Logger = log.NewStructuredLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})))
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("there is no answer from Temporal at %s: %w; check the address and the TEMPORAL_ variables, or start a server with: temporal server start-dev", address, err)
	}
	return &scheduler{c, queue}, nil
}

func (s *scheduler) Close() { s.client.Close() }

func (s *scheduler) Start(ctx context.Context, ref cluster.Ref) error {
	if ref.Batch == "" {
		return s.signal(ctx, orderSignal, ref)
	}
	_, err := s.client.ExecuteWorkflow(ctx, s.options(ref), batchWorkflow, ref)
	return err
}

func (s *scheduler) options(ref cluster.Ref) client.StartWorkflowOptions {
	// A worker that hangs is still handed tasks, for the polls that it has open.
	return client.StartWorkflowOptions{ID: ref.ID(), TaskQueue: s.queue, WorkflowTaskTimeout: min(10*time.Second, cmp.Or(ref.Timeout, defaultTimeout)/2)}
}

func (s *scheduler) Cancel(ctx context.Context, ref cluster.Ref) error {
	if ref.Batch == "" {
		return s.signal(ctx, cancelSignal, ref)
	}
	return unlessGone(s.client.CancelWorkflow(ctx, ref.ID(), ""))
}

func (s *scheduler) signal(ctx context.Context, name string, ref cluster.Ref) error {
	_, err := s.client.SignalWithStartWorkflow(ctx, ref.ID(), name, ref, s.options(ref), runWorkflow)
	return err
}

func (s *scheduler) Wait(ctx context.Context, ref cluster.Ref) error {
	err := s.client.GetWorkflow(ctx, ref.ID(), "").Get(ctx, nil)
	if ended, ok := errors.AsType[*temporal.WorkflowExecutionError](err); ok {
		return &cluster.Failure{Message: explain(ended.Unwrap())}
	}
	return unlessGone(err)
}

func (s *scheduler) Busy(ctx context.Context, ref cluster.Ref) (bool, error) {
	about, err := s.client.DescribeWorkflow(ctx, ref.ID(), "")
	return err == nil && about.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING, unlessGone(err)
}

// unlessGone forgives work that Temporal has finished, has forgotten or never had.
func unlessGone(err error) error {
	if errors.As(err, new(*serviceerror.NotFound)) {
		return nil
	}
	return err
}

// explain says why work was given up, without the layers that Temporal adds.
func explain(err error) string {
	if cause, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return cause.Message()
	}
	if errors.As(err, new(*temporal.TimeoutError)) {
		return "one worker after another went silent on it"
	}
	return "Temporal reports: " + err.Error()
}
