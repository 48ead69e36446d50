// Package templates holds the starter projects, and writes them out. Each is a
// package of this module too, so that it is compiled and tested like the rest.
package templates

import (
	"embed"
	"fmt"
	"strings"
)

//go:embed coding-task invoices map-reduce pipeline research-with-memory
var source embed.FS

// A Template is a starter project.
type Template struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// All returns the templates, by name.
func All() []Template {
	return []Template{
		{"coding-task", "Plan a change, let a confined agent make it, and have another model check it."},
		{"invoices", "Extract the invoices in a folder to a spreadsheet, paying only for new files."},
		{"map-reduce", "Digest many documents in parallel, and merge the digests."},
		{"pipeline", "Classify a message, branch on the typed answer, and summarise."},
		{"research-with-memory", "Answer with a pinned skill and the notes of earlier runs."},
	}
}

// Find returns the template with the given name, in any letter case.
func Find(name string) (Template, error) {
	var names []string
	for _, t := range All() {
		if strings.EqualFold(t.Name, name) {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return Template{}, fmt.Errorf("there is no template %q; the templates are %s", name, strings.Join(names, ", "))
}
