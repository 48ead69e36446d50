// Package textdiff shows a person how two texts, values or requests differ.
package textdiff

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/textdiff/unified"
	"github.com/astralis-go/astralis/model"
)

const maxLines = 60

// Text returns the hunks of a unified diff, cut short if they are many.
func Text(before, after string) string {
	diff := unified.Compare(before+"\n", after+"\n").String()
	lines := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	if more := len(lines) - maxLines; more > 0 {
		lines = append(lines[:maxLines], fmt.Sprintf("… %d more lines", more))
	}
	return strings.Join(lines, "\n")
}

// JSON compares two values, laid out with a line for each field.
func JSON(before, after []byte) string { return Text(indent(before), indent(after)) }

// Requests compares two requests to a model.
func Requests(before, after *model.Request) string {
	return cmp.Or(Text(request(before), request(after)), "(the difference is in data that is not text, such as an id)")
}

func request(r *model.Request) string {
	options, _ := jsonx.Marshal(r.Options) // plain data
	parts := []string{"[model] " + r.Model, "[options]", indent(options), "[system]", r.System}
	for _, t := range r.Tools {
		parts = append(parts, "[tool "+t.Name+"]", t.Description, indent(t.Parameters))
	}
	for _, m := range r.Messages {
		parts = append(parts, "["+string(m.Role)+"]", Content(m.Content))
	}
	return strings.Join(parts, "\n")
}

// Content lays out the files, the text and the tool calls of a message.
func Content(c model.Content) string {
	var parts []string
	for _, file := range c.Files() {
		parts = append(parts, File(file))
	}
	if text := c.Text(); text != "" {
		parts = append(parts, text)
	}
	for _, call := range c.Calls() {
		parts = append(parts, call.Name+" "+indent([]byte(call.Arguments)))
	}
	return strings.Join(parts, "\n")
}

// File lays out an image or a PDF, in the same way whether the block has its bytes or their hash.
func File(b model.Block) string {
	hash := b.Blob
	if hash == "" {
		hash = fmt.Sprintf("%x", sha256.Sum256(b.Data))
	}
	return fmt.Sprintf("[%s, sha256 %s]", strings.TrimSpace(b.MediaType+" "+b.Name), hash)
}

func indent(text []byte) string {
	value := jsontext.Value(slices.Clone(text))
	if value.Indent(jsontext.WithIndent("  ")) != nil {
		return string(text)
	}
	return string(value)
}
