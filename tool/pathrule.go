package tool

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/sandbox"
)

// A PathRule confines a path argument to part of one folder. Symbolic links are
// resolved first. The built-in file tools work in their rule's Root, and ls, find
// and grep also leave out of their results whatever the rule would refuse.
// It needs Linux or macOS: on Windows, [NewSet] fails.
type PathRule struct {
	// Root is an existing folder. A relative one starts at the working folder.
	Root string
	// Origin, if set, is the real path of the folder that Root is a copy of. A built-in
	// file tool takes paths as if Root were there.
	Origin string
	// Allow lists globs relative to Root: * stays within a folder, ** crosses them.
	Allow []string
	// Deny lists globs that outrank Allow. They match in any letter case, and
	// cover everything in a folder that they match.
	Deny []string
	// AskFirst, if set, picks the files that need a person's yes, such as
	// [IsSecret]. It is given paths as [Request.Path] has them. Grep leaves such
	// files out, and says so, unless it was given one as its path.
	AskFirst func(path string) bool
	// Outside, if set, decides about a path out of Root, which is otherwise refused.
	// It is given an absolute path with no links in it, and is consulted concurrently
	// for each entry of a folder too. A yes to a folder covers what is in it.
	Outside func(path string) Decision
	// Scratch, if set, is given each path that a built-in file tool is called with. If
	// it returns a folder, as [sandbox.World.Scratch] does for /tmp, the tool works in that,
	// whatever Allow, Deny and Outside say. So tools and commands mean one file by one name.
	Scratch func(path string) (sandbox.Scratch, bool)
	// Lenient lets a built-in file tool take a path as people type it: in quotes,
	// after "@", from "~", as a file URL, or with plain spaces and apostrophes for
	// unusual ones. A name that exists always means itself, and the rule judges the
	// file that will be used.
	Lenient bool
	// Arg names the argument to check. The default is "path".
	Arg string
	// Default is checked when the argument is absent. For ls, find and grep it is
	// "." unless set; for other tools an absent argument is otherwise refused.
	Default string

	// rootName, if set, is the name of Root in results. The rule is then for a scratch folder.
	rootName string
}

const (
	maxPathBytes = 4096
	maxLinks     = 40 // as many as Linux follows
)

func (r PathRule) pathArg() string { return cmp.Or(r.Arg, "path") }

func (r PathRule) compile() (check, error) {
	if err := posix.Check(); err != nil {
		return nil, err
	}
	if r.Root == "" || len(r.Allow) == 0 {
		return nil, errors.New(`a PathRule needs a Root and at least one glob in Allow; "**" is everything`)
	}
	r.Root = filepath.Clean(r.Root)
	info, err := os.Stat(r.Root)
	if err == nil {
		r.Root, err = realpath.Resolve(r.Root)
	}
	if err != nil {
		return nil, fmt.Errorf("the Root of a PathRule must be a folder: %w", err)
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("the Root of a PathRule must be a folder, and %s is not", r.Root)
	}
	r.Allow = slices.Clone(r.Allow)
	r.Deny = slices.Clone(r.Deny)
	for _, globs := range [][]string{r.Allow, r.Deny} {
		for i, glob := range globs {
			if !filepath.IsLocal(glob) || !doublestar.ValidatePattern(glob) {
				return nil, fmt.Errorf("%q is not a glob relative to the Root", glob)
			}
			globs[i] = path.Clean(glob)
		}
	}
	for i, glob := range r.Deny {
		r.Deny[i] = foldName(glob)
	}
	return r.check, nil
}

// check refuses a path that the rule does not allow, either as it is named or where its
// links lead. Otherwise it notes the place where the call may work, and any question.
func (r *PathRule) check(c *review) error {
	fallback := r.Default
	if c.kind == KindSearch {
		fallback = cmp.Or(fallback, ".")
	}
	given, err := c.stringArg(r.pathArg(), fallback)
	if err != nil {
		return err
	}
	name := r.fromOrigin(given, c.kind)
	if inside, name, ok := r.inScratch(name, c.kind); ok {
		return inside.checkPath(c, given, name)
	}
	return r.checkPath(c, given, name)
}

// fromOrigin returns the path that one given as from Origin stands for.
func (r *PathRule) fromOrigin(given string, by Kind) string {
	if r.Origin == "" || !by.worksOnFiles() {
		return given
	}
	path := given
	if r.Lenient {
		path = r.unwrap(path)
	}
	if path == "" || filepath.IsLocal(path) {
		return given
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Origin, path)
	}
	return r.absolute(relativeTo(r.Origin, path))
}

// inScratch returns the rule for the scratch folder that a path lies in, and the path from there.
func (r *PathRule) inScratch(given string, by Kind) (*PathRule, string, bool) {
	if r.Scratch == nil || !by.worksOnFiles() {
		return nil, "", false
	}
	if r.Lenient {
		given = r.unwrap(given)
	}
	named := filepath.Clean(r.absolute(given))
	folder, ok := r.Scratch(named)
	if !ok || filepath.IsLocal(given) {
		return nil, "", false
	}
	name := relativeTo(folder.Name, named)
	for range maxLinks {
		target, found := absoluteLinkOn(folder.Path, name)
		if !found {
			break
		}
		next, ok := r.Scratch(target)
		if !ok {
			break
		}
		folder, name = next, relativeTo(next.Name, target)
	}
	// A link may have a secret's name, and its target not.
	asks := func(path string) bool { return r.asks(path) || path == name && r.asks(named) }
	inside := &PathRule{Root: folder.Path, Allow: []string{"**"}, AskFirst: asks, Lenient: r.Lenient, rootName: folder.Name}
	return inside, "./" + name, true
}

