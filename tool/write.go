package tool

import (
	"errors"
	"strings"
)

// Write returns the tool "write", which creates a file or replaces its text. A
// file that is replaced keeps its mode, encoding and line endings.
func Write() Tool { return CheckedWrite(nil) }

// An Overwrite is a call of write on a file that exists.
type Overwrite struct {
	// Path is as in [Change] and [Page].
	Path string
	// Old is the file's text as read shows it, and New the call's content.
	Old, New string
	// MaxBytes is that of the [Call].
	MaxBytes int
}

type writeArgs struct {
	Path      string `json:"path"`
	Content   string `json:"content"`
	Overwrite bool   `json:"overwrite,omitzero" jsonschema_description:"Must be true to replace an existing file"`
}

// CheckedWrite is [Write], but fails with any error that check returns for a file that
// exists, and so does its preview. No other tool changes the file between the check and the write.
func CheckedWrite(check func(Overwrite) error) Tool {
	const description = "Create a file, and any folders above it. To change part of a file, use edit."
	return changeTool("write", description, func(old *document, args writeArgs) (text, remark string, err error) {
		text, err = write(old, args, check)
		return text, "", err
	})
}

func write(old *document, args writeArgs, check func(Overwrite) error) (string, error) {
	switch {
	case strings.HasSuffix(args.Path, "/"):
		return "", errors.New("the path names a folder; write a file in it, and the folder will be made")
	case old.info == nil:
		return args.Content, nil
	case old.hasOtherEncoding():
		return "", errRewriteEncoding
	}
	content := old.unmarked(args.Content)
	if check != nil { // first, so that one failed call tells the model all that is wrong
		at := old.at
		if err := check(Overwrite{Path: at.recorded(at.path), Old: old.shown(), New: content, MaxBytes: at.maxBytes}); err != nil {
			return "", err
		}
	}
	if !args.Overwrite {
		return "", errors.New("it exists; change it with edit, or set overwrite to true to replace it")
	}
	if strings.Contains(content, "\r\n") {
		return content, nil // the endings were chosen
	}
	return old.splice(replacement{end: len(toLF(old.text)), text: content}), nil
}
