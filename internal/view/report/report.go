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
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"strconv"
	"strings"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

var (
	//go:embed page/page.html
	page string
	//go:embed page/style.css
	style string
	//go:embed page/data.js
	dataScript string
	//go:embed page/dom.js
	domScript string
	//go:embed page/events.js
	eventsScript string
	//go:embed page/charts.js
	chartsScript string
	//go:embed page/detail.js
	detailScript string
	//go:embed page/tree.js
	treeScript string
	//go:embed page/main.js
	mainScript string
)

// eventsPerBlock is how many events the page reads, or searches, at a time.
const eventsPerBlock = 1024

// Write writes the page for a run.
func Write(w io.Writer, run *journal.Run) error {
	clock := newClock(run)
	outline, err := newOutline(run, clock)
	if err != nil {
		return err
	}
	outlineJSON, err := jsonx.Marshal(outline)
	if err != nil {
		return err
	}
	script := `"use strict";` + dataScript + domScript + eventsScript + chartsScript + detailScript + treeScript + mainScript

	out := bufio.NewWriterSize(w, 256<<10) // it keeps its first error for Flush
	_, _ = strings.NewReplacer(
		"{{policy}}", fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src %s; script-src %s", allow(style), allow(script)),
		"{{title}}", html.EscapeString(run.Start.Workflow+" · "+run.ID),
		"{{style}}", style,
	).WriteString(out, page)

	text := append(appendInert([]byte(`<script type="application/json" id="outline">`), outlineJSON), "</script>\n"...)
	for from := 0; from < len(run.Events); from += eventsPerBlock {
		text = append(text, `<script type="application/jsonl" class="events">`...)
		for _, e := range run.Events[from:min(from+eventsPerBlock, len(run.Events))] {
			text = strconv.AppendInt(append(text, '['), clock[e.Seq], 10)
			text = appendInert(append(text, ','), jsonx.AppendString(make([]byte, 0, 32), string(e.Type)))
			text = append(appendInert(append(text, ','), e.Data), "]\n"...)
		}
		_, _ = out.Write(append(text, "</script>\n"...))
		text = text[:0]
	}
	_, _ = out.WriteString("<script>" + script + "</script>\n")
	return out.Flush()
}

// allow returns the source expression by which a content security policy admits just this text.
func allow(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// appendInert appends JSON in a form that can't end the element that holds it.
func appendInert(dst, json []byte) []byte {
	for {
		before, after, found := bytes.Cut(json, []byte("<"))
		if dst = append(dst, before...); !found {
			return dst
		}
		dst, json = append(dst, `\u003c`...), after
	}
}
