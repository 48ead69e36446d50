package astralis_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/dev/pdftest"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// hashesOfFiles replies with the hash of each file in the request.
func hashesOfFiles(ctx context.Context, req *model.Request) (*model.Reply, error) {
	hashes := "files:"
	for _, m := range req.Messages {
		for _, file := range m.Content.Files() {
			hashes += " " + store.Hash(file.Data)
		}
	}
	return astralistest.Text(hashes)(ctx, req)
}

func asksAbout(files ...model.File) *flow {
	return define(func(ctx context.Context) (string, error) {
		return astralis.Infer[string](ctx, "ask", astralis.Ask{Prompt: "Look.", Files: files})
	})
}

// readsAndLooks has files in a step's result, a prompt and a tool's result.
func readsAndLooks(t *testing.T) (w *flow, replies script, want string) {
	invoice := pdftest.New("Invoice 7")
	picture := blankPNG(t, 3, 3)
	look := tool.Func("look", "Looks.", func(context.Context, none) (tool.Result, error) {
		return tool.Result{Text: "Here.", Images: []tool.Image{{MediaType: "image/png", Data: picture}}, PDFs: []model.File{{Data: invoice}}}, nil
	})
	w = define(func(ctx context.Context) (string, error) {
		file, err := astralis.DoIdempotent(ctx, "read", func(context.Context) (model.File, error) { return model.File{Data: invoice}, nil })
		if err != nil {
			return "", err
		}
		return astralis.Agent[string](ctx, "ask", astralis.Ask{Prompt: "Look.", Files: []model.File{file}}, astralis.Loop{Tools: allowAll(t, repeatable(look)), MaxTurns: 3})
	})
	want = strings.Join([]string{"files:", store.Hash(invoice), store.Hash(picture), store.Hash(invoice)}, " ")
	return w, script{"ask": {astralistest.Call("look", none{}), hashesOfFiles}}, want
}

func TestFilesSurviveACrashAtAnyLine(t *testing.T) {
	w, replies, want := readsAndLooks(t)
	// The reply depends on the request, since a resumed step starts a script anew.
	byRound := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		return replies["ask"][min(len(req.Messages)-1, 1)](ctx, req)
	}
	whole := new(disk)
	whole.succeeds(t, w, scripted(replies), want)
	if bytes.Contains(whole.data, []byte(base64.StdEncoding.EncodeToString([]byte("%PDF-1")))) {
		t.Errorf("the journal has the bytes of a file:\n%s", whole.data)
	}
	var kept []byte
	for line := range bytes.Lines(whole.data) {
		crashed := &disk{data: bytes.Clone(kept)}
		crashed.succeeds(t, w, scripted(script{"ask": {byRound, byRound}}), want)
		kept = append(kept, line...)
	}
}

func TestAJournalWithItsFilesInlineReplays(t *testing.T) {
	w, replies, want := readsAndLooks(t)
	d := new(disk)
	d.succeeds(t, w, scripted(replies), want)
	inline, err := runfile.Attach(d.data, d.Blob)
	must(t, err)
	if regexp.MustCompile(`"blob":`).Match(inline) {
		t.Fatalf("a file is still a blob:\n%s", inline)
	}
	got, err := (&disk{data: inline}).replay(t, w)
	must(t, err)
	equal(t, got, want)
}

func TestAFileIsStoredOnceForAllRuns(t *testing.T) {
	w, replies, want := readsAndLooks(t)
	dir := t.TempDir()
	var copies []os.FileInfo
	var paths []string
	for range 2 {
		opts := scripted(replies)
		opts.RunsDir = dir
		result, err := w.Run(t.Context(), none{}, opts)
		must(t, err)
		blobs, err := os.ReadDir(filepath.Join(filepath.Dir(result.Journal), store.Blobs))
		must(t, err)
		equal(t, len(blobs), 2)
		info, err := blobs[0].Info()
		must(t, err)
		copies = append(copies, info)
		paths = append(paths, result.Journal)
	}
	if !os.SameFile(copies[0], copies[1]) {
		t.Error("the second run has a copy of its own")
	}
	must(t, os.RemoveAll(filepath.Dir(paths[0])))
	result, err := w.Replay(t.Context(), paths[1])
	must(t, err)
	equal(t, result.Output, want)
}

func TestALostBlobIsNamed(t *testing.T) {
	w, replies, want := readsAndLooks(t)
	d := new(disk)
	d.succeeds(t, w, scripted(replies), want)
	for _, hash := range strings.Fields(want)[1:3] {
		path := d.save(t)
		blob := filepath.Join(filepath.Dir(path), store.Blobs, hash)
		must(t, os.WriteFile(blob, []byte("other"), 0o600))
		_, err := w.Replay(t.Context(), path)
		stopped(t, err, journal.UnknownOutcome, hash, "is damaged")
		must(t, os.Remove(blob))
		_, err = w.Replay(t.Context(), path)
		stopped(t, err, journal.UnknownOutcome, hash, "keep that folder beside the journal")
	}
}

