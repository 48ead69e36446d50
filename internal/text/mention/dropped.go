package mention

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// maxDroppedBytes is the most text that is taken for the paths of dropped files.
const maxDroppedBytes = 16 << 10

var (
	// shellWord is made of quoted parts, escaped characters and plain ones.
	shellWord = regexp.MustCompile(`(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\S)+`)
	quoting   = regexp.MustCompile(`'[^']*'|"(?:[^"\\]|\\.)*"|\\.`)
	escaped   = regexp.MustCompile(`\\(.)`)
)

// Dropped returns mentions of the images and PDFs that were dropped on a terminal, which
// pastes their paths: bare, quoted, escaped or as file URLs. It is empty for any other text.
func Dropped(pasted string) string {
	if len(pasted) > maxDroppedBytes {
		return ""
	}
	pasted = strings.TrimSpace(pasted)
	if path, ok := mediaAt(pasted); ok {
		return Of(path)
	}
	var all []string
	for _, word := range shellWord.FindAllString(pasted, -1) {
		path, ok := mediaAt(quoting.ReplaceAllStringFunc(word, unquote))
		if !ok {
			return ""
		}
		all = append(all, Of(path))
	}
	return strings.Join(all, " ")
}

func unquote(part string) string {
	switch part[0] {
	case '\'':
		return part[1 : len(part)-1]
	case '"':
		part = part[1 : len(part)-1]
	}
	return escaped.ReplaceAllString(part, "$1")
}

// mediaAt returns the path of the image or PDF at an absolute path or a file URL.
func mediaAt(place string) (path string, ok bool) {
	path = place
	if u, err := url.Parse(place); err == nil && u.Scheme == "file" {
		path = u.Path
	}
	if !IsMedia(path) || !filepath.IsAbs(path) {
		return "", false
	}
	info, err := os.Stat(path)
	return path, err == nil && info.Mode().IsRegular()
}
