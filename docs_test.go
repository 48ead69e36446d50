package astralis_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func eachPage(t *testing.T, check func(page, text string)) {
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		check(page, string(text))
	}
}

// Each Go block follows a comment that names a file, whose lines it has, in order.
func TestGoInTheDocsIsCompiled(t *testing.T) {
	block := regexp.MustCompile("(?s)(?:<!-- from (\\S+) -->\\s*)?```go\n(.*?)```")
	eachPage(t, func(page, text string) {
		for _, match := range block.FindAllStringSubmatch(text, -1) {
			source, err := os.ReadFile(match[1])
			if err != nil {
				t.Errorf("%s: a Go block needs <!-- from FILE -->: %v\n%s", page, err, match[2])
				continue
			}
			rest := strings.Join(strings.Fields(string(source)), " ")
			for line := range strings.Lines(match[2]) {
				var found bool
				if _, rest, found = strings.Cut(rest, strings.Join(strings.Fields(line), " ")); !found {
					t.Errorf("%s: %s does not have, in its turn: %s", page, match[1], line)
					break
				}
			}
		}
	})
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#\s]+)(?:#[^)]*)?\)`)
	eachPage(t, func(page, text string) {
		for _, match := range link.FindAllStringSubmatch(regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(text, ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	})
}
