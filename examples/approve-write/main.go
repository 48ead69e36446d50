// Approve-write drafts a note, and saves it once a person has read it.
package main

import (
	"context"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/tool"
)

type Input struct {
	Topic string `json:"topic" jsonschema:"minLength=1"`
	File  string `json:"file" jsonschema:"description=A new Markdown file in the notes folder"`
}

type Output struct {
	Written string `json:"written"`
}

var workflow = astralis.Define("approve-write", func(ctx context.Context, in Input) (Output, error) {
	tools, err := tool.NewSet(tool.Policy{"write": tool.PathRule{Root: ".", Allow: []string{"notes/*.md"}}}, tool.Write())
	if err != nil {
		return Output{}, err
	}
	draft, err := astralis.Infer[string](ctx, "draft", astralis.Ask{Prompt: "Write ten lines of Markdown on: " + in.Topic})
	if err != nil {
		return Output{}, err
	}
	if _, err := astralis.Approve(ctx, "review", "Save this as "+in.File+"?", draft); err != nil {
		return Output{}, err
	}
	_, err = astralis.Tool(ctx, tools, "write", map[string]string{"path": in.File, "content": draft})
	return Output{Written: in.File}, err
})

func main() { astralis.Main(workflow) }
