package launcher

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/astralis-go/astralis/internal/host/library"
)

// explain turns what a failed go command printed into an error, with the fix if we know one.
func (t target) explain(messages string) error {
	messages = t.locate(messages)
	problem := "it does not compile"
	if !strings.Contains(messages, ".go:") {
		problem = "go can't build it"
	}
	// Go reports these mistakes only as text.
	switch {
	case strings.Contains(messages, library.Module) && strings.Contains(messages, "replacement directory"):
		messages += "\nThe project's copy of the library is missing: run `astralis init --update` in the project."
	case strings.Contains(messages, "undefined") && t.source != t.sourceDir && len(goFiles(t.sourceDir)) > 1:
		messages += "\nA file is built alone, as by go run. To build it with the files beside it, name their folder: " + fromHere(t.sourceDir)
	}
	return fmt.Errorf("%s:\n%s", problem, messages)
}

// locate makes the paths in go's messages start from the user's working folder.
func (t target) locate(messages string) string {
	messages = regexp.MustCompile(`(?m)^(# |go: downloading ).*\n`).ReplaceAllString(messages, "")
	return strings.TrimSpace(regexp.MustCompile(`(?m)^[^\s:][^:\n]*\.go:`).ReplaceAllStringFunc(messages, func(path string) string {
		if !filepath.IsAbs(path) {
			path = filepath.Join(t.dir, path)
		}
		return fromHere(path)
	}))
}

// fromHere shortens an absolute path that is under the working folder.
func fromHere(path string) string {
	cwd, _ := os.Getwd() // without it the path stays as it is
	if rel, err := filepath.Rel(cwd, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}
