package main

import (
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/astralis-go/astralis/astralistest"
)

func TestItExtractsEachFileAndReplaysWithoutThem(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"b.TXT": {Data: []byte("Mill, 7 EUR")}, "a.txt": {Data: []byte("Forge, $12.50")}, "logo.png": {}}); err != nil {
		t.Fatal(err)
	}
	want := []Invoice{{"a.txt", Fields{"Forge", 12.5, "USD"}}, {"b.TXT", Fields{"Mill", 7, "EUR"}}}
	result, err := workflow.Run(t.Context(), Input{dir}, astralistest.Options(t, astralistest.Script{
		"extract-a.txt": {astralistest.Answer(want[0].Fields)},
		"extract-b.TXT": {astralistest.Answer(want[1].Fields)},
	}))
	if err != nil || !slices.Equal(result.Output, want) {
		t.Fatal(result.Output, err)
	}

	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	astralistest.Replay(t, workflow, result.Journal)
}
