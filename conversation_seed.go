package astralis

import (
	"context"
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/model"
)

// A Turn is a prompt and its answer.
type Turn[T any] struct {
	Prompt string
	Answer T
}

// NewConversation returns a conversation in which the given turns have taken place: examples
// for the model to follow, or a chat that was stored elsewhere. An answer that a step would
// not accept from the model is a [*SchemaValidationError].
func NewConversation[T any](turns ...Turn[T]) (*Conversation, error) {
	form, err := shapeOf[T](context.Background(), nil)
	if err != nil {
		return nil, err
	}
	c := new(Conversation)
	for i, turn := range turns {
		answer, err := asReply(form, fmt.Sprintf("the answer of the turn at index %d", i), turn.Answer)
		if err != nil {
			return nil, err
		}
		if strings.TrimSpace(turn.Prompt) == "" || strings.TrimSpace(answer) == "" {
			return nil, misconfigured("the turn at index %d needs both a prompt and an answer", i)
		}
		c.prompt(turn.Prompt, currentRules)
		c.add(entry{Message: model.Message{Role: model.RoleAssistant, Content: model.TextContent(answer)}}, 0)
	}
	return c, nil
}

// asReply returns the text in which a model would give an answer, which an error calls what.
// It is never a call of the result tool, which not every model is offered.
func asReply[T any](form shape, what string, answer T) (string, error) {
	if form.schema == nil {
		return any(answer).(string), nil
	}
	value := any(answer)
	if form.boxed {
		value = box[T]{answer}
	}
	text, err := toJSON(what, value)
	if err != nil {
		return "", err
	}
	copied, violations := decodeAnswer[T](form, text)
	if violations == nil {
		violations = validate(form, copied)
	}
	return string(text), misfit(what, text, violations)
}