func TestAChangedFileIsAnotherRequest(t *testing.T) {
	before := pdftest.New("Total 10")
	d := new(disk)
	d.succeeds(t, asksAbout(model.File{Data: before}), scripted(script{"ask": {hashesOfFiles}}), "files: "+store.Hash(before))
	_, err := d.replay(t, asksAbout(model.File{Data: pdftest.New("Total 90")}))
	stopped(t, err, journal.Diverged, store.Hash(before)[:8])
}

func TestAFileThatCannotBeSentFailsBeforeTheCall(t *testing.T) {
	invoice := pdftest.New("Invoice 7")
	for want, file := range map[string]model.File{
		`set "pdf": true`:         {Data: invoice},
		`set "images": true`:      {Data: blankPNG(t, 1, 1)},
		"a.pdf can't be sent":     {Name: "a.pdf", Data: []byte("<html>")},
		"cut short":               {Data: invoice[:100]},
		"it is empty":             {},
		"convert it to one":       {Data: []byte("PK\x03\x04\x00")},
		"not a PNG, JPEG, GIF or": {MediaType: "image/heic", Data: []byte("ftyp")},
	} {
		provider := &astralistest.Model{Info: model.Info{Name: "lab/text-only"}}
		_, err := new(disk).run(t, asksAbout(file), astralis.Options{Provider: provider})
		expect[*astralis.StepError](t, err, want)
		equal(t, len(provider.Requests()), 0)
	}
}

func TestATextFileIsPartOfThePrompt(t *testing.T) {
	for _, text := range []string{"a,b\n1,2\n", "\uFEFFa,b\r\n1,2\r\n"} {
		provider := &astralistest.Model{Script: script{"ask": {hashesOfFiles}}}
		new(disk).succeeds(t, asksAbout(model.File{Name: "t.csv", Data: []byte(text)}), astralis.Options{Provider: provider}, "files:")
		equal(t, provider.Requests()[0].Messages[0].Content.Text(), "<file name=\"t.csv\">\na,b\n1,2\n</file>\n\nLook.")
	}
}

func TestARefusalTakesOutAToolsFilesAndNeverThePrompts(t *testing.T) {
	w, replies, want := readsAndLooks(t)
	refuse := func(context.Context, *model.Request) (*model.Reply, error) {
		return nil, &model.Error{Status: 400, Message: "bad file"}
	}
	call := replies["ask"][0]
	new(disk).succeeds(t, w, scripted(script{"ask": {call, refuse, hashesOfFiles}}), "files: "+strings.Fields(want)[1])
	_, err := new(disk).run(t, w, scripted(script{"ask": {refuse, hashesOfFiles}}))
	expect[*astralis.GatewayError](t, err, "bad file")
}

func TestAFileWithASecretIsNotStored(t *testing.T) {
	const secret = "hunter2-hunter2"
	settings := model.File{Name: "app.ini", Data: []byte("password=" + secret)}
	plain := model.File{Name: "notes.txt", Data: []byte("Nothing private.")}
	w := define(func(ctx context.Context) (string, error) {
		// A worker's code runs again, so its result is only compared with the record.
		_, err := astralis.Fanout(ctx, "make", []int{1}, 1, func(context.Context, int, int) (model.File, error) { return settings, nil })
		if err != nil {
			return "", err
		}
		files, err := astralis.Do(ctx, "read", func(context.Context) ([]model.File, error) { return []model.File{plain, settings}, nil })
		if err != nil {
			return "", err
		}
		return astralis.Infer[string](ctx, "ask", astralis.Ask{Prompt: "Look.", Files: files})
	})
	provider := &astralistest.Model{Script: script{"ask": {hashesOfFiles}}}
	result, err := w.Run(t.Context(), none{}, astralis.Options{Provider: provider, RunsDir: t.TempDir(), Secrets: []string{secret}})
	must(t, err)
	equal(t, strings.Contains(provider.Requests()[0].Messages[0].Content.Text(), secret), true)
	blobs, err := os.ReadDir(filepath.Join(filepath.Dir(result.Journal), store.Blobs))
	must(t, err)
	equal(t, len(blobs), 1)
	equal(t, blobs[0].Name(), store.Hash(plain.Data))
	_, err = w.Replay(t.Context(), result.Journal)
	equal(t, stopped(t, err, journal.UnknownOutcome, "a secret was redacted"), "2")
}
