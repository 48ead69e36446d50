// Package textfile reads text as editors save it.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's text, cleaned as by [Clean].
func Read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Clean(data)
}

// ErrTooLarge is text that is over the limit given to [ReadUpTo].
var ErrTooLarge = errors.New("the file is too large")

// ReadUpTo is [Read] for a stream of at most limit bytes.
func ReadUpTo(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, ErrTooLarge
	}
	return Clean(data)
}

// Clean decodes by the byte order mark, if there is one, drops it, and turns
// CRLF into LF.
func Clean(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}
