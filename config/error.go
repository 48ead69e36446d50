package config

import (
	"fmt"
	"strconv"
	"strings"
)

// An Error is something wrong with the set-up, rather than with a model or the network.
type Error struct {
	// File and Line are zero if the fault is in no one place.
	File string
	Line int
	// Key is a path such as providers.local.models[0].id.
	Key     string
	Problem string
	// Fix is the likely cure, if one is known.
	Fix string
}

func (e *Error) Error() string {
	var text strings.Builder
	if e.Line > 0 {
		fmt.Fprintf(&text, "%s:%d: ", e.File, e.Line)
	} else if e.File != "" {
		text.WriteString(e.File + ": ")
	}
	if e.Key != "" {
		text.WriteString(printable(e.Key) + ": ")
	}
	text.WriteString(e.Problem)
	if e.Fix != "" {
		text.WriteString("; " + e.Fix)
	}
	return text.String()
}

// printable escapes what a terminal would act on.
func printable(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}
