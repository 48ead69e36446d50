package schema

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

var errTooManyReferences = errors.New("the schema's references multiply, so that a check would not end: " +
	"have fewer branches of allOf, anyOf and oneOf lead to the same $ref")

// A meter bounds the work of one check. With references, a few lines of schema
// can make that double with each level, of the schema or of the value.
type meter struct {
	mu   sync.Mutex
	left int
}

// meterFor puts a meter on the parts that the roots lead to, and returns nil if none
// is a reference. It fails if the references multiply whatever the value is.
func meterFor(roots []*jsonschema.Schema) (*meter, error) {
	m := new(meter)
	visited := map[*jsonschema.Schema]bool{nil: true}
	targets := map[*jsonschema.Schema]bool{}
	for queue := roots; len(queue) > 0; queue = queue[1:] {
		part := queue[0]
		if visited[part] {
			continue
		}
		visited[part] = true
		for _, target := range referredBy(part) {
			targets[target] = true
			queue = append(queue, target)
		}
		queue = append(queue, childrenOf(part)...)
	}
	if len(targets) == 0 {
		return nil, nil
	}
	delete(visited, nil)
	for part := range visited {
		m.attach(part)
	}
	return m, m.run(len(visited), func() error {
		for target := range targets {
			_ = target.Validate(nil) // only the count matters
		}
		return nil
	})
}

func referredBy(s *jsonschema.Schema) []*jsonschema.Schema {
	referred := []*jsonschema.Schema{s.Ref, s.RecursiveRef}
	if s.DynamicRef != nil {
		referred = append(referred, s.DynamicRef.Ref)
	}
	return slices.DeleteFunc(referred, func(target *jsonschema.Schema) bool { return target == nil })
}

// childrenOf returns the schemas that s holds. Some are nil.
func childrenOf(s *jsonschema.Schema) []*jsonschema.Schema {
	children := []*jsonschema.Schema{
		s.Not, s.If, s.Then, s.Else, s.PropertyNames, s.UnevaluatedProperties,
		s.Contains, s.Items2020, s.UnevaluatedItems, s.ContentSchema,
	}
	children = slices.Concat(children, s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems)
	children = slices.AppendSeq(children, maps.Values(s.Properties))
	children = slices.AppendSeq(children, maps.Values(s.PatternProperties))
	children = slices.AppendSeq(children, maps.Values(s.DependentSchemas))
	untyped := []any{s.Items, s.AdditionalItems, s.AdditionalProperties}
	for _, child := range slices.AppendSeq(untyped, maps.Values(s.Dependencies)) {
		switch child := child.(type) {
		case *jsonschema.Schema:
			children = append(children, child)
		case []*jsonschema.Schema:
			children = append(children, child...)
		}
	}
	return children
}

// attach has the meter count each use of a part of a schema. The validator offers
// no hook but the check of a format, which comes before it follows a reference.
func (m *meter) attach(part *jsonschema.Schema) {
	own := part.Format
	part.Format = &jsonschema.Format{Validate: func(value any) error {
		m.left -= 1 + len(part.AllOf) + len(part.AnyOf) + len(part.OneOf)
		if m.left < 0 {
			return errTooManyReferences
		}
		if own == nil {
			return nil
		}
		return own.Validate(value)
	}}
	if own != nil {
		part.Format.Name = own.Name
	}
}

// run makes a check of a value of the given size in bytes. The nil meter just calls it.
func (m *meter) run(size int, check func() error) error {
	if m == nil {
		return check()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.left = 200_000 + 20*size
	err := check()
	if m.left < 0 {
		return errTooManyReferences
	}
	return err
}
