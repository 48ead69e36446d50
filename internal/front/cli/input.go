package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

// inputFlags give a workflow its input.
type inputFlags struct{ text, file string }

func (f *inputFlags) register(cmd *cobra.Command, purpose string) {
	cmd.Flags().StringVar(&f.text, "input", "", purpose+", as `JSON`")
	cmd.Flags().StringVar(&f.file, "input-file", "", "the same from a `file`, or from stdin for -")
	cmd.MarkFlagsMutuallyExclusive("input", "input-file")
}

// read returns nil if neither flag was given.
func (f *inputFlags) read() ([]byte, error) {
	switch {
	case f.file != "":
		text, err := readText(f.file)
		return append([]byte{}, bytes.TrimSpace(text)...), err
	case f.text != "":
		return []byte(f.text), nil
	}
	return nil, nil
}

// openText opens a user's file, or stdin for "-".
func openText(path string) (f *os.File, closeIt func(), err error) {
	if path == "-" {
		return os.Stdin, func() {}, nil
	}
	f, err = os.Open(path)
	return f, func() { f.Close() }, err
}

// readText reads a task or an input.
func readText(path string) ([]byte, error) {
	if detachedID() != "" { // it may have been a pipe, so the command that read it hands it on
		return textfile.ReadUpTo(os.Stdin, textfile.MaxFileBytes)
	}
	f, closeIt, err := openText(path)
	if err != nil {
		return nil, err
	}
	defer closeIt()
	text, err := textfile.ReadFile(f)
	if errors.Is(err, textfile.ErrTooLarge) {
		err = fmt.Errorf("%w; pass the names of files, and read them in steps", err)
	}
	return text, err
}

// readSchema returns the JSON Schema of a task's result, or nil for an empty path.
func readSchema(ctx context.Context, path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	f, closeIt, err := openText(path)
	if err != nil {
		return nil, err
	}
	defer closeIt()
	text, err := textfile.ReadUpTo(f, schema.MaxBytes)
	if errors.Is(err, textfile.ErrTooLarge) {
		return nil, fmt.Errorf("%s: %w", path, schema.ErrTooLarge)
	}
	if err != nil {
		return nil, err
	}
	s, err := schema.ParseContext(ctx, text)
	if err == nil && !s.Object {
		err = errors.New(`it must have "type": "object"; make any other value a property of one`)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return jsonx.Marshal(json.RawMessage(text))
}
