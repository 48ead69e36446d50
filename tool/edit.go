package tool

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/redact"
	"github.com/astralis-go/astralis/internal/search"
)

// Edit returns the tool "edit", which replaces exact passages of a file and
// leaves every other byte as it was.
func Edit() Tool {
	return changeTool("edit", "Replace passages of a file. Each oldText must occur exactly once, whitespace included, "+
		"in the file as it is before the call; add nearby lines to make it unique. Edits can't overlap. All apply, or none.", edit)
}

type editArgs struct {
	Path  string `json:"path"`
	Edits []struct {
		OldText string `json:"oldText"`
		NewText string `json:"newText"`
	} `json:"edits" jsonschema:"minItems=1"`
}

const maxEdits = 1000

func edit(old *document, args editArgs) (string, error) {
	switch {
	case old == nil:
		return "", fmt.Errorf("%w (write creates files)", fs.ErrNotExist)
	case search.IsBinary(old.text):
		return "", search.ErrBinary
	case len(args.Edits) > maxEdits:
		return "", fmt.Errorf("one call may have at most %d edits", maxEdits)
	}
	plain := toLF(old.text)
	var replacements []replacement
	for i, e := range args.Edits {
		passage := toLF(old.unmarked(e.OldText))
		start, err := findOnce(plain, passage, old.secrets)
		if err != nil {
			return "", fmt.Errorf("nothing was changed, because edits[%d].oldText %w", i, err)
		}
		r := replacement{start: start, end: start + len(passage), text: toLF(e.NewText)}
		if start == 0 {
			r.text = old.unmarked(r.text)
		}
		for j, other := range replacements {
			if r.start < other.end && other.start < r.end {
				return "", fmt.Errorf("nothing was changed, because edits[%d] and edits[%d] overlap; join them into one", j, i)
			}
		}
		replacements = append(replacements, r)
	}
	slices.SortFunc(replacements, func(a, b replacement) int { return a.start - b.start })
	text := old.splice(replacements...)
	if text == old.text {
		return "", errors.New("the edits leave the file as it is; newText must differ from oldText")
	}
	return text, nil
}

// findOnce returns the offset of a passage. Its error completes "oldText ...".
func findOnce(text, passage string, secrets []string) (int, error) {
	if passage == "" {
		return 0, errors.New("is empty; to insert text, repeat a line beside it, and to fill an empty file, use write")
	}
	first := strings.Index(text, passage)
	switch {
	case first < 0 && strings.Contains(passage, redact.Marker):
		return 0, fmt.Errorf("holds %s, which stands for a hidden value; match only the text before or after it", redact.Marker)
	case first < 0:
		return 0, fmt.Errorf("is not in the file. %s", nearest(text, passage, secrets))
	}
	if gap := strings.Index(text[first+1:], passage); gap >= 0 {
		return 0, fmt.Errorf("occurs more than once, first at lines %d and %d; add nearby lines to make it unique",
			lineAt(text, first), lineAt(text, first+1+gap))
	}
	return first, nil
}

func lineAt(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }
