package tool

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/astralis-go/astralis/internal/sys/dirs"
)

// spell returns the absolute path that an argument stands for, with its links and
// any ".." still in it. Its error completes "the path ...".
func (r *PathRule) spell(given string, by Kind) (string, error) {
	switch {
	case given == "":
		return "", errors.New(`is empty; the workspace itself is "."`)
	case len(given) > maxPathBytes:
		return "", fmt.Errorf("is longer than %d bytes", maxPathBytes)
	case r.Lenient && by.worksOnFiles(): // any other tool reads the argument by itself
		return r.spellLeniently(given, by)
	case given[0] == '~' || given[0] == '@' || isFileURL(given):
		return "", errors.New(`is not a plain path; if a name really starts that way, put "./" before it`)
	}
	// Other programs may put a plain space for an unusual one in a name that they can't find.
	name := r.absolute(given)
	if strings.ContainsFunc(given, unicode.IsControl) || strings.ContainsFunc(missingPart(name), isUnusualSpace) {
		return "", errors.New("holds a control character, or a space outside ASCII in a name that does not exist")
	}
	return name, nil
}

// spellLeniently is spell for a path as people type it.
func (r *PathRule) spellLeniently(given string, by Kind) (string, error) {
	plain := r.unwrap(given)
	name := respell(r.absolute(plain))
	missing := missingPart(name)
	switch {
	case strings.ContainsFunc(missing, unicode.IsControl):
		return "", errors.New("holds a control character in a name that does not exist")
	case by == KindEdit && missing != "" && given == "@"+plain && !filepath.IsAbs(plain):
		return "", fmt.Errorf("could mean two new files; write %q or %q", plain, "./"+given)
	}
	return name, nil
}

// unwrap returns a path without the quotes, "@", "~" or "file:" that people put
// around one. A path whose first name is there in Root stays as it is.
func (r *PathRule) unwrap(given string) string {
	if r.startsWithEntry(given) {
		return given
	}
	if inner, quoted := unquote(given); quoted {
		return r.unwrap(inner)
	}
	if mention, ok := strings.CutPrefix(given, "@"); ok && mention != "" {
		if inner := r.unwrap(mention); r.startsWithEntry(inner) {
			return inner
		}
	}
	if given == "~" || strings.HasPrefix(given, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return home + given[1:]
		}
	}
	if isFileURL(given) {
		return r.pathOfURL(given)
	}
	return given
}

// startsWithEntry reports whether a path is absolute, or starts with an entry of Root.
func (r *PathRule) startsWithEntry(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return dirs.Exists(r.absolute(first)) || len(entriesLike(r.Root, first)) > 0
}

func isFileURL(name string) bool { return strings.HasPrefix(strings.ToLower(name), "file:") }

func (r *PathRule) pathOfURL(address string) string {
	name := strings.TrimPrefix(address[len("file:"):], "//")
	if rest, ok := strings.CutPrefix(name, "localhost/"); ok {
		name = "/" + rest
	}
	decoded, err := url.PathUnescape(name)
	if err != nil || dirs.Exists(r.absolute(name)) {
		return name
	}
	return decoded
}

// unquote takes off a shell's single quotes, or the double ones of displayName and git.
func unquote(text string) (inner string, quoted bool) {
	if len(text) > 2 && text[0] == '\'' && text[len(text)-1] == '\'' {
		return text[1 : len(text)-1], true
	}
	inner, err := strconv.Unquote(text)
	return inner, err == nil && inner != ""
}

// respell replaces each name of an absolute path that does not exist with the entry
// that is like it, where there is exactly one.
func respell(name string) string {
	parts := strings.Split(name, "/")
	for i := 1; i < len(parts); i++ {
		folder := strings.Join(parts[:i], "/") + "/"
		if dirs.Exists(folder + parts[i]) {
			continue
		}
		like := entriesLike(folder, parts[i])
		if len(like) != 1 {
			break
		}
		parts[i] = like[0]
	}
	return strings.Join(parts, "/")
}

// entriesLike returns the entries of a folder that a person could have typed as name.
func entriesLike(folder, name string) (like []string) {
	spellings := []string{looseName(name), looseName(strings.ReplaceAll(name, `\`, ""))} // a shell's escapes
	if inner, quoted := unquote(name); quoted {
		spellings = append(spellings, looseName(inner))
	}
	entries, _ := os.ReadDir(folder) // what can't be listed has none
	for _, entry := range entries {
		if slices.Contains(spellings, looseName(entry.Name())) {
			like = append(like, entry.Name())
		}
	}
	return like
}

// looseName spells alike the names that look alike: those that differ only in the
// kind of their spaces and quotation marks, in invisible characters, or in whether
// accents are composed.
func looseName(name string) string {
	if isASCII(name) {
		return name
	}
	return norm.NFC.String(strings.Map(func(c rune) rune {
		switch {
		case isUnusualSpace(c):
			return ' '
		case c == '‘' || c == '’' || c == 'ʼ':
			return '\''
		case c == '“' || c == '”':
			return '"'
		case unicode.Is(unicode.Cf, c):
			return -1
		}
		return c
	}, name))
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c > unicode.MaxASCII })
}

func isUnusualSpace(c rune) bool { return c > unicode.MaxASCII && unicode.IsSpace(c) }

// missingPart returns the end of an absolute path, from the first name that does not exist.
func missingPart(name string) string {
	end := len(name)
	for end > 0 && !dirs.Exists(name[:end]) {
		end = strings.LastIndexByte(name[:end], '/')
	}
	return name[end:]
}
