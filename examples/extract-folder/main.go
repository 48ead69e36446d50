// Extract-folder reads the same fields from each text file in a folder.
package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis"
)

type Input struct {
	Dir string `json:"dir" jsonschema:"minLength=1"`
}

type Fields struct {
	Vendor   string  `json:"vendor"`
	Total    float64 `json:"total"`
	Currency string  `json:"currency" jsonschema:"pattern=^[A-Z]{3}$"`
}

type Invoice struct {
	File string `json:"file"`
	Fields
}

var workflow = astralis.Define("extract-folder", func(ctx context.Context, in Input) ([]Invoice, error) {
	files, err := astralis.DoIdempotent(ctx, "list", func(context.Context) ([]string, error) { return textFiles(in.Dir) })
	if err != nil {
		return nil, err
	}
	return astralis.Fanout(ctx, "each", files, 3, func(ctx context.Context, file string, _ int) (Invoice, error) {
		text, err := astralis.DoIdempotent(ctx, "read-"+file, func(context.Context) (string, error) {
			data, err := os.ReadFile(filepath.Join(in.Dir, file))
			return string(data), err
		})
		if err != nil {
			return Invoice{}, err
		}
		fields, err := astralis.Infer[Fields](ctx, "extract-"+file, astralis.Ask{Prompt: "Who sent this invoice, and what is owed?\n\n" + text})
		return Invoice{file, fields}, err
	})
})

// textFiles are in the order of their names, so step ids are the same on every machine.
func textFiles(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() && strings.EqualFold(filepath.Ext(entry.Name()), ".txt") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func main() { astralis.Main(workflow) }
