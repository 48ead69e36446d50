package schema

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// This file calls the Validate methods in a value.

type validator interface{ Validate() error }

var validating sync.Map // reflect.Type to bool

// Validates reports whether a value of type t can hold anything with a Validate method.
func Validates(t reflect.Type) bool {
	known, ok := validating.Load(t)
	if !ok {
		known = validates(t, map[reflect.Type]bool{})
		validating.Store(t, known)
	}
	return known.(bool)
}

func validates(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	if has[validator](t) {
		return true
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return validates(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if isStored(field) && validates(field.Type, seen) {
				return true
			}
		}
	}
	return false
}

func isStored(field reflect.StructField) bool {
	return (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-"
}

// Validate calls the Validate methods of what pointer points to and of its parts, and lists
// their errors as [Schema.Check] does. A value is asked only if all its parts have passed.
// An optional field that is zero was left out, and is not asked.
func Validate(pointer any) []string { return validate(reflect.ValueOf(pointer).Elem(), "") }

// validate takes an addressable value.
func validate(v reflect.Value, place jsontext.Pointer) []string {
	if !Validates(v.Type()) {
		return nil
	}
	if list := validateParts(v, place); list != nil || !has[validator](v.Type()) || !v.CanInterface() {
		return list
	}
	if err := v.Addr().Interface().(validator).Validate(); err != nil {
		return []string{fmt.Sprintf("%s: %v", cmp.Or(place, "/"), err)}
	}
	return nil
}

func validateParts(v reflect.Value, place jsontext.Pointer) (list []string) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			list = validate(v.Elem(), place)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			list = append(list, validate(v.Index(i), place.AppendToken(strconv.Itoa(i)))...)
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			addressable := reflect.New(value.Type()).Elem()
			addressable.Set(value)
			list = append(list, validate(addressable, place.AppendToken(fmt.Sprint(key)))...)
		}
		slices.Sort(list)
	case reflect.Struct:
		for field, value := range v.Fields() {
			list = append(list, validateField(v, field, value, place)...)
		}
	}
	return list
}

func validateField(outer reflect.Value, field reflect.StructField, v reflect.Value, place jsontext.Pointer) []string {
	name := jsonx.FieldName(field)
	switch {
	case !isStored(field), isOptional(field) && v.IsZero():
		return nil
	case name != "" && field.IsExported():
		return validate(v, place.AppendToken(name))
	case name != "":
		return nil
	case has[validator](outer.Type()): // the outer method is the embedded one, or overrides it
		if v = reflect.Indirect(v); !v.IsValid() {
			return nil
		}
		return validateParts(v, place)
	}
	return validate(v, place)
}
