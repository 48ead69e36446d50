package config

import (
	"fmt"
	"strconv"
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
	text := e.Problem
	if e.Fix != "" {
		text += "; " + e.Fix
	}
	if e.Key != "" {
		text = printable(e.Key) + ": " + text
	}
	switch {
	case e.Line > 0:
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, text)
	case e.File != "":
		return e.File + ": " + text
	}
	return text
}

// printable escapes what a terminal would act on.
func printable(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}
