package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/internal/text/suggest"
)

// A place is a path that its rule has admitted. It had no links in it then, so
// one that is met on the way there was swapped in since, and is refused.
type place struct {
	rule  *PathRule
	root  string // the rule's Root, or a folder above a path outside that; it has no links either
	path  string // relative to root
	named string // the absolute path, before its links were resolved

	climbs   bool // it was named from "..", and so are the results
	approved bool // it lies outside, and a person has said yes to that

	// These are of the call that works there.
	secrets   []string
	hidden    func() redact.Set // all that is kept from the model
	maxBytes  int
	takesPDFs bool
}

// placeOf returns the place of a path that the rule has judged. One outside Root is reached
// from the highest folder that can be opened.
func (r *PathRule) placeOf(name string) place {
	if !filepath.IsAbs(name) {
		return place{rule: r, root: r.Root, path: name}
	}
	root := name
	for root != "/" && !posix.IsClosed(filepath.Dir(root)) {
		root = filepath.Dir(root)
	}
	return place{rule: r, root: root, path: relativeTo(root, name)}
}

// The next five methods take a path that is relative to the place's root.

func (p place) absolute(name string) string { return filepath.Join(p.root, name) }

// judged returns a path as the rule judges it.
func (p place) judged(name string) string {
	if p.root == p.rule.Root {
		return name
	}
	return relativeTo(p.rule.Root, p.absolute(name))
}

// recorded returns a path as the details of a result give it.
func (p place) recorded(name string) string { return p.rule.nameOf(p.judged(name)) }

// shown returns a path as a result gives it, which suits the next call as it is.
func (p place) shown(name string) string {
	name = p.recorded(name)
	if p.climbs && filepath.IsAbs(name) {
		name, _ = filepath.Rel(p.rule.Root, name) // both are absolute
	}
	return name
}

// omission returns why the rule keeps an entry from a search, or "" if it does not.
func (p place) omission(name string, folder bool) Omission {
	name = p.judged(name)
	decision := p.rule.decide(name, folder)
	switch {
	case !decision.allowed || p.rule.denies(name):
		return Excluded
	case decision.question != "" && !p.approved:
		return Guarded
	}
	return ""
}

// String returns the place's own path, for a message.
func (p place) String() string { return displayName(p.shown(p.path)) }

// failure returns an error for a model, which names the path as the model knows it and not the system call.
func (p place) failure(verb string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if errors.Is(err, fs.ErrNotExist) {
		advice := "relative paths start at the top of the workspace"
		if near := p.nearPaths(); len(near) > 0 {
			advice = "did you mean " + examples(near) + "?"
		}
		err = fmt.Errorf("%w; %s", err, advice)
	}
	return fmt.Errorf("can't %s %s: %w", verb, p, err)
}

// fileTool makes a tool that works at the place which its path rule admitted.
func fileTool[In any](name, description string, run func(context.Context, place, In) (Result, error)) Tool {
	t := typed(name, description, placed(name, run))
	t.kind = KindOf(name)
	t.ReadOnly = t.kind != KindEdit
	t.Repeatable = t.kind != KindEdit // a second edit would not find its text, and a second write would find a file
	return t
}

// placed adapts a function that works at a place. Its errors then name the verb and the path.
func placed[In, Out any](verb string, run func(context.Context, place, In) (Out, error)) func(context.Context, Call, In) (Out, error) {
	return func(ctx context.Context, call Call, in In) (out Out, err error) {
		if call.place.rule == nil {
			return out, errors.New("a file tool runs only from a Set, whose PathRule says where it works")
		}
		call.place.secrets = call.Secrets
		call.place.hidden = redact.FromContext(ctx, call.Secrets)
		call.place.maxBytes = call.MaxBytes
		call.place.takesPDFs = call.TakesPDFs
		err = ctx.Err()
		if err == nil {
			out, err = run(ctx, call.place, in)
		}
		if err != nil {
			return out, call.place.failure(verb, err)
		}
		return out, nil
	}
}

// displayName quotes a name that could pass for several lines, or is not text.
func displayName(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// runeStart moves an offset back to the start of the character that it is in.
func runeStart[Text string | []byte](text Text, offset int) int {
	for i := offset; i > offset-utf8.UTFMax && i >= 0 && i < len(text); i-- {
		if utf8.RuneStart(text[i]) {
			return i
		}
	}
	return offset
}

// nearPaths returns the paths that exist, that the rule shows, and that differ from
// the place's by a slip in the first name that is missing.
func (p place) nearPaths() (near []string) {
	whole := p.absolute(p.path)
	missing := missingPart(whole)
	folder := relativeTo(p.root, strings.TrimSuffix(whole, missing)+"/")
	if missing == "" || filepath.IsAbs(folder) {
		return nil
	}
	name, rest, _ := strings.Cut(missing[1:], "/")
	entries, _ := os.ReadDir(p.absolute(folder)) // what can't be listed has none
	for _, entry := range entries {
		if !isNear(looseName(name), looseName(entry.Name())) {
			continue
		}
		candidate := path.Join(folder, entry.Name(), rest)
		// The rule has not judged where a link leads, so none is looked through.
		target, err := realpath.Resolve(p.absolute(candidate))
		if err == nil && target == p.absolute(candidate) && dirs.Exists(target) && p.omission(candidate, dirs.IsFolder(target)) == "" {
			near = append(near, p.shown(candidate))
		}
	}
	return near
}

// isNear reports whether two names differ by a slip, or only in their extensions.
func isNear(typed, name string) bool {
	stem := strings.TrimSuffix(typed, path.Ext(typed))
	if stem != "" && strings.EqualFold(stem, strings.TrimSuffix(name, path.Ext(name))) {
		return true
	}
	// An extension that they share would make any two short names close.
	if stem != "" && path.Ext(typed) == path.Ext(name) {
		typed = stem
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	// So would two slips, unless the names at least start alike.
	if len(typed) < 3 || len(typed) < 6 && !strings.HasPrefix(strings.ToLower(name), strings.ToLower(typed[:1])) {
		return false
	}
	return suggest.Nearest(typed, []string{name}) != ""
}
