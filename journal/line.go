package journal

import (
	"bytes"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// AppendLine appends the event as a line of a journal. Its data is taken to be valid.
func (e Event) AppendLine(line []byte) []byte {
	line = strconv.AppendInt(append(line, `{"seq":`...), int64(e.Seq), 10)
	line = e.Time.AppendFormat(append(line, `,"ts":"`...), time.RFC3339Nano)
	line = jsonx.AppendString(append(line, `","runId":`...), e.RunID)
	line = jsonx.AppendString(append(line, `,"type":`...), string(e.Type))
	if e.StepID != "" {
		line = jsonx.AppendString(append(line, `,"stepId":`...), e.StepID)
	}
	if e.Redacted {
		line = append(line, `,"redacted":true`...)
	}
	return append(append(append(line, `,"data":`...), e.Data...), "}\n"...)
}

// parseLine returns the event on a line, which is most often as AppendLine wrote it.
func parseLine(line []byte) (*Event, error) {
	if e := parsePlain(line); e != nil {
		return e, nil
	}
	e := new(Event)
	return e, jsonx.Unmarshal(line, e)
}

// parsePlain is the reverse of AppendLine, at twice the speed of a JSON decoder.
// It returns nil for a line in any other layout, or with escapes outside its data.
func parsePlain(line []byte) *Event {
	ok := true
	// field takes from the line an opening, and the plain ASCII up to closing. If it can't, it clears ok.
	field := func(opening string, closing byte) []byte {
		rest, opened := bytes.CutPrefix(line, []byte(opening))
		end := bytes.IndexByte(rest, closing)
		if !opened || end < 0 || bytes.ContainsFunc(rest[:end], isEscapedOrNotASCII) {
			ok = false
			return nil
		}
		line = rest[end:]
		return rest[:end]
	}
	seq := field(`{"seq":`, ',')
	stamp := field(`,"ts":"`, '"')
	e := new(Event)
	e.RunID = string(field(`","runId":"`, '"'))
	e.Type = Type(field(`","type":"`, '"'))
	if bytes.HasPrefix(line, []byte(`","stepId":"`)) {
		e.StepID = string(field(`","stepId":"`, '"'))
	}
	data, opened := bytes.CutPrefix(line, []byte(`","data":`))
	if !ok || !opened || !bytes.HasPrefix(data, []byte("{")) || !bytes.HasSuffix(data, []byte("}}")) {
		return nil
	}
	e.Seq, _ = strconv.Atoi(string(seq)) // checked by writing it back
	data = data[:len(data)-1]
	if strconv.Itoa(e.Seq) != string(seq) || e.Time.UnmarshalText(stamp) != nil || !jsontext.Value(data).IsValid(jsonx.Options) {
		return nil
	}
	e.Data = bytes.Clone(data)
	return e
}

func isEscapedOrNotASCII(r rune) bool { return r < ' ' || r > '~' || r == '\\' }
