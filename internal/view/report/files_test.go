package report_test

import (
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/dev/pdftest"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/view/report"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

func TestThePageHoldsEachFileOnceAndNoVector(t *testing.T) {
	files := []model.File{{Data: pdftest.New("Invoice 7")}, {Data: []byte("a private text")}}
	script := at.Script{"ask": {at.Text("Done.")}, "embed": {at.Vectors(func(string) []float32 { return []float32{1} })}}
	result, err := astralis.Define("look", func(ctx context.Context, files []model.File) (string, error) {
		if _, err := astralis.Embed(ctx, "embed", astralis.Embedding{Texts: []string{"a", "b"}}); err != nil {
			return "", err
		}
		return astralis.Infer[string](ctx, "ask", astralis.Ask{Prompt: "Look.", Files: files[:1]})
	}).Run(t.Context(), files, at.Options(t, script))
	if err != nil {
		t.Fatal(err)
	}
	wantCounts := func(counts map[string]int) {
		t.Helper()
		var page strings.Builder
		run, err := journal.Load(result.Journal)
		if err == nil {
			err = report.Write(&page, run, 0)
		}
		if err != nil {
			t.Fatal(err)
		}
		for text, want := range counts {
			if got := strings.Count(page.String(), text); got != want {
				t.Errorf("the page has %.40q %d times, want %d", text, got, want)
			}
		}
	}
	encoded := base64.StdEncoding.EncodeToString
	wantCounts(map[string]int{encoded(files[0].Data): 1, encoded(files[1].Data): 0, `"vectors":2`: 2, `"vectors":[`: 0})
	if err := os.RemoveAll(filepath.Join(filepath.Dir(result.Journal), store.Blobs)); err != nil {
		t.Fatal(err)
	}
	wantCounts(map[string]int{"keep that folder beside the journal": 2})
}
