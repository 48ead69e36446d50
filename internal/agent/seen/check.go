package seen

import (
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/internal/text/search"
	"github.com/astralis-go/astralis/internal/text/textdiff/unified"
	"github.com/astralis-go/astralis/tool"
)

// A Refusal is a write that would have replaced what the model has not seen. As JSON
// it is the details of the call's result, where [Files.Note] finds it.
type Refusal struct {
	Path string `json:"path"`
	// Seen is the text of the file, if the message has all of it that the model lacked.
	Seen *string `json:"seen,omitempty"`

	message string
}

func (r *Refusal) Error() string { return r.message }

// Check returns a [*Refusal] if a write would lose text, or a change to it, that the
// model has not seen. Redact is what is done to any text before the model gets it.
func (f *Files) Check(w tool.Overwrite, redact func(string) string) error {
	if search.IsBinary(w.Old) {
		return &Refusal{Path: w.Path, message: "it is a binary file, which you can't have seen; if it is meant to go, remove it first"}
	}
	file, texts := f.known(w.Path)
	known := terminated(redact(strings.ReplaceAll(file.text, unread, ""))) // the model may have written a secret itself
	current := terminated(toLF(redact(w.Old)))
	content := terminated(toLF(redact(w.New)))
	if current == content || current == known {
		return nil
	}
	if file.hashAfterCalls == hashOf(w.Old) && file.explainedByCommands(current) {
		return nil
	}
	q := quotesOf(file, texts, current)
	if file.wholeAt == 0 {
		known += q.restored(current, content)
	}
	if known == "" && (strings.TrimSpace(current) == "" || strings.Contains(content, current)) {
		return nil // there is nothing to lose
	}
	diff := unified.Compare(known, current)
	if q.cover(diff) {
		return nil
	}
	return refuse(w, file, current, diff.String())
}

// A refusal shows a whole diff of up to maxDiffBytes, and maxStartBytes of a longer one.
const (
	maxDiffBytes  = 16 << 10
	maxStartBytes = 2 << 10
)

// refuse tells the model what it lacks. If all of the diff fits, the file then counts as seen.
func refuse(w tool.Overwrite, file knownFile, current, diff string) *Refusal {
	why := "it has changed since you last saw it, perhaps by the user's hand"
	if file.wholeAt == 0 {
		why = "it exists, and has text that you have not seen"
	}
	room := maxDiffBytes
	if w.MaxBytes > 0 {
		const words = 400 // of the message
		room = max(0, min(room, w.MaxBytes-words-len(w.Path)))
	}
	if len(diff) <= room {
		return &Refusal{Path: w.Path, Seen: &current, message: fmt.Sprintf("%s. Nothing was written. Keep what should stay, with edit or by "+
			"writing again with overwrite; there is no need to read it. From what you knew to what is there:\n%s", why, diff)}
	}
	start := diff[:min(room, maxStartBytes)]
	start = start[:strings.LastIndexByte(start, '\n')+1]
	return &Refusal{Path: w.Path, message: fmt.Sprintf("%s. Nothing was written. Read it first, or use edit; if all of it is meant to go, remove it first. "+
		"From what you knew to what is there:\n%s[%d more lines differ or follow]", why, start, strings.Count(diff[len(start):], "\n"))}
}
