package astralis_test

import (
	"context"
	"os"
	"path/filepath"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/model"
)

func ExampleAsk_files() {
	const path = "testdata/invoice.pdf"
	script := astralistest.Script{"vendor": {astralistest.Text("Acme")}}
	demonstrate(script, func(ctx context.Context) (string, error) {
		file, err := astralis.DoIdempotent(ctx, "read", func(context.Context) (model.File, error) {
			data, err := os.ReadFile(path)
			return model.File{Name: filepath.Base(path), Data: data}, err
		})
		if err != nil {
			return "", err
		}
		return astralis.Infer[string](ctx, "vendor", astralis.Ask{
			Prompt: "Who sent this invoice?",
			Files:  []model.File{file},
		})
	})
	// Output: Acme
}
