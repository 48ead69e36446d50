package session

import (
	"context"
	"path/filepath"
	"strconv"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/why"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/sys/walk"
)

// Why says who wrote a file or one line of it, which is named as FILE or FILE:LINE. It goes by the
// user's tasks and chats in every folder, and so not by a journal that came with a repository.
func (s Session) Why(ctx context.Context, place string) (*why.Answer, error) {
	question, err := why.Parse(place, s.Abs)
	if err != nil {
		return nil, err
	}
	opts, err := s.trackOptions()
	if err != nil {
		return nil, err
	}
	opts.Added = []string{s.Dir}
	opts.Workspace = walk.TopOfRepository(filepath.Dir(realpath.Of(question.Path)))

	var journals []string
	for _, run := range s.All(ctx) {
		if coder.IsAgents(run.Workflow) && (s.RunsDir != "" || runs.IsOwn(run.Path, "")) {
			journals = append(journals, run.Path)
		}
	}
	answer, err := why.Ask(ctx, question, journals, opts)
	if err != nil {
		return nil, err
	}
	for _, r := range answer.Ranges {
		if r.Call != nil && r.Call.Open == "" {
			r.Call.Open = "astralis " + Quote("report", refOf(r.Call), "--at", strconv.Itoa(r.Call.Seq), "--open")
		}
	}
	return answer, nil
}

// refOf returns a name for a call's run that holds in any folder, and with no flag.
func refOf(call *why.Call) string {
	usual, err := dirs.State("runs")
	if err == nil && realpath.Within(call.Journal, realpath.Of(usual)) {
		return call.Run
	}
	return call.Journal
}
