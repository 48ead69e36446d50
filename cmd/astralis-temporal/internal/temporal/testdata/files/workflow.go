package main

import (
	"context"
	"fmt"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/model"
)

func ask(ctx context.Context, prompt string, files ...model.File) (string, error) {
	return astralis.Infer[string](ctx, prompt, astralis.Ask{Prompt: prompt, Files: files})
}

// stamp gets a file from the leader, and hands a new one back.
var stamp = astralis.Define("stamp", func(ctx context.Context, file model.File) (model.File, error) {
	if _, err := ask(ctx, "Check it.", file); err != nil {
		return model.File{}, err
	}
	return astralis.Do(ctx, "stamp", func(context.Context) (model.File, error) {
		return model.File{Data: fmt.Appendf(nil, "%s%% stamped\n", file.Data)}, nil
	})
})

var all = astralis.Define("all", func(ctx context.Context, files []model.File) (string, error) {
	stamped, err := astralis.FanoutWorkflow(ctx, "files", files, 2, stamp)
	if err != nil {
		return "", err
	}
	return ask(ctx, "Add them up.", stamped...)
})

func main() { astralis.Main(all) }
