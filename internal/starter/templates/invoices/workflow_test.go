package main

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
)

func TestEachFileGetsARow(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("in", 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"a.txt": "Invoice 7", "empty.pdf": "", ".DS_Store": "x"} {
		if err := os.WriteFile(filepath.Join("in", name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	// The first answer has no such date, so the model is asked again.
	model := &astralistest.Model{Script: astralistest.Script{"extract": {
		astralistest.Text(`{"vendor":"Acme","number":"7","date":"2026-02-30","currency":"EUR","total":-12.10}`),
		astralistest.Text(`{"vendor":"=1+1","number":"7;@A1","date":"2026-02-03","currency":"EUR","total":-12.10}`),
	}}}
	result, err := workflow.Run(t.Context(), Input{Folder: "in"}, astralis.Options{Provider: model, RunsDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}

	sheet, err := os.ReadFile(result.Output)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(sheet))).ReadAll()
	if err != nil || len(rows) != 3 {
		t.Fatalf("the sheet is %q: %v", sheet, err)
	}
	want := []string{filepath.Join("in", "a.txt"), "'=1+1", "7;'@A1", "2026-02-03", "EUR", "-12.10", ""}
	if !slices.Equal(rows[1], want) {
		t.Errorf("the invoice's row is %q, want %q", rows[1], want)
	}
	if problem := rows[2][6]; !strings.Contains(problem, "it is empty") {
		t.Errorf("the empty file's error is %q", problem)
	}
}
