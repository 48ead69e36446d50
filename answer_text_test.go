package astralis_test

import (
	"bytes"
	"context"
	"testing"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

func askingForAColour(repairs int) *flow {
	return define(func(ctx context.Context) (string, error) {
		answer, err := astralis.Infer[struct {
			Colour string `json:"colour"`
		}](ctx, "ask", astralis.Ask{Prompt: "Which?", Repairs: repairs})
		return answer.Colour, err
	})
}

var unforced = model.Info{StructuredOutput: model.ViaToolAuto}

func TestTextThatFitsTheSchemaIsAnAnswer(t *testing.T) {
	for _, text := range []string{`{"colour":"blue"}`, "```json\n{\"colour\":\"blue\"}\n```"} {
		new(disk).succeeds(t, askingForAColour(0), describedAs(unforced, at.Text(text)), "blue")
	}
	for _, text := range []string{`blue`, `{}`, `{"colour":"blue"} or {"colour":"red"}`} {
		_, err := new(disk).run(t, askingForAColour(0), describedAs(unforced, at.Text(text)))
		expect[*astralis.SchemaValidationError](t, err, "does not call")
	}
}

// An earlier release turned such text down. Its journals are made here by editing a reply.
func TestTextThatWasTurnedDownReplaysSo(t *testing.T) {
	d := new(disk)
	_, err := d.run(t, askingForAColour(0), describedAs(unforced, at.Text("PROSE")))
	expect[*astralis.SchemaValidationError](t, err)
	d.data = bytes.ReplaceAll(d.data, []byte(`"text":"PROSE"`), []byte(`"text":"{\"colour\":\"blue\"}"`))
	equal(t, payloads[journal.InferenceResponse](t, d)[0].Content.Text(), `{"colour":"blue"}`)
	expect[*astralis.SchemaValidationError](t, errOf(d.replay(t, askingForAColour(0))), "does not call")
}
