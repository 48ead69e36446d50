package eval

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// jsonRecords reads a series of objects, or an array of them.
func jsonRecords(text []byte) (records []record, _ error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	line, counted := 1, 0
	lineAt := func(offset int) int {
		line += bytes.Count(text[counted:offset], []byte("\n"))
		counted = offset
		return line
	}
	for {
		var value jsontext.Value
		var err error
		if kind := dec.PeekKind(); kind == '[' && dec.StackDepth() == 0 || kind == ']' {
			_, err = dec.ReadToken()
		} else {
			value, err = dec.ReadValue()
		}
		if errors.Is(err, io.EOF) {
			return records, nil
		}
		if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return nil, fmt.Errorf("line %d: malformed JSON: %w", lineAt(int(bad.ByteOffset)), bad.Err)
		} else if err != nil {
			return nil, err
		}
		if value == nil {
			continue
		}
		r := record{line: lineAt(int(dec.InputOffset()) - len(value))}
		var object map[string]json.RawMessage
		if value.Kind() != '{' || jsonv2.Unmarshal(value, &object) != nil {
			return nil, fmt.Errorf(`line %d: a case is an object, such as {"input": ..., "expect": ...}`, r.line)
		}
		for _, key := range slices.Sorted(maps.Keys(object)) {
			r.fields = append(r.fields, field{key: strings.TrimSpace(key), value: object[key]})
		}
		records = append(records, r)
	}
}

// titleRows is how many rows may come before the header.
const titleRows = 10

// csvRecords reads the rows under the header.
func csvRecords(text []byte, known func(key string) bool) (records []record, _ error) {
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n")) // as "CSV (Macintosh)" is saved
	}
	rows, header := findHeader(text, known)
	if header == nil {
		return nil, errors.New(`no row names the columns: start with a header, such as "name,input.FIELD,expect.FIELD"`)
	}
	for {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			if n := len(records); n > 1 && records[n-1].isTotal() {
				return nil, fmt.Errorf("line %d looks like a row of totals: delete it or, if it is a case, move it up", records[n-1].line)
			}
			return records, nil
		} else if err != nil {
			return nil, fmt.Errorf(`%w; put a cell that has a " in quotes, and double the "`, err)
		}
		repeatsHeader := len(header) > 1 && slices.EqualFunc(cells, header, func(a, b string) bool { return strings.TrimSpace(a) == b })
		if strings.TrimSpace(strings.Join(cells, "")) == "" || repeatsHeader {
			continue
		}
		var r record
		r.line, _ = rows.FieldPos(0)
		for i, cell := range cells {
			if i < len(header) && header[i] != "" {
				r.fields = append(r.fields, field{key: header[i], cell: cell})
			} else if strings.TrimSpace(cell) != "" {
				return nil, fmt.Errorf("line %d: cell %d has no heading; if it is part of the cell before, put that in quotes", r.line, i+1)
			}
		}
		if missing := strings.Join(header[min(len(cells), len(header)):], " "); strings.TrimSpace(missing) != "" {
			return nil, fmt.Errorf("line %d: the row ends before %s; give it a cell for each column, even an empty one", r.line, missing)
		}
		records = append(records, r)
	}
}

// isTotal reports whether a row holds a word such as "Total", and otherwise only figures.
func (r record) isTotal() bool {
	var words []string
	for _, f := range r.fields {
		if strings.ContainsFunc(f.cell, unicode.IsLetter) {
			words = append(words, fold(strings.TrimRight(f.cell, ": ")))
		}
	}
	return len(words) == 1 && slices.Contains([]string{"total", "totals", "grandtotal", "subtotal", "sum", "average"}, words[0])
}

// findHeader picks the row and the separator that give the most known columns,
// and returns a reader of what follows.
func findHeader(text []byte, known func(string) bool) (rows *csv.Reader, header []string) {
	most := 0
	for _, comma := range ",;\t|" {
		for titles := range titleRows + 1 {
			candidate := csv.NewReader(bytes.NewReader(text))
			candidate.Comma = comma
			candidate.FieldsPerRecord = -1
			candidate.TrimLeadingSpace = comma != '\t'
			var cells []string
			for range titles + 1 {
				cells, _ = candidate.Read() // a row that is malformed is not the header
			}
			count := 0
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
				if known(cells[i]) {
					count++
				}
			}
			if count > most {
				most = count
				rows, header = candidate, cells
			}
		}
	}
	return rows, header
}
