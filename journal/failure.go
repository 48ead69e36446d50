package journal

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A Failure is an error as a journal stores it.
type Failure struct {
	// Type is the Go type, such as "GatewayError" or "fs.PathError".
	Type    string `json:"type"`
	Message string `json:"message"`
	// Details are the error's fields, if they are all plain data.
	Details json.RawMessage `json:"details,omitempty"`
	Causes  []Failure       `json:"causes,omitempty"`
}

// FailureOf captures err and all that it wraps.
func FailureOf(err error) Failure {
	if r, ok := err.(restored); ok { //nolint:errorlint // each link of the chain is stored by itself
		return *r.failure
	}
	f := Failure{Type: typeName(reflect.TypeOf(err)), Message: err.Error()}
	if v := reflect.Indirect(reflect.ValueOf(err)); v.IsValid() && isPlain(v.Type()) {
		f.Details, _ = jsonx.Marshal(fieldsOf(v)) // without them it is still a message
	}
	var causes []error
	switch err := err.(type) { //nolint:errorlint // as above
	case interface{ Unwrap() error }:
		causes = []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		causes = err.Unwrap()
	}
	for _, cause := range causes {
		if cause != nil {
			f.Causes = append(f.Causes, FailureOf(cause))
		}
	}
	return f
}

// Err returns the error again. For [errors.Is] it matches a target of the same
// type and message, which covers sentinels. [errors.As] finds it as its old
// type, if that is a number, a string, or a struct whose fields are all
// exported and are numbers, strings, booleans, errors or slices of those.
func (f Failure) Err() error { return restored{&f} }

// A restored is a stored error that acts as the one it was made from.
type restored struct{ failure *Failure }

func (r restored) Error() string { return r.failure.Message }

func (r restored) Unwrap() []error {
	causes := make([]error, len(r.failure.Causes))
	for i := range causes {
		causes[i] = restored{&r.failure.Causes[i]}
	}
	return causes
}

func (r restored) Is(target error) bool {
	var errno syscall.Errno // which must go on matching fs.ErrNotExist and its like
	if r.As(&errno) && errno.Is(target) {
		return true
	}
	return r.isOfType(reflect.TypeOf(target)) && target.Error() == r.failure.Message
}

// As fills in a target of the error's old type from the stored details and causes.
func (r restored) As(target any) bool {
	v := reflect.ValueOf(target).Elem()
	if r.failure.Details == nil || !r.isOfType(v.Type()) {
		return false
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	if v.Kind() != reflect.Struct {
		return jsonx.Unmarshal(r.failure.Details, v.Addr().Interface()) == nil
	}
	var fields map[string]json.RawMessage
	ok := jsonx.Unmarshal(r.failure.Details, &fields) == nil
	causes := r.Unwrap()
	for field, value := range v.Fields() {
		text, found := fields[fieldName(field)]
		switch {
		case field.Type == reflect.TypeFor[[]error]():
			value.Set(reflect.ValueOf(causes))
		case field.Type == reflect.TypeFor[error]() && len(causes) > 0:
			value.Set(reflect.ValueOf(causes[0]))
		case found:
			ok = ok && jsonx.Unmarshal(text, value.Addr().Interface()) == nil
		}
	}
	return ok
}

// typeName returns the name that a journal has for a type of error. The engine's
// own errors go by their names in the root package.
func typeName(t reflect.Type) string {
	name := strings.TrimPrefix(t.String(), "*")
	if name == "model.Error" {
		return "GatewayError"
	}
	return strings.TrimPrefix(name, "astralis.")
}

// isOfType reports whether the error was stored from a value of type t, under either name of it.
func (r restored) isOfType(t reflect.Type) bool {
	return r.failure.Type == typeName(t) || r.failure.Type == strings.TrimPrefix(t.String(), "*")
}

// isPlain reports whether the fields of an error of type t are safe to store. It keeps
// out errors that hold requests, clients and their credentials.
func isPlain(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return isScalar(t)
	}
	return t.NumField() > 0 && !slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool {
		return !f.IsExported() || !isScalar(f.Type) && !isError(f.Type)
	})
}

func isScalar(t reflect.Type) bool {
	if t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Float64 || t.Kind() == reflect.String
}

func isError(t reflect.Type) bool {
	return t == reflect.TypeFor[error]() || t == reflect.TypeFor[[]error]()
}

// fieldsOf returns the details of an error. It leaves out the errors that it wraps, which
// are stored as causes.
func fieldsOf(v reflect.Value) any {
	if v.Kind() != reflect.Struct {
		return v.Interface()
	}
	fields := map[string]any{}
	for field, value := range v.Fields() {
		if name := fieldName(field); name != "-" && !isError(field.Type) && !value.IsZero() {
			fields[name] = value.Interface()
		}
	}
	return fields
}

func fieldName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return cmp.Or(name, field.Name)
}
