package tool

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
)

// A WebPage is what is at an address, as text.
type WebPage struct {
	// URL is where it was found, after any redirects.
	URL  string
	Text string
	// Cut says that Text is only the start of a page that is too large.
	Cut bool
}

// FetchDetails are the Details of the result of [Fetch]. They count bytes of the page's text.
type FetchDetails struct {
	URL   string `json:"url"`
	Shown int    `json:"shown"`
	Total int    `json:"total"`
	// NextOffset is the offset of the next part, or zero on the last.
	NextOffset int `json:"nextOffset,omitzero"`
}

// Fetch returns the tool "fetch", which gives a model the pages that get finds, a part at a
// time. Package tool/web has such a function, and decides which hosts may be reached. It is
// apart so that a program which fetches nothing links no HTTP client.
func Fetch(get func(ctx context.Context, url string) (WebPage, error)) Tool {
	type args struct {
		URL    string `json:"url"`
		Offset int    `json:"offset,omitzero" jsonschema:"minimum=0"`
	}
	var recent recentPages
	t := typed("fetch", "Read a web page as text.", func(ctx context.Context, call Call, in args) (Result, error) {
		page, found := recent.find(in.URL)
		if !found || in.Offset == 0 {
			var err error
			if page, err = get(ctx, in.URL); err != nil {
				return Result{}, err
			}
			page.Text = redact.FromContext(ctx, call.Secrets)().Text(page.Text) // before a cut can split a secret
			recent.keep(in.URL, page)
		}
		return page.part(in.URL, in.Offset, call.MaxBytes)
	})
	t.kind = KindFetch
	return t
}

// part returns as much of the page as fits, from an offset. It was asked for at the given address.
func (p WebPage) part(asked string, offset, maxBytes int) (Result, error) {
	total := len(p.Text)
	if offset > 0 && offset >= total {
		return Result{}, fmt.Errorf("the offset is past the end of the page, which has %d bytes of text", total)
	}
	var notes []string
	if p.URL != asked && offset == 0 {
		notes = append(notes, fmt.Sprintf("It is from %.300s.", p.URL))
	}
	if p.Cut {
		notes = append(notes, "The page is too large, so only its start can be read.")
	}
	for offset > 0 && !utf8.RuneStart(p.Text[offset]) {
		offset--
	}
	text := startOf(p.Text[offset:], place{maxBytes: maxBytes}.room(notes...))
	details := FetchDetails{URL: p.URL, Shown: len(text), Total: total}
	switch end := offset + len(text); {
	case total == 0:
		notes = append(notes, "The page has no text. It may need JavaScript, which is not run.")
	case end < total:
		details.NextOffset = end
		notes = append(notes, fmt.Sprintf("Showing bytes %d-%d of %d. Go on with offset=%d.", offset, end, total, end))
	}
	data, err := jsonx.Marshal(details)
	return Result{Text: appendNotes(text, notes), Details: data}, err
}

// startOf returns at most n bytes of a text. It cuts between lines, unless that costs too much.
func startOf(text string, n int) string {
	if len(text) <= n {
		return text
	}
	if end := strings.LastIndexByte(text[:n], '\n'); end > n/2 {
		return text[:end+1]
	}
	return string(wholeRunes([]byte(text[:n])))
}

// recentPages keeps the last few pages, so that the parts of a long one fit together and need no request.
type recentPages struct {
	mu    sync.Mutex
	pages []recentPage // oldest first
}

type recentPage struct {
	asked string
	page  WebPage
}

const maxRecentPages = 4

func (r *recentPages) find(asked string) (WebPage, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, recent := range slices.Backward(r.pages) {
		if recent.asked == asked {
			return recent.page, true
		}
	}
	return WebPage{}, false
}

func (r *recentPages) keep(asked string, page WebPage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pages = append(r.pages, recentPage{asked, page})
	r.pages = slices.Delete(r.pages, 0, max(0, len(r.pages)-maxRecentPages))
}
