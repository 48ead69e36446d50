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
	place := "/" + strings.Join(e.InstanceLocation, "/") + ": "
	if len(e.Causes) == 0 {
		return []string{place + e.ErrorKind.LocalizedString(message.NewPrinter(language.English))}
	}
	causes := e.Causes
	_, isChoice := e.ErrorKind.(*kind.AnyOf)
	if isChoice {
		causes = nearest(e)
	}
	var list []string
	for _, cause := range causes {
		list = append(list, violations(cause)...)
	}
	if isChoice && len(causes) > 1 {
		list = append(list, place+"must fit one of its alternatives")
	}
	return list
}

// nearest returns the errors of the alternatives that a value comes closest to. The model
// meant one of those, so to list the others would mislead it.
func nearest(choice *jsonschema.ValidationError) []*jsonschema.ValidationError {
	depth := len(choice.InstanceLocation)
	least := wantsNull
	for _, e := range choice.Causes {
		least = min(least, distanceOf(e, depth))
	}
	isFarther := func(e *jsonschema.ValidationError) bool { return distanceOf(e, depth) > least }
	return slices.DeleteFunc(slices.Clone(choice.Causes), isFarther)
}

// A distance is how far a value is from an alternative.
type distance int

const (
	wrongInside distance = iota
	otherProperties
	otherType
	wantsNull
)

// distanceOf judges by the errors in the value itself, which is at the given depth.
func distanceOf(e *jsonschema.ValidationError, depth int) (d distance) {
	if len(e.InstanceLocation) > depth {
		return wrongInside
	}
	switch problem := e.ErrorKind.(type) {
	case *kind.Type:
		if slices.Equal(problem.Want, []string{"null"}) {
			return wantsNull
		}
		return otherType
	case *kind.Required, *kind.AdditionalProperties:
		return otherProperties
	}
	for _, cause := range e.Causes {
		d = max(d, min(distanceOf(cause, depth), otherType))
	}
	return d
}
