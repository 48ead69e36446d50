package catalog

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A name is a model's id as words and numbers, without what each host adds to it.
// "us.anthropic.claude-haiku-4-5-20251001-v1:0" and "anthropic/claude-haiku-4.5"
// are both claude, haiku, 4, 5.
type name []string

var hostMarks = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`^(.*/)?([a-z-]+\.)*`,    // a gateway's "maker/", and Bedrock's "us.maker."
		`-v?\d:\d.*|-v1$`,        // Bedrock's revision
		`[-@]20\d\d-?\d\d-?\d\d`, // a date
		`[-@:]latest$`,
	}, "|"))
})

// namePart matches a size such as 120b, a word or a number. It takes the p of Fireworks's "5p3" for a dot.
var namePart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\d+b\b|[a-z]+)|(\d+)(?:p(\d+))?`) })

func nameOf(id string) (n name) {
	bare := hostMarks().ReplaceAllString(strings.ToLower(id), "")
	for _, match := range namePart().FindAllStringSubmatch(bare, -1) {
		n = append(n, strings.Fields(strings.Join(match[1:], " "))...)
	}
	return n
}

func isNumber(part string) bool { return strings.Trim(part, "0123456789") == "" }

// words returns the parts that are not numbers.
func (n name) words() []string { return slices.DeleteFunc(slices.Clone(n), isNumber) }

// version returns the first number in hundredths, such as 405 for 4.5 and 420
// for 4.20, or zero if there is none.
func (n name) version() int {
	i := slices.IndexFunc(n, isNumber)
	if i < 0 || len(n[i]) > 2 { // a longer one is a date
		return 0
	}
	major, _ := strconv.Atoi(n[i]) // it is a number
	minor := 0
	if i+1 < len(n) && len(n[i+1]) <= 2 {
		minor, _ = strconv.Atoi(n[i+1]) // a word counts as zero
	}
	return major*100 + minor
}

// compareWords counts the words that two names share, and those that only one has.
func (n name) compareWords(other name) (shared, unshared int) {
	own, others := n.words(), other.words()
	for _, word := range own {
		if slices.Contains(others, word) {
			shared++
		}
	}
	return shared, len(own) + len(others) - 2*shared
}
