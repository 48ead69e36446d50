// This workflow reads each invoice in a folder, and writes a row for it to invoices.csv.
package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/model"
)

type Input struct {
	Folder string `json:"folder"`
}

type Invoice struct {
	Vendor   string        `json:"vendor" jsonschema:"minLength=1"`
	Number   string        `json:"number"`
	Date     astralis.Date `json:"date"`
	Currency string        `json:"currency" jsonschema:"pattern=^[A-Z]{3}$"`
	Total    json.Number   `json:"total"`
}

var workflow = astralis.Define("invoices", func(ctx context.Context, in Input) (string, error) {
	paths, err := astralis.DoIdempotent(ctx, "list", func(context.Context) (paths []string, _ error) {
		entries, err := os.ReadDir(in.Folder)
		for _, entry := range entries {
			if !entry.IsDir() && entry.Name()[0] != '.' {
				paths = append(paths, filepath.Join(in.Folder, entry.Name()))
			}
		}
		return paths, err
	})
	if err != nil {
		return "", err
	}
	invoices, err := astralis.FanoutAll(ctx, "extract-each", paths, 4, extract)
	if err != nil {
		return "", err
	}
	rows := [][]string{{"file", "vendor", "number", "date", "currency", "total", "error"}}
	for i, outcome := range invoices {
		if v := outcome.Value; outcome.Err == nil {
			rows = append(rows, []string{text(paths[i]), text(v.Vendor), text(v.Number), v.Date.String(), v.Currency, v.Total.String(), ""})
		} else {
			rows = append(rows, []string{text(paths[i]), "", "", "", "", "", text(outcome.Err.Error())})
		}
	}
	return astralis.DoIdempotent(ctx, "write", func(context.Context) (string, error) {
		sheet := bytes.NewBufferString("\uFEFF") // by which Excel knows UTF-8
		_ = csv.NewWriter(sheet).WriteAll(rows)  // a buffer takes anything
		return "invoices.csv", os.WriteFile("invoices.csv", sheet.Bytes(), 0o600)
	})
})

func extract(ctx context.Context, path string, _ int) (Invoice, error) {
	file, err := astralis.DoIdempotent(ctx, "read", func(context.Context) (model.File, error) {
		data, err := os.ReadFile(path)
		return model.File{Name: filepath.Base(path), Data: data}, err
	})
	if err != nil {
		return Invoice{}, err
	}
	prompt := "Copy these fields from the invoice. Give the currency as an ISO 4217 code, and the total with tax."
	return astralis.Infer[Invoice](ctx, "extract", astralis.Ask{Prompt: prompt, Files: []model.File{file}, Repairs: 2})
}

// formula matches what a spreadsheet would run, even one that splits cells at semicolons.
var formula = regexp.MustCompile(`(^|[;\t\r\n])([\s"]*[-+=@－＋＝＠])`)

// text makes a cell safe to open.
func text(cell string) string { return formula.ReplaceAllString(cell, "$1'$2") }

func main() { astralis.Main(workflow) }
