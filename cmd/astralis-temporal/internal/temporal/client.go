// Package temporal schedules the work of package cluster on Temporal, and keeps
// its store on S3. The astralis command does not link it.
package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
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
	// A worker that hangs is still handed tasks, for the polls that it has open, so they must time out soon.
	taskTimeout := min(10*time.Second, cmp.Or(ref.Timeout, defaultTimeout)/2)
	return client.StartWorkflowOptions{ID: ref.ID(), TaskQueue: s.queue, WorkflowTaskTimeout: taskTimeout}
}

// timerID has the time in it, so that a leader which has been replaced can't undo its heir's timer.
func timerID(ref cluster.Ref, at time.Time) string {
	return ref.Run + "/wake/" + at.UTC().Format(time.RFC3339Nano)
}

func (s *scheduler) SetTimer(ctx context.Context, ref cluster.Ref, at time.Time) error {
	options := s.options(ref)
	options.ID = timerID(ref, at)
	options.WorkflowIDConflictPolicy = enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING
	_, err := s.client.ExecuteWorkflow(ctx, options, timerWorkflow, ref, at)
	return err
}

func (s *scheduler) StopTimer(ctx context.Context, ref cluster.Ref, at time.Time) error {
	return unlessGone(s.client.TerminateWorkflow(ctx, timerID(ref, at), "", "the run has gone on, or has been canceled"))
}

func (s *scheduler) Cancel(ctx context.Context, ref cluster.Ref) error {
	if ref.Batch == "" {
		return s.signal(ctx, cancelSignal, ref)
	}
	return unlessGone(s.client.CancelWorkflow(ctx, ref.ID(), ""))
}

// signal sends a signal to a run's workflow, which it starts if need be.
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

func (s *scheduler) Drop(ctx context.Context, ref cluster.Ref) error {
	return unlessGone(s.client.TerminateWorkflow(ctx, ref.ID(), "", "no worker took it, and other work has taken its place"))
}

func (s *scheduler) Status(ctx context.Context, ref cluster.Ref) (cluster.Status, error) {
	described, err := s.client.DescribeWorkflow(ctx, ref.ID(), "")
	if err != nil || described.Status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return cluster.Status{}, unlessGone(err)
	}
	about := described.RawResponse
	status := cluster.Status{Busy: true, Queue: about.GetExecutionConfig().GetTaskQueue().GetName()}
	status.Waiting = about.GetPendingWorkflowTask().GetState() == enums.PENDING_WORKFLOW_TASK_STATE_SCHEDULED
	for _, work := range about.GetPendingActivities() { // there is one at most
		if work.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED || work.GetNextAttemptScheduleTime() != nil {
			return cluster.Status{Busy: true}, nil
		}
		status.Waiting = true
		if code, ok := strings.CutPrefix(work.GetActivityOptions().GetTaskQueue().GetName(), status.Queue+codeMark); ok {
			status.Code = strings.TrimSuffix(code, batchQueueSuffix)
		}
	}
	otherCode := status.Code != "" && ref.Code != "" && status.Code != ref.Code
	status.Misrouted = status.Waiting && (status.Queue != s.queue || otherCode)
	return status, nil
}

func (s *scheduler) Workers(ctx context.Context, queue string) (seen []cluster.WorkerInfo, _ error) {
	about, err := s.client.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	for _, poller := range about.GetPollers() {
		// Temporal remembers a worker for five minutes, but one that lives polls every minute.
		alive := time.Since(poller.GetLastAccessTime().AsTime()) < 90*time.Second
		if name, code, ok := strings.Cut(poller.GetIdentity(), " "); ok && alive {
			seen = append(seen, cluster.WorkerInfo{Name: name, Code: code})
		}
	}
	return seen, err
}

// unlessGone returns err, or nil if it is about work that Temporal has finished, has forgotten or never had.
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
	if errors.As(err, new(*temporal.TerminatedError)) {
		return "a later command has taken the place of this one, or the run was terminated in Temporal"
	}
	return "Temporal reports: " + err.Error()
}
