package coder

import (
	"errors"
	"slices"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A Retry is how to try the last turn of a chat again.
type Retry struct {
	// Undo says that the turn is to be taken back first.
	Undo bool
	// Prompt is what to send, and Files what with.
	Prompt string
	Files  []model.File
}

// Retry returns how to try the last turn again. One that broke off after it had used
// tools is continued, so that its work is not lost. Any other is done afresh,
// with the corrections that steered it.
func (h *History) Retry() (Retry, error) {
	turn := h.head
	if turn == nil {
		return Retry{}, errors.New("there is no turn to try again")
	}
	if turn.Step.Kind == journal.KindCompact {
		return Retry{}, errors.New("the last turn was /compact; to summarize again, use /undo and then /compact")
	}
	if turn.IsCommand() {
		return Retry{}, errors.New("the last turn was a command of your own; type it again to run it")
	}
	brokeOff := turn.Step.Outcome == nil || turn.Step.Outcome.Type == journal.TypeStepError
	usedTools := slices.ContainsFunc(turn.Step.Events, func(e *journal.Event) bool { return e.Type == journal.TypeToolCall })
	if brokeOff && usedTools {
		return Retry{Prompt: "Go on from where you were stopped."}, nil
	}
	files, err := h.FilesOf(turn)
	return Retry{Undo: true, Prompt: strings.Join(turn.Messages(), "\n\n"), Files: files}, err
}

// Cause returns why a turn failed. A turn is a single step, whose number and name mean nothing to the user.
func Cause(err error) error {
	if step, ok := errors.AsType[*astralis.StepError](err); ok {
		return step.Err
	}
	return err
}
