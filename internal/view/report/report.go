// Package report writes a run as one self-contained HTML page.
//
// The page carries the journal's events as they were recorded, each once, with
// an outline of the steps. Its script lays out only what is on screen, so the
// file is linear in the journal and a large run opens as a small one does.
package report

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

var (
	//go:embed page/page.html
	page string
	//go:embed page/style.css
	style string
	//go:embed page/*.js
	scripts embed.FS
)

// joinScripts returns the page's scripts as one, each after those that it uses.
func joinScripts() string {
	script := `"use strict";`
	for _, name := range []string{"data", "dom", "events", "charts", "detail", "tree", "main"} {
		text, _ := scripts.ReadFile("page/" + name + ".js") // it is embedded
		script += string(text)
	}
	return script
}

// eventsPerBlock is how many events the page reads, or searches, at a time.
const eventsPerBlock = 1024

// Write writes the page for a run. It opens at the event with the given seq, unless that is 0.
func Write(w io.Writer, run *journal.Run, seq int) error {
	outline, err := newOutline(run)
	if err != nil {
		return err
	}
	outline.At = seq
	outlineJSON, err := jsonx.Marshal(outline)
	if err != nil {
		return err
	}
	script := joinScripts()

	out := bufio.NewWriterSize(w, 256<<10) // it keeps its first error for Flush
	_, _ = strings.NewReplacer(
		"{{policy}}", fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src %s; script-src %s", allow(style), allow(script)),
		"{{title}}", html.EscapeString(run.Start.Workflow+" · "+run.ID),
		"{{style}}", style,
	).WriteString(out, page)

	_, _ = fmt.Fprintf(out, `<script type="application/json" id="outline">%s`, inert(outlineJSON))
	for events := range slices.Chunk(run.Events, eventsPerBlock) {
		_, _ = out.WriteString("</script>\n" + `<script type="application/jsonl" class="events">`)
		for _, e := range events {
			_, _ = fmt.Fprintf(out, "[%d,%s,%s]\n", outline.clock[e.Seq], inert(jsonx.AppendString(nil, string(e.Type))), inert(withoutVectors(e)))
		}
	}
	_, _ = out.WriteString("</script>\n")
	writeFiles(out, run)
	_, _ = out.WriteString("<script>" + script + "</script>\n")
	return out.Flush()
}

// allow returns the source expression by which a content security policy admits just this text.
func allow(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// inert returns JSON in a form that can't end the element that holds it.
func inert(json []byte) []byte {
	if !bytes.Contains(json, []byte("<")) {
		return json // or a report would make a copy of the whole journal
	}
	return bytes.ReplaceAll(json, []byte("<"), []byte(`\u003c`))
}

// Save is [Write] to a private file, unless that would replace a journal.
func Save(path string, run *journal.Run, seq int) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if _, err := journal.Peek(path); err == nil {
			return fmt.Errorf("%s is a journal, and the report would replace it: give --out another file", path)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600) // as private as the journal
	if err != nil {
		return err
	}
	return errors.Join(Write(f, run, seq), f.Close())
}