// absoluteLinkOn finds the first link with an absolute target on the way from root to name, and
// returns where the path then leads. In a scratch folder, such a target is as a command names it.
func absoluteLinkOn(root, name string) (leadsTo string, found bool) {
	parts := strings.Split(name, "/")
	for i := range parts {
		target, err := os.Readlink(filepath.Join(root, filepath.Join(parts[:i+1]...)))
		if err == nil && filepath.IsAbs(target) {
			return filepath.Join(target, filepath.Join(parts[i+1:]...)), true
		}
	}
	return "", false
}

// nameOf returns a path as results give it.
func (r *PathRule) nameOf(judged string) string {
	if r.rootName == "" {
		return judged
	}
	return filepath.Join(r.rootName, judged)
}

// checkPath is check for the path name, which the call has spelled as given.
func (r *PathRule) checkPath(c *review, given, name string) error {
	named, resolved, err := r.locate(name, c.kind)
	if err != nil {
		return fmt.Errorf("the path %s %w", quote(given), err)
	}
	subject := quote(given)
	if resolved != named {
		subject += fmt.Sprintf(", which leads to %q,", r.nameOf(resolved))
	}
	folder := c.kind == KindSearch && dirs.IsFolder(r.absolute(resolved))
	decision := r.decide(resolved, folder)
	switch {
	case r.denies(named) || r.denies(resolved):
		return fmt.Errorf("the path %s is excluded by the policy", subject)
	case !decision.allowed && filepath.IsAbs(resolved):
		return fmt.Errorf("the path %s leads outside %s: %s", quote(given), r.Root, cmp.Or(decision.reason, "its rule does not allow that"))
	case !decision.allowed:
		return fmt.Errorf("the path %s matches none of %q", subject, r.Allow)
	case c.kind == KindEdit && (r.protects(named) || r.protects(resolved)):
		return fmt.Errorf("the path %s is read-only to tools, as are all of %q", subject, dirs.ProtectedNames())
	}
	c.ask(decision.question)
	if !folder && (r.asks(named) || r.asks(resolved)) {
		c.ask(fmt.Sprintf("Let %s use %q? It may hold secrets.", c.Tool, r.nameOf(resolved)))
	}
	c.Path = r.nameOf(resolved)
	c.place = r.placeOf(resolved)
	c.place.named = r.absolute(named)
	c.place.climbs = strings.HasPrefix(given, "..")
	c.place.approved = decision.question != ""
	return nil
}

// locate returns a path both as named and with its links resolved. Like every path
// that a rule judges, each is relative to Root if it lies there, and else absolute.
func (r *PathRule) locate(given string, by Kind) (named, resolved string, err error) {
	given, err = r.spell(given, by)
	if err != nil {
		return "", "", err
	}
	clean := filepath.Clean(given)
	target, err := realpath.Resolve(clean)
	if err != nil {
		return "", "", err
	}
	resolved = relativeTo(r.Root, target)
	if filepath.IsAbs(resolved) && r.Outside == nil {
		return "", "", fmt.Errorf("leads outside %s", cmp.Or(r.rootName, r.Root))
	}
	// After a link, ".." means one thing to the kernel and another to filepath.Join.
	if strings.Contains(given, "..") {
		if other, err := realpath.Resolve(given); err != nil || other != target {
			return "", "", errors.New(`is ambiguous; write it without ".."`)
		}
	}
	named = relativeTo(r.Root, clean)
	if filepath.IsAbs(named) && !filepath.IsAbs(resolved) {
		named = resolved // the root itself was named through a link
	}
	return named, resolved, nil
}

// absolute returns a path that may start at Root as one that starts at "/". It keeps any "..".
func (r *PathRule) absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return strings.TrimSuffix(r.Root, "/") + "/" + name
}

// relativeTo returns a clean, absolute path as one from root if it lies there, and else as it is.
func relativeTo(root, name string) string {
	if relative, err := filepath.Rel(root, name); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return name
}

func (r *PathRule) asks(name string) bool { return r.AskFirst != nil && r.AskFirst(name) }

// decide returns what Allow says of a path in Root, or Outside of any other.
func (r *PathRule) decide(name string, folder bool) Decision {
	if filepath.IsAbs(name) {
		return r.Outside(name)
	}
	return Decision{allowed: r.allows(name, folder)}
}

// denies reports whether Deny matches a path in Root, or a folder above it.
func (r *PathRule) denies(name string) bool {
	if len(r.Deny) == 0 || filepath.IsAbs(name) {
		return false
	}
	for name = foldName(name); name != "."; name = path.Dir(name) {
		if matchesAny(r.Deny, name) {
			return true
		}
	}
	return false
}

// allows reports whether Allow covers a file, or might cover something in a folder.
func (r *PathRule) allows(name string, folder bool) bool {
	if name == "." {
		return folder || slices.Contains(r.Allow, "**") || slices.Contains(r.Allow, ".")
	}
	return matchesAny(r.Allow, name) ||
		folder && slices.ContainsFunc(r.Allow, func(glob string) bool { return mayMatchBelow(glob, name) })
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}

// mayMatchBelow reports whether a glob could match something in a folder.
func mayMatchBelow(glob, folder string) bool {
	for name := range strings.SplitSeq(folder, "/") {
		first, rest, more := strings.Cut(glob, "/")
		if first == "**" || !doublestar.ValidatePattern(first) { // the second is {a/b,c}, cut in two
			return true
		}
		if !more || !doublestar.MatchUnvalidated(first, name) {
			return false
		}
		glob = rest
	}
	return true
}
