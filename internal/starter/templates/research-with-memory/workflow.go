// This workflow answers a question with the help of the notes that its earlier
// runs left, and adds one of its own.
package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/astralis-go/astralis"
)

// skillPin is the SHA-256 of the skill's file. After you edit that file, a run
// stops and tells you the new value.
const skillPin = "088c5e0e48c50e3dcd4d4e9942b6c292d3059ec99f8b2b82d2277492186343a9"

var memory = astralis.Memory{Dir: besideThisFile(".astralis/memory")}

type Input struct {
	Question string `json:"question" jsonschema:"minLength=1"`
}

type Output struct {
	Answer    string `json:"answer"`
	NotesKept int    `json:"notesKept"`
}

type Notes struct {
	Notes []string `json:"notes"`
}

type Answer struct {
	Answer  string `json:"answer"`
	NewNote string `json:"newNote"`
}

var workflow = astralis.Define("research-with-memory", func(ctx context.Context, in Input) (Output, error) {
	earlier, _, err := astralis.MemoryRead[Notes](ctx, "read-notes", memory, "notes")
	if err != nil {
		return Output{}, err
	}
	skill, err := astralis.LoadSkill("research-method", skillPin, besideThisFile("skills"))
	if err != nil {
		return Output{}, err
	}
	notes := cmp.Or(strings.Join(earlier.Notes, "\n"), "There are none yet.")
	answer, err := astralis.Infer[Answer](ctx, "answer", astralis.Ask{
		Skills: []astralis.Skill{skill},
		Prompt: fmt.Sprintf("<notes>\n%s\n</notes>\n\n%s", notes, in.Question),
	})
	if err != nil {
		return Output{}, err
	}

	// An update holds a lock, so a note that another run has added meanwhile is kept.
	kept, err := astralis.MemoryUpdate(ctx, "write-notes", memory, "notes", func(now Notes) (Notes, error) {
		return Notes{append(now.Notes, answer.NewNote)}, nil
	})
	return Output{Answer: answer.Answer, NotesKept: len(kept.Notes)}, err
})

// besideThisFile lets the workflow be run from any folder.
func besideThisFile(path string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), path)
}

func main() { astralis.Main(workflow) }
