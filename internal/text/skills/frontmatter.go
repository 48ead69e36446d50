package skills

import (
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// FrontMatter is the fields between the two --- lines that start a Markdown file.
// Names are in lower case, with "-" for "_".
type FrontMatter map[string]field

// A field is a value as it is written, and as YAML reads it. Node is nil if YAML can't.
type field struct {
	written string
	node    *yaml.Node
}

var (
	fence     = regexp.MustCompile(`(?m)^---+[ \t]*$`)
	fieldName = regexp.MustCompile(`(?m)^([A-Za-z][\w-]*)[ \t]*:`)
)

// Split cuts a file's text into its front matter, which it need not have, and its body.
//
// People write front matter as "name: any text", which often is not YAML, or means
// something else there. So a field that YAML can't read stands as it is written.
func Split(text string) (FrontMatter, string, error) {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "---") {
		return nil, text, nil
	}
	fences := fence.FindAllStringIndex(text, 2)
	if len(fences) == 0 || fences[0][0] != 0 {
		return nil, text, nil
	}
	if len(fences) == 1 {
		return nil, "", errors.New("its front matter has no end; add a line of --- after it")
	}
	front, body := text[fences[0][1]:fences[1][0]], text[fences[1][1]:]
	return parseFields(front), strings.TrimSpace(body), nil
}

func parseFields(front string) FrontMatter {
	fields := FrontMatter{}
	whole, valid := parseYAML(front)
	starts := fieldName.FindAllStringSubmatchIndex(front, -1)
	for i, start := range starts {
		end := len(front)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		name := foldName(front[start[2]:start[3]])
		written := strings.TrimSpace(front[start[1]:end])
		f := field{written: written}
		if !valid {
			alone, _ := parseYAML(name + ": " + front[start[1]:end])
			f.node = alone[name]
		}
		fields[name] = f
	}
	for name, node := range whole {
		fields[name] = field{written: fields[name].written, node: node}
	}
	return fields
}

// parseYAML returns the values of a mapping, and whether text is one.
func parseYAML(text string) (map[string]*yaml.Node, bool) {
	var document yaml.Node
	err := yaml.Unmarshal([]byte(text), &document)
	if err != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, false
	}
	values := map[string]*yaml.Node{}
	pairs := document.Content[0].Content
	for i := 0; i < len(pairs); i += 2 {
		values[foldName(pairs[i].Value)] = pairs[i+1]
	}
	return values, true
}

func foldName(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

// Text returns a field's value, or nothing if there is no such field.
func (m FrontMatter) Text(name string) string {
	f := m[name]
	switch {
	case f.node == nil || f.node.Kind != yaml.ScalarNode:
		return f.written
	case f.node.Tag == "!!null":
		return ""
	}
	return strings.TrimSpace(f.node.Value)
}

// prose is Text for a sentence, in which " #12" starts no comment.
func (m FrontMatter) prose(name string) string {
	node := m[name].node
	if node != nil && node.Style == 0 && node.LineComment != "" && !strings.HasPrefix(node.LineComment, "# ") {
		return m.Text(name) + " " + node.LineComment
	}
	return m.Text(name)
}

// is reports whether a field is on, or else returns its default.
func (m FrontMatter) is(name string, byDefault bool) bool {
	switch strings.ToLower(m.Text(name)) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	return byDefault
}

// listItem is one item of a list that is written on a line. A comma in braces is part of a glob.
var listItem = regexp.MustCompile(`(?:\{[^}]*\}|[^,\s"'])+`)

// List returns the items of a field: a YAML list, or words with spaces or commas between them.
func (m FrontMatter) List(name string) (items []string) {
	if node := m[name].node; node != nil && node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			items = append(items, item.Value)
		}
		return items
	}
	text := m.Text(name)
	if strings.HasPrefix(text, "[") {
		text = strings.TrimSuffix(text[1:], "]")
	}
	for _, item := range listItem.FindAllString(text, -1) {
		if item != "-" {
			items = append(items, item)
		}
	}
	return items
}
