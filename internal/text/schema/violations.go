package schema

import (
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// violations flattens the validator's tree of errors to its leaves.
func violations(e *jsonschema.ValidationError) []string {
	if len(e.Causes) == 0 {
		problem := e.ErrorKind.LocalizedString(message.NewPrinter(language.English))
		return []string{"/" + strings.Join(e.InstanceLocation, "/") + ": " + problem}
	}
	var list []string
	for _, cause := range e.Causes {
		if len(e.Causes) == 1 || !wantsNull(cause) {
			list = append(list, violations(cause)...)
		}
	}
	return list
}

// wantsNull spots the complaint that a wrong value for a pointer is not null either.
func wantsNull(e *jsonschema.ValidationError) bool {
	wrongType, ok := e.ErrorKind.(*kind.Type)
	return ok && slices.Equal(wrongType.Want, []string{"null"}) && strings.Contains(e.SchemaURL, "/anyOf/")
}
