package tool

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/internal/text/search"
)

// Edit returns the tool "edit", which replaces exact passages of a file and
// leaves every other byte as it was.
func Edit() Tool {
	return changeTool("edit", "Replace passages of a file. Each oldText must occur exactly once, whitespace included, "+
		"in the file as it is before the call; add nearby lines to make it unique, or set replaceAll. Edits can't overlap. "+
		"All apply, or none. For many files, send the calls in one reply.", edit)
}

type editArgs struct {
	Path  string    `json:"path"`
	Edits []oneEdit `json:"edits" jsonschema:"minItems=1"`
}

type oneEdit struct {
	OldText    string `json:"oldText"`
	NewText    string `json:"newText"`
	ReplaceAll bool   `json:"replaceAll,omitzero"`
}

const (
	maxEdits        = 1000
	maxReplacements = 100_000
	maxExcerpts     = 5 // bad edits of one call that are shown the nearest text
)

// edit returns a file's text with all of a call's edits made, or an error that lists each that can't be.
func edit(old *document, args editArgs) (text, remark string, err error) {
	switch {
	case old.info == nil:
		return "", "", fmt.Errorf("%w (write creates files)", fs.ErrNotExist)
	case search.IsBinary(old.text), old.isBrokenUTF16():
		return "", "", search.ErrBinary
	case len(args.Edits) > maxEdits:
		return "", "", fmt.Errorf("one call may have at most %d edits", maxEdits)
	}
	plan := editPlan{file: old, text: toLF(old.text), onlyASCII: old.hasOtherEncoding(), secrets: old.at.hidden()}
	plan.visible = plan.secrets.Mask(plan.text)
	for i, e := range args.Edits {
		if err := plan.add(i, e); err != nil {
			plan.problems = append(plan.problems, fmt.Sprintf("edits[%d].oldText %v", i, err))
		}
	}
	plan.order()
	switch {
	case len(plan.problems) == 1:
		return "", "", errors.New("nothing was changed, because " + plan.problems[0])
	case len(plan.problems) > 1:
		return "", "", errors.New("nothing was changed, because:\n\n" + strings.Join(plan.problems, "\n\n"))
	case plan.addedBytes > maxChangedBytes:
		return "", "", errTooLarge
	}
	text = old.splice(plan.planned...)
	if text == old.text {
		return "", "", errors.New("the edits leave the file as it is; newText must differ from oldText")
	}
	return text, plan.remark, nil
}

// An editPlan gathers the replacements that a call asks for, and all that is wrong with them.
type editPlan struct {
	file      *document
	text      string // of the file, after toLF
	onlyASCII bool   // the file has an encoding that is not known
	secrets   redact.Set
	visible   string // text, with its secrets masked

	planned    []replacement
	addedBytes int
	problems   []string
	remark     string
}

// add plans one edit. Its error completes "oldText ...".
func (p *editPlan) add(index int, e oneEdit) error {
	if p.onlyASCII {
		if err := checkASCII(e); err != nil {
			return err
		}
	}
	passage := toLF(p.file.unmarked(e.OldText))
	starts, err := p.find(passage, e.ReplaceAll)
	if err != nil {
		return err
	}
	newText := toLF(e.NewText)
	for _, start := range starts {
		r := replacement{start: start, end: start + len(passage), text: newText, edit: index}
		if start == 0 {
			r.text = p.file.unmarked(r.text)
		}
		p.planned = append(p.planned, r)
		p.addedBytes += len(r.text)
	}
	if e.ReplaceAll {
		p.remark += fmt.Sprintf("\nOccurrences replaced by edits[%d]: %d.", index, len(starts))
		if words := p.wordsAround(passage, starts); len(words) > 0 {
			p.remark += " That also changed these longer names: " + examples(words) + "."
		}
	}
	return nil
}

