package report

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"html"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/text/pdf"
	"github.com/astralis-go/astralis/internal/text/picture/imagefile"
	"github.com/astralis-go/astralis/journal"
)

// maxFileBytes is how much of a run's images and PDFs the page holds. It names the rest.
const maxFileBytes = 32 << 20

// writeFiles writes an element for each of the run's first files, with its bytes or with why they are not there.
func writeFiles(out *bufio.Writer, run *journal.Run) {
	written := map[string]bool{}
	room := maxFileBytes
	for _, e := range run.Events {
		for hash := range runfile.References(e.Data) {
			if room <= 0 {
				return
			}
			if !written[hash] {
				written[hash] = true
				room -= writeFile(out, run, hash)
			}
		}
	}
}

// writeFile returns how many bytes the file has.
func writeFile(out *bufio.Writer, run *journal.Run, hash string) int {
	const element = `<script type="text/plain" id="file-%s" data-%s="%s">%s</script>` + "\n"
	data, err := run.Blob(hash)
	mediaType := imagefile.MediaType(data)
	if pdf.Is(data) {
		mediaType = pdf.MediaType
	}
	switch {
	case err != nil:
		_, _ = fmt.Fprintf(out, element, hash, "problem", html.EscapeString(err.Error()), "")
	case mediaType != "": // any other file may be a text with secrets, which a blob keeps as they are
		_, _ = fmt.Fprintf(out, element, hash, "type", mediaType, base64.StdEncoding.EncodeToString(data))
	}
	return len(data)
}

// withoutVectors returns an event's data, with the number of a reply's vectors in their place.
func withoutVectors(e *journal.Event) []byte {
	if e.Type != journal.TypeInferenceResponse {
		return e.Data
	}
	vectors := gjson.GetBytes(e.Data, "vectors")
	if !vectors.IsArray() || vectors.Index == 0 {
		return e.Data
	}
	data := append([]byte(nil), e.Data[:vectors.Index]...)
	data = strconv.AppendInt(data, vectors.Get("#").Int(), 10)
	return append(data, e.Data[vectors.Index+len(vectors.Raw):]...)
}
