package tool

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/text/redact"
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
	secrets  []string
	hidden   func() redact.Set // all that is kept from the model
	maxBytes int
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

// The next four methods take a path that is relative to the place's root.

func (p place) absolute(name string) string { return filepath.Join(p.root, name) }

// judged returns a path as the rule judges it.
func (p place) judged(name string) string {
	if p.root == p.rule.Root {
		return name
	}
	return relativeTo(p.rule.Root, p.absolute(name))
}

// shown returns a path as a result gives it, which suits the next call as it is.
func (p place) shown(name string) string {
	name = p.judged(name)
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

// failure returns an error for a model, which names the path as the model knows it and not the
// system call.
func (p place) failure(verb string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; %s", err, p.adviceIfMissing())
	}
	return fmt.Errorf("can't %s %s: %w", verb, p, err)
}