// find returns where a passage starts: each place if all are wanted, or else the only one.
// It does not look inside a secret, which a chance match would both spoil and lay bare.
func (p *editPlan) find(passage string, all bool) (starts []int, _ error) {
	if passage == "" {
		return nil, errors.New("is empty; to insert text, repeat a line beside it, and to fill an empty file, use write")
	}
	text := p.visible
	if p.secrets.Text(passage) != passage {
		text = p.text // it spells out a secret, so the model knows that one
	}
	count := strings.Count(text, passage)
	if count == 0 {
		return nil, p.notFound(passage)
	}
	first := strings.Index(text, passage)
	if gap := strings.Index(text[first+1:], passage); gap >= 0 && !all {
		return nil, fmt.Errorf("occurs more than once, first at lines %d and %d; add nearby lines to make it unique, or set replaceAll",
			lineAt(p.text, first), lineAt(p.text, first+1+gap))
	}
	if len(p.planned)+count > maxReplacements {
		return nil, fmt.Errorf("occurs %d times, and one call may replace at most %d passages", count, maxReplacements)
	}
	from := 0
	for range count {
		start := from + strings.Index(text[from:], passage)
		if p.onlyASCII && maySplitCharacter(p.text, start) {
			return nil, fmt.Errorf("starts, at line %d, with a byte that may be the second half of a character, since the file is not UTF-8; "+
				"start it elsewhere, not straight after a character outside ASCII", lineAt(p.text, start))
		}
		starts = append(starts, start)
		from = start + len(passage)
	}
	return starts, nil
}

// notFound says why a passage did not match, with the nearest text if that may help. Its error
// completes "oldText ...".
func (p *editPlan) notFound(passage string) error {
	for _, marker := range append(redact.Markers(passage), base64Marker) {
		if strings.Contains(passage, marker) {
			return fmt.Errorf("holds %s, which stands for a hidden value; match only the text before or after it", marker)
		}
	}
	if strings.Contains(p.text, passage) {
		return errors.New("matches only where a value is hidden from you; match the text before or after that")
	}
	if len(p.problems) >= maxExcerpts {
		return errors.New("is not in the file")
	}
	excerpt := nearest(p.text, passage, p.file.at.secrets)
	if isNotebook(p.file.at.path) {
		excerpt = hideBase64(excerpt, p.file.at.secrets)
	}
	return fmt.Errorf("is not in the file. %s", excerpt)
}

// wordsAround returns the longer names that a name is part of at these offsets,
// which a rename may not have meant to change.
func (p *editPlan) wordsAround(name string, starts []int) []string {
	const reach = 40 // bytes to each side; what goes on for longer is not a name
	if strings.TrimFunc(name, isNameChar) != "" {
		return nil
	}
	var words []string
	for _, start := range starts {
		end := start + len(name)
		before := p.text[max(0, start-reach):start]
		after := p.text[end:min(len(p.text), end+reach)]
		from := start - len(before) + len(strings.TrimRightFunc(before, isNameChar))
		to := end + len(after) - len(strings.TrimLeftFunc(after, isNameChar))
		if p.text[from:to] != name && start-from < reach && to-end < reach {
			from, to = redact.Widen(p.file.at.secrets, p.text, from, to)
			words = append(words, p.text[from:to])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

func isNameChar(c rune) bool { return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) }

// order sorts the replacements as they lie in the file, and adds a problem for
// each edit that overlaps one before it there.
func (p *editPlan) order() {
	slices.SortStableFunc(p.planned, func(a, b replacement) int { return a.start - b.start })
	reported := map[[2]int]bool{}
	var furthest replacement
	for _, r := range p.planned {
		pair := [2]int{min(r.edit, furthest.edit), max(r.edit, furthest.edit)}
		if r.start < furthest.end && !reported[pair] {
			reported[pair] = true
			p.problems = append(p.problems, fmt.Sprintf("edits[%d] and edits[%d] overlap at line %d; join them into one",
				pair[0], pair[1], lineAt(p.text, r.start)))
		}
		if r.end > furthest.end {
			furthest = r
		}
	}
}

func lineAt(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }
