package coder

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// Replay replays a task. It needs no workspace, since no tool is called.
func Replay(ctx context.Context, path string) (Result, error) {
	return astralis.Define(TaskWorkflow, func(ctx context.Context, brief Brief) (json.RawMessage, error) {
		// The engine gives the built-in ones the definitions that are on record.
		set, err := idleSet(slices.Concat(slices.DeleteFunc(idleBuiltins(), brief.omits), asDefined(brief.Tools, nil)))
		if err == nil {
			set, err = brief.withServers(set, nil)
		}
		if err == nil {
			set, err = brief.withIdleSubAgents(set)
		}
		if err != nil {
			return nil, err
		}
		loop := astralis.Loop{Tools: set, MaxTurns: math.MaxInt}
		checker := brief.reviewedBy(&loop, nil)
		reply, err := brief.run(ctx, taskStep, loop)
		if err != nil {
			return nil, err
		}
		return reply, checker.err()
	}).Replay(ctx, path)
}

// idleSet returns a set that offers the tools, and refuses every call.
func idleSet(tools []tool.Tool) (*tool.Set, error) {
	refuse := tool.RuleFunc(func(tool.Request) tool.Decision { return tool.Refuse("this is a replay") })
	policy := tool.Policy{}
	for _, t := range tools {
		policy[t.Name] = tool.All(refuse, tool.PathRule{Root: "/", Allow: []string{"**"}}) // a file tool must have one
	}
	return tool.NewSet(policy, tools...)
}

// ReplayChat replays every turn of a chat, on all its branches. The output is the
// last reply of the branch that the chat is on.
func ReplayChat(ctx context.Context, path string) (Result, error) {
	history, err := ReadHistory(path)
	if err != nil {
		return Result{}, err
	}
	result := Result{RunID: history.run.ID, Journal: path, Output: json.RawMessage(`""`)}
	beginning, err := history.conversationAfter(nil)
	if err != nil {
		return result, err
	}
	thread := history.Thread()
	r := &chatReplay{History: history, followers: map[*Turn]int{}, after: map[*Turn]*astralis.Conversation{nil: beginning}}
	for _, turn := range history.turns {
		r.followers[turn.Parent]++
	}
	for _, turn := range history.turns {
		reply, err := r.next(ctx, turn)
		if err != nil {
			return result, err
		}
		if reply != nil && slices.Contains(thread, turn) {
			result.Output = reply
		}
	}
	return result, nil
}

// A chatReplay hands each turn the conversation that its parent's replay left. To
// load that from the journal would take as long as all the turns before it.
type chatReplay struct {
	*History
	// followers counts, for each turn, its children that are still to be replayed.
	// For the turns that have any, after holds the conversation that they left.
	followers map[*Turn]int
	after     map[*Turn]*astralis.Conversation

	// The system prompt and tools of the request with seq headSeq, which most turns share.
	headSeq int
	system  string
	tools   *tool.Set
}

// next replays a turn. One that failed or was stopped has no reply, and no error if it does so again.
func (r *chatReplay) next(ctx context.Context, turn *Turn) (json.RawMessage, error) {
	conversation := r.takeAfter(turn.Parent)
	reply, err := r.replay(ctx, turn, conversation)
	if err != nil {
		// After a turn that did not end well, the chat went on from what the journal
		// holds of it, which can be more than a replay comes to.
		if conversation, err = r.conversationAfter(turn.Parent); err != nil {
			return nil, err
		}
		reply, err = r.replay(ctx, turn, conversation)
	}
	if r.followers[turn] > 0 {
		r.after[turn] = conversation
	}
	return reply, err
}

// takeAfter returns the conversation for one follower of a turn. Only the last gets the original.
func (r *chatReplay) takeAfter(turn *Turn) *astralis.Conversation {
	conversation := r.after[turn]
	r.followers[turn]--
	if r.followers[turn] > 0 {
		return conversation.Clone()
	}
	delete(r.after, turn)
	return conversation
}

// replay takes a turn's system prompt, tools and options from its first request.
// A turn that made none has no reply.
func (r *chatReplay) replay(ctx context.Context, turn *Turn, conversation *astralis.Conversation) (json.RawMessage, error) {
	if turn.Step.Kind == journal.KindCompact {
		// This makes the cut that is on record, if any. The next turn checks it.
		_, _ = chatWorkflow(func(ctx context.Context) (bool, error) {
			return astralis.Compact(ctx, compactStep, astralis.Compaction{Conversation: conversation})
		}).ReplayStep(ctx, r.run, turn.Step.ID)
		return nil, nil
	}
	i := slices.IndexFunc(turn.Step.Events, func(e *journal.Event) bool { return e.Type == journal.TypeInferenceRequest })
	if i < 0 {
		return nil, nil
	}
	first, err := journal.Decode[journal.InferenceRequest](turn.Step.Events[i])
	if err != nil {
		return nil, err
	}
	if err := r.useHead(cmp.Or(first.Context.Like, turn.Step.Events[i].Seq)); err != nil {
		return nil, err
	}
	brief := Brief{Task: cmp.Or(turn.sent, turn.Prompt), System: r.system, Reasoning: first.Options.Reasoning, Context: noLimits}
	if brief.Files, err = r.FilesOf(turn); err != nil {
		return nil, err
	}
	brief.Temperature = first.Options.Temperature
	brief.NoTemperature = brief.Temperature == nil
	if turn.check != "" {
		brief.Check = &check.Spec{Command: turn.check}
	}
	loop := astralis.Loop{Tools: r.tools, MaxTurns: math.MaxInt, Conversation: conversation}
	brief.reviewedBy(&loop, nil)
	result, err := chatWorkflow(func(ctx context.Context) (json.RawMessage, error) {
		return brief.run(ctx, turnStep, loop)
	}).ReplayStep(ctx, r.run, turn.Step.ID)
	return result.Output, err
}

// useHead loads the system prompt and the tools of the request with the given seq.
func (r *chatReplay) useHead(seq int) error {
	if seq == r.headSeq {
		return nil
	}
	system, definitions, err := r.run.Head(seq)
	if err != nil {
		return err
	}
	if r.tools, err = idleSet(asDefined(definitions, nil)); err != nil {
		return err
	}
	r.headSeq = seq
	r.system = system
	return nil
}

// noLimits leaves a replayed turn with just the cuts that are on record.
var noLimits = astralis.ContextLimits{Tokens: math.MaxInt32, Reserve: 1}
