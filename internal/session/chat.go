package session

import (
	"context"
	"errors"
	"slices"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
)

// Chats lists the user's own conversations in the session's folder, or else in every
// folder, the one last used first. A repository could hold a journal with any history
// in it, so no other is ever continued.
func (s Session) Chats(ctx context.Context, everywhere bool) []journal.Summary {
	return s.ownRuns(ctx, everywhere, coder.ChatWorkflow)
}

// ownRuns is Chats for the runs of any of the given workflows.
func (s Session) ownRuns(ctx context.Context, everywhere bool, workflows ...string) []journal.Summary {
	list, _ := s.Summaries(ctx, everywhere) // one that can't be read can't be continued
	list = slices.DeleteFunc(list, func(run journal.Summary) bool {
		return !slices.Contains(workflows, run.Workflow) || !everywhere && !realpath.Same(run.Cwd, s.Dir) || !runs.IsOwn(run.Path, "")
	})
	slices.SortStableFunc(list, func(a, b journal.Summary) int { return b.Updated.Compare(a.Updated) })
	return list
}

// NewChat starts a conversation with an agent of this session. It becomes a run at its
// first prompt, with the given id unless that is empty.
func (s Session) NewChat(agent *coder.Coder, id string) *coder.Chat {
	return agent.NewChat(func(ctx context.Context) (*journal.Writer, error) { return s.createChat(ctx, id) })
}

func (s Session) createChat(ctx context.Context, id string) (*journal.Writer, error) {
	runsDir, id, err := s.newAgentRun(id)
	if err != nil {
		return nil, err
	}
	return store.Dir(runsDir).Create(ctx, id)
}

// OpenChat continues the conversation at a path that [Session.Chats] has listed. If
// another process has it open, the error is [journal.ErrLocked].
func (s Session) OpenChat(agent *coder.Coder, path string) (*coder.Chat, error) {
	w, run, err := s.openAgentRun(path)
	if err != nil {
		return nil, err
	}
	return agent.ContinueChat(w, run), nil
}

// ForkChat returns a copy of a chat, as a run of its own, that goes on from the given turn.
func (s Session) ForkChat(ctx context.Context, agent *coder.Coder, chat *coder.Chat, turn *coder.Turn) (*coder.Chat, error) {
	w, err := s.createChat(ctx, "")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(chat.CopyTo(ctx, w, turn), w.Close()); err != nil {
		return nil, err
	}
	fork, err := s.OpenChat(agent, w.Path())
	if err != nil {
		return nil, err
	}
	if err := fork.MoveTo(ctx, fork.Turn(turn.ID())); err != nil {
		return nil, errors.Join(err, fork.Close())
	}
	return fork, nil
}
