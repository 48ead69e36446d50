package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/journal"
)

// FollowUp has a job that is a new task go on from the conversation of the folder's last
// task. It keeps that one's model, unless the user names another.
func (j *Job) FollowUp(ctx context.Context) (err error) {
	tasks := j.Session.ownRuns(ctx, false, coder.TaskWorkflow, coder.AttemptsWorkflow)
	if len(tasks) == 0 {
		return errors.New("there is no task in this folder to continue: leave out --continue")
	}
	if j.earlier, err = loadStopped(tasks[0].Path); err != nil {
		return err
	}
	if j.earlier.Start.Workflow == coder.AttemptsWorkflow {
		if j.earlier, err = loadApplied(j.earlier); err != nil {
			return err
		}
	}
	j.Session.Engine.Model = cmp.Or(j.Session.Engine.Model, lastModelOf(j.earlier))
	j.Session.note("note: continuing %q (%s)", j.earlier.Start.Title, j.earlier.ID)
	return nil
}

// runFollowUp is [Session.StartTask] for a job that follows up a task.
func (j *Job) runFollowUp(ctx context.Context, opts astralis.Options) (_ Result, err error) {
	opts.RunsDir, opts.RunID, err = j.Session.newAgentRun(opts.RunID)
	if err != nil {
		return Result{}, err
	}
	return j.Agent.FollowUp(ctx, j.earlier, j.task, j.schema, opts)
}

// ChatsAndTasks is [Session.Chats] for the session's folder, with its tasks too.
func (s Session) ChatsAndTasks(ctx context.Context) []journal.Summary {
	return s.ownRuns(ctx, false, coder.ChatWorkflow, coder.TaskWorkflow)
}

// TakeOver starts a conversation that goes on from the task at a path that
// [Session.ChatsAndTasks] has listed. It also returns that task.
func (s Session) TakeOver(agent *coder.Coder, path string) (*coder.Chat, *journal.Run, error) {
	task, err := loadStopped(path)
	if err != nil {
		return nil, nil, err
	}
	chat := s.NewChat(agent, "")
	return chat, task, chat.TakeOver(task)
}

// loadStopped reads a task that is no longer going.
func loadStopped(path string) (*journal.Run, error) {
	task, err := journal.Load(path)
	if err == nil && task.Status == journal.StatusRunning {
		return nil, fmt.Errorf("task %s is still going: wait for it, or stop it with `astralis cancel %[1]s`", task.ID)
	}
	return task, err
}

// lastModelOf returns the model that gave a run's last reply, if it has had one.
func lastModelOf(run *journal.Run) string {
	for _, e := range slices.Backward(run.Events) {
		if reply, err := journal.Decode[journal.InferenceResponse](e); err == nil {
			return reply.Model
		}
	}
	return ""
}
