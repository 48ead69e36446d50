package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A field is the value of one key of an MCP entry. A method that can't read it gives the entry a fault.
type field struct {
	gjson.Result
	entry *entry
	name  string
}

func (f field) key() string { return f.entry.key + "." + f.name }

func (f field) fail(problem, fix string) {
	if f.entry.Fault == nil {
		f.entry.fail(f.entry.parser.fault(f.key(), problem, fix))
	}
}

// asText returns a string's content, and any other value as it is written.
func asText(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

func (f field) text() string {
	if f.Type == gjson.JSON {
		f.fail("want a string", "")
	}
	return asText(f.Result)
}

// list reads a list, or the words of a string.
func (f field) list() (items []string) {
	if f.IsObject() || f.IsBool() {
		f.fail("want a list", "put it in square brackets")
	}
	if !f.IsArray() {
		return splitWords(asText(f.Result))
	}
	for _, item := range f.Array() {
		items = append(items, asText(item))
	}
	return items
}

func (f field) pairs() map[string]string {
	if !f.IsObject() && len(f.Array()) > 0 {
		f.fail("want an object", `write it as {"NAME": "value"}`)
	}
	pairs := map[string]string{}
	for name, value := range f.ForEach {
		if value.Type != gjson.Null {
			f.entry.parser.offsets[f.key()+"."+name.Str] = int64(value.Index)
			pairs[name.Str] = asText(value)
		}
	}
	return pairs
}

func (f field) flag() bool {
	value, err := strconv.ParseBool(asText(f.Result))
	if err != nil {
		f.fail("want true or false", "")
	}
	return value
}

func (f field) transport() string {
	transport, known := transports[fold(f.text())]
	if !known {
		f.fail(fmt.Sprintf("unknown value %.80q", f.text()), advice(f.text(), []string{"stdio", "http", "sse"}))
	}
	return transport
}

// seconds reads a duration such as "2m", or a number in the unit that its key or its size implies.
func (f field) seconds() float64 {
	if d, err := time.ParseDuration(f.text()); err == nil && d >= 0 {
		return d.Seconds()
	}
	n, err := strconv.ParseFloat(f.text(), 64)
	if inRange := n >= 0 && n < 1<<32; err != nil || !inRange {
		f.fail("want a number of seconds", "")
		return 0
	}
	name := fold(f.name)
	if strings.HasSuffix(name, "ms") || n > maxSeconds && !strings.HasSuffix(name, "sec") {
		return n / 1000
	}
	return n
}
