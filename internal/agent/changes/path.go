package changes

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Path is a file name, relative to the workspace unless it is a link's target or
// in an added folder. One that is not UTF-8, which JSON needs, is encoded in quotes.
type Path string

// MarshalText implements [encoding.TextMarshaler].
func (p Path) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(p)) && !strings.HasPrefix(string(p), `"`) {
		return []byte(p), nil
	}
	return strconv.AppendQuote(nil, string(p)), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Path) UnmarshalText(text []byte) (err error) {
	name := string(text)
	if strings.HasPrefix(name, `"`) {
		name, err = strconv.Unquote(name)
	}
	*p = Path(name)
	return err
}

// String returns the path as it is safe to print.
func (p Path) String() string {
	if quoted := strconv.Quote(string(p)); quoted[1:len(quoted)-1] != string(p) {
		return quoted
	}
	return string(p)
}

func (p Path) join(name string) Path {
	if p == "" {
		return Path(name)
	}
	return p + "/" + Path(name)
}

// in returns the name by which to show a path of an added folder, or of the
// workspace if that is "".
func (p Path) in(folder Path) Path {
	if p == "" {
		return cmp.Or(folder, ".")
	}
	return folder.join(string(p))
}

// parent returns "" for a path at the top of the workspace.
func (p Path) parent() Path { return p[:max(0, strings.LastIndexByte(string(p), '/'))] }

func (p Path) base() string { return string(p[strings.LastIndexByte(string(p), '/')+1:]) }

func (p Path) names() []string { return strings.Split(string(p), "/") }

// Some lists the first n paths, and counts the rest.
func Some(paths []Path, n int) string {
	var names []string
	first, more := firstN(paths, n)
	for _, path := range first {
		names = append(names, path.String())
	}
	if more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}
