package runfile

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"iter"
	"regexp"
	"sync"
)

// This file moves the bytes of files out of JSON, and back. A file is any object
// in which "data", in base64, directly follows "mediaType", as in a model.File:
//
//	"mediaType":"image/png","data":"iVBORw0K..."
//	"mediaType":"image/png","blob":"9f86d081...","size":52110
//
// It works on compact text, where a quote that is not escaped is never inside a string.
// So it finds files in values of any type, and costs one search where there are none.

// Detach returns JSON with a reference in place of the bytes of each file, which it gives to put.
func Detach(value []byte, put func(data []byte) (hash string, err error)) ([]byte, error) {
	return rewriteFiles(value, func(member []byte) (replacement []byte, replaced int, _ error) {
		rest, found := bytes.CutPrefix(member, []byte(`"data":"`))
		if !found {
			return nil, 0, nil
		}
		encoded, rest, _ := bytes.Cut(rest, []byte(`"`))
		data, err := base64.StdEncoding.Strict().AppendDecode(nil, encoded)
		if err != nil || len(data) == 0 {
			return nil, 0, nil //nolint:nilerr // it is some other string
		}
		hash, err := put(data)
		return fmt.Appendf(nil, `"blob":%q,"size":%d`, hash, len(data)), len(member) - len(rest), err
	})
}

// Detached returns what [Detach] would, and stores nothing.
func Detached(value []byte) []byte {
	value, _ = Detach(value, func(data []byte) (string, error) { return Hash(data), nil })
	return value
}

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"blob":"([0-9a-f]{64})","size":\d+`) })

// Attach undoes [Detach], with the bytes that get returns.
func Attach(value []byte, get func(hash string) ([]byte, error)) ([]byte, error) {
	return rewriteFiles(value, func(member []byte) (replacement []byte, replaced int, _ error) {
		match := reference().FindSubmatch(member)
		if match == nil {
			return nil, 0, nil
		}
		data, err := get(string(match[1]))
		replacement = base64.StdEncoding.AppendEncode([]byte(`"data":"`), data)
		return append(replacement, '"'), len(match[0]), err
	})
}

// References yields the hash of each file that has been detached from JSON.
func References(value []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := range membersAfterType(value) {
			match := reference().FindSubmatch(value[at:])
			if match != nil && !yield(string(match[1])) {
				return
			}
		}
	}
}

// rewriteFiles calls change with the text from each member that follows a media type.
// It returns how many bytes of that to replace, and with what.
func rewriteFiles(value []byte, change func(member []byte) (replacement []byte, replaced int, _ error)) ([]byte, error) {
	var out []byte
	copied := 0
	for at := range membersAfterType(value) {
		replacement, replaced, err := change(value[at:])
		if err != nil {
			return nil, err
		}
		if replaced > 0 {
			out = append(out, value[copied:at]...)
			out = append(out, replacement...)
			copied = at + replaced
		}
	}
	if out == nil {
		return value, nil
	}
	return append(out, value[copied:]...), nil
}

// membersAfterType yields the offset of each member that follows a "mediaType".
func membersAfterType(value []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := value; len(rest) > 0; {
			_, rest, _ = bytes.Cut(rest, []byte(`"mediaType":"`))
			mediaType, after, _ := bytes.Cut(rest, []byte(`"`))
			member, found := bytes.CutPrefix(after, []byte(","))
			if found && !bytes.Contains(mediaType, []byte(`\`)) && !yield(len(value)-len(member)) {
				return
			}
		}
	}
}
