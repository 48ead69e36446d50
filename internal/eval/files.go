package eval

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// This file lets a case name a file by its path, where the input has a [model.File].

// isFile reports whether the shape is that of a [model.File].
func (s *shape) isFile() bool {
	fields := s.plain().Properties
	return len(fields) == 3 && fields["name"] != nil && fields["mediaType"] != nil && fields["data"] != nil
}

// inputWithFiles returns the case's input, with the files that it names read in.
// They are read for each run, so that an evaluation never holds them all.
func (c *Case) inputWithFiles() (json.RawMessage, error) {
	return c.expand(c.inputShape, c.Input, func(data []byte) []byte { return data })
}

// inputWithHashes is inputWithFiles, with each file's hash in place of its bytes.
func (c *Case) inputWithHashes() (json.RawMessage, error) {
	return c.expand(c.inputShape, c.Input, func(data []byte) []byte {
		sum := sha256.Sum256(data)
		return sum[:]
	})
}

// expand replaces each path that stands for a file in a value of shape s. Content
// says what to keep of a file's bytes.
func (c *Case) expand(s *shape, value json.RawMessage, content func([]byte) []byte) (json.RawMessage, error) {
	s = s.plain()
	var path string
	switch {
	case !s.holdsFiles():
		return value, nil
	case s.isFile() && jsonx.Unmarshal(value, &path) == nil && path != "":
		return c.readFile(path, content)
	}
	var err error
	if items := itemsOf(value); items != nil {
		for i := range items {
			if items[i], err = c.expand(s.Items, items[i], content); err != nil {
				return nil, err
			}
		}
		return jsonx.Marshal(items)
	}
	if fields := fieldsOf(value); fields != nil {
		for name := range fields {
			if fields[name], err = c.expand(s.Properties[name], fields[name], content); err != nil {
				return nil, err
			}
		}
		return jsonx.Marshal(fields)
	}
	return value, nil
}

func (s *shape) holdsFiles() bool {
	s = s.plain()
	for _, field := range s.Properties {
		if field.holdsFiles() {
			return true
		}
	}
	return s.isFile() || s.Items != nil && s.Items.holdsFiles()
}

func (c *Case) readFile(path string, content func([]byte) []byte) (json.RawMessage, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.dir, path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w; a relative path starts at the file of cases", err)
	}
	return jsonx.Marshal(model.File{Name: filepath.Base(path), Data: content(data)})
}
