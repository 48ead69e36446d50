package walk

import "strings"

// A rule is one line of an ignore file. Git's globs differ from those of any
// library in their braces, classes and "**", so they are matched here.
type rule struct {
	segments                   []segment
	negated, anchored, dirOnly bool
}

// A segment matches one name in a path or, if it is nil, any number of them.
type segment []token

// A token matches one byte or, if it is a star, any number of them.
type token struct {
	literal byte
	class   *[256]bool
	star    bool
}

// parseRules reads an ignore file, and leaves out the lines that can match nothing.
func parseRules(text string) []rule {
	var rules []rule
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(line, "#") {
			continue
		}
		var r rule
		line, r.negated = strings.CutPrefix(trimUnescapedSpaces(line), "!")
		line, r.dirOnly = strings.CutSuffix(line, "/")
		r.anchored = strings.Contains(line, "/")
		if r.segments = parseGlob(strings.TrimPrefix(line, "/")); r.segments != nil {
			rules = append(rules, r)
		}
	}
	return rules
}

func trimUnescapedSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// parseGlob returns nil for a glob that can match nothing.
func parseGlob(glob string) (segments []segment) {
	var current segment
	stars := 0
	for rest := glob + "/"; rest != ""; {
		t, size := token{literal: rest[0]}, 1
		switch rest[0] {
		case '*':
			t.star = true
			stars++
		case '?':
			t.class, _ = parseClass("[!/]/")
		case '[':
			t.class, size = parseClass(rest)
		case '\\':
			if len(rest) == 2 {
				return nil
			}
			t.literal, size = rest[1], 2
		}
		rest = rest[size:]
		switch {
		case size == 0, t.literal == '/' && current == nil:
			return nil
		case t.literal != '/':
			current = append(current, t)
			continue
		case stars < 2 || stars < len(current):
			segments = append(segments, current)
		case rest == "" || size == 2: // here "**" stands for at least one name
			segments = append(segments, nil, current)
		default:
			segments = append(segments, nil)
		}
		current, stars = nil, 0
	}
	return segments
}

// parseClass reads the "[...]" at the start of text, whose last byte is no part of
// the glob. The size is 0 if it is malformed.
func parseClass(text string) (class *[256]bool, size int) {
	class = new([256]bool)
	negated := text[1] == '!' || text[1] == '^'
	first := 1
	if negated {
		first++
	}
	low := -1 // the byte that a following '-' would start a range from
	for i := first; i < len(text)-1; i++ {
		if text[i] == ']' && i > first {
			for c := range class {
				class[c] = class[c] != negated
			}
			return class, i + 1
		}
		name, _, closed := strings.Cut(text[i:], "]")
		if closed && len(name) > 2 && strings.HasPrefix(name, "[:") && strings.HasSuffix(name, ":") {
			ranges := namedClasses[name[2:len(name)-1]]
			if ranges == "" {
				break
			}
			for ; ranges != ""; ranges = ranges[2:] {
				include(class, int(ranges[0]), ranges[1])
			}
			i, low = i+len(name), -1
			continue
		}
		isRange := text[i] == '-' && low >= 0 && text[i+1] != ']'
		if isRange {
			i++
		}
		if text[i] == '\\' {
			i++
		}
		if isRange {
			include(class, low, text[i])
			low = -1
		} else {
			class[text[i]] = true
			low = int(text[i])
		}
	}
	return nil, 0
}

func include(class *[256]bool, low int, high byte) {
	for c := low; c <= int(high); c++ {
		class[c] = true
	}
}

// namedClasses has the bounds of each range in a POSIX class.
var namedClasses = map[string]string{
	"alnum": "azAZ09", "alpha": "azAZ", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f", "digit": "09", "graph": "!~",
	"lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "  \t\r", "upper": "AZ", "xdigit": "09afAF",
}

// matches reports whether a path fits the rule. After a mismatch it goes back only to the
// latest "**", as segment.matches does to the latest star, so neither can take exponential time.
func (r *rule) matches(path string) bool {
	if len(r.segments) == 1 && !r.anchored {
		return r.segments[0].matches(path)
	}
	next := 0
	retryAt, retry := -1, ""
	for path != "" {
		name, rest, _ := strings.Cut(path, "/")
		switch {
		case next < len(r.segments) && r.segments[next] == nil:
			next++
			retryAt, retry = next, path
		case next < len(r.segments) && r.segments[next].matches(name):
			next, path = next+1, rest
		case retryAt >= 0:
			_, retry, _ = strings.Cut(retry, "/")
			next, path = retryAt, retry
		default:
			return false
		}
	}
	return next == len(r.segments)
}

func (s segment) matches(name string) bool {
	if last := s[len(s)-1]; !last.star && !last.matches(name[len(name)-1]) {
		return false // the quick way out of the commonest rule, "*.ext"
	}
	next := 0
	retryAt, retry := -1, ""
	for name != "" {
		switch {
		case next < len(s) && s[next].star:
			next++
			retryAt, retry = next, name
		case next < len(s) && s[next].matches(name[0]):
			next, name = next+1, name[1:]
		case retryAt >= 0:
			retry = retry[1:]
			next, name = retryAt, retry
		default:
			return false
		}
	}
	for next < len(s) && s[next].star {
		next++
	}
	return next == len(s)
}

func (t token) matches(c byte) bool {
	if t.class != nil {
		return t.class[c]
	}
	return t.literal == c
}
