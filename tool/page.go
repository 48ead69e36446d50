package tool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/search"
)

// The bounds on one result of a file tool.
const (
	maxPageBytes = 32 << 10
	maxPageItems = 1024
)

// room returns how many bytes the text of a page may have, if these notes follow it.
func (p place) room(notes ...string) int {
	const (
		usualNotes = 160 // where the page stands, and that some bytes are not UTF-8
		least      = 40
	)
	if p.maxBytes == 0 {
		return maxPageBytes
	}
	room := p.maxBytes - usualNotes
	for _, note := range notes {
		room -= shownSize(note) + len("\n[]")
	}
	return min(max(room, least), maxPageBytes)
}

// shownSize returns the length of a text once [Page.result] has made it UTF-8.
func shownSize(text string) int { return len(strings.ToValidUTF8(text, "\ufffd")) }

// A Page is the [Result.Details] of read, ls, find and grep. It counts lines,
// entries, files and matching lines respectively, or files for grep's filesOnly.
type Page struct {
	// Path is relative to the root, or absolute if it lies outside.
	Path  string `json:"path"`
	Shown int    `json:"shown"`
	// Total is absent when read has not been to the end of a very large file.
	Total *int `json:"total,omitempty"`
	// NextOffset is the offset of the next page, or zero on the last.
	NextOffset int `json:"nextOffset,omitzero"`
	// CutLines counts lines that are shown only in part.
	CutLines int `json:"cutLines,omitzero"`
	// Skipped counts what was not looked into, by the reason.
	Skipped map[Omission]int `json:"skipped,omitempty"`
}

// result adds notes, each on a line in brackets, to the text of a page.
func (p Page) result(text string, notes ...string) (Result, error) {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\ufffd")
		notes = append(notes, "Bytes that are not UTF-8 are shown as \ufffd.")
	}
	if len(notes) > 0 {
		text = strings.TrimSuffix(appendNotes(text, notes), "\n")
	}
	details, err := jsonx.Marshal(p)
	return Result{Text: text, Details: details}, err
}

// paging holds the arguments that choose a page of a list.
type paging struct {
	Limit  int `json:"limit,omitzero" jsonschema:"minimum=0"`
	Offset int `json:"offset,omitzero" jsonschema:"minimum=0"`
}

// pageSize returns how many items a page may have, given a call's limit, which may be zero.
func pageSize(limit, usual int) int { return min(cmp.Or(limit, usual), maxPageItems) }

// locate records where a page stands in its list, and says so unless it is the whole.
func (p *Page) locate(offset, total int, noun string) []string {
	p.Total = &total
	switch end := offset + p.Shown; {
	case total == 0:
		return []string{"No " + noun + "."}
	case offset >= total:
		return []string{fmt.Sprintf("The offset is past the last of the %d %s.", total, noun)}
	case end < total:
		p.NextOffset = end
		return []string{fmt.Sprintf("Showing %d-%d of %d %s. Go on with offset=%d.", offset+1, end, total, noun, end)}
	}
	return nil
}

// listResult returns one page of a list, an item to a line.
func listResult(at place, items []string, want paging, noun string, left *omissions) (Result, error) {
	page := Page{Path: at.recorded(at.path), Skipped: left.counts()}
	room := at.room(left.notes()...)
	var text strings.Builder
	for _, item := range items[min(want.Offset, len(items)):] {
		item = displayName(item)
		if page.Shown == pageSize(want.Limit, 500) || page.Shown > 0 && text.Len()+len(item) >= room {
			break
		}
		text.WriteString(item + "\n")
		page.Shown++
	}
	notes := page.locate(want.Offset, len(items), noun)
	return page.result(text.String(), append(notes, left.notes()...)...)
}

// An Omission is a reason why ls, find or grep did not look into something.
type Omission string

// The omissions.
const (
	Ignored    Omission = "ignored"    // an ignore file covers it
	Excluded   Omission = "excluded"   // the path rule would refuse it
	Guarded    Omission = "guarded"    // the path rule would ask first
	Binary     Omission = "binary"     // it is not text
	Link       Omission = "link"       // it is a symbolic link
	Unreadable Omission = "unreadable" // opening or reading it failed
	LongLines  Omission = "longLines"  // only the start of some line was searched
)

// omissions collects what was skipped, so that a search never passes for more
// complete than it was. It is safe for concurrent use.
type omissions struct {
	mu    sync.Mutex
	paths map[Omission][]string
}

func (o *omissions) add(why Omission, name string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.paths == nil {
		o.paths = map[Omission][]string{}
	}
	o.paths[why] = append(o.paths[why], name)
}

func (o *omissions) counts() map[Omission]int {
	counts := map[Omission]int{}
	for why, paths := range o.paths {
		counts[why] = len(paths)
	}
	return counts
}

// omissionNotes are formats of some of the paths, of their count, and of the MiB that are searched of a line.
var omissionNotes = map[Omission]string{
	Ignored:    "Skipped as ignored: %[1]s. To search one, give it as path.",
	Excluded:   "Entries that the policy excludes: %[2]d.",
	Guarded:    "Skipped as they may hold secrets: %[1]s. Giving one as path asks the user.",
	Binary:     "Binary files skipped: %[2]d.",
	Link:       "Links not followed: %[1]s.",
	Unreadable: "Could not be read: %[1]s.",
	LongLines:  "Only the first %[3]d MiB of a line were searched in: %[1]s.",
}

func (o *omissions) notes() (notes []string) {
	for _, why := range slices.Sorted(maps.Keys(o.paths)) {
		notes = append(notes, fmt.Sprintf(omissionNotes[why], examples(o.paths[why]), len(o.paths[why]), search.MaxLineBytes>>20))
	}
	return notes
}

// examples names the few paths that are nearest the top.
func examples(paths []string) string {
	const few = 4
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	var names []string
	for _, name := range paths[:min(len(paths), few)] {
		names = append(names, displayName(name))
	}
	if len(paths) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-few)
	}
	return strings.Join(names, ", ")
}
