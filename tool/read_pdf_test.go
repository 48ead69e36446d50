//go:build unix

package tool_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/pdftest"
	"github.com/astralis-go/astralis/tool"
)

func TestReadTakesAPDF(t *testing.T) {
	f := newFolder(t)
	f.put(
		"short.pdf", string(pdftest.New("Invoice 7\nTotal 10", "Terms")),
		"long.pdf", string(pdftest.New(slices.Repeat([]string{"More"}, 21)...)),
		"scan.pdf", string(pdftest.New("")),
	)
	takes := tool.Call{TakesPDFs: true}
	for _, c := range []struct {
		call tool.Call
		args object
		pdfs int
		want string
	}{
		{takes, object{"path": "short.pdf"}, 1, "short.pdf is a PDF"},
		{tool.Call{}, object{"path": "short.pdf"}, 0, "--- Page 1 of 2 ---\nInvoice 7\nTotal 10\n--- Page 2 of 2 ---\nTerms\n"},
		{takes, object{"path": "short.pdf", "offset": 2, "limit": 1}, 0, "lines 2-2 of 5. Go on with offset=3"},
		{tool.Call{TakesPDFs: true, MaxBytes: 9000}, object{"path": "short.pdf"}, 0, "Total 10"},
		{takes, object{"path": "long.pdf"}, 0, "Page 21 of 21"},
		{takes, object{"path": "scan.pdf", "offset": 1}, 1, "no text"},
		{tool.Call{}, object{"path": "scan.pdf"}, 0, "may be a scan; a program such as"},
	} {
		admitted, err := f.admit("read", c.args)
		noError(t, err)
		c.call.Args = admitted.Args
		result, err := admitted.Tool.Run(t.Context(), c.call)
		got := result.Text + result.Notice
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || len(result.PDFs) != c.pdfs {
			t.Errorf("%v gave %d PDFs and %q, want %d and %q", c.args, len(result.PDFs), got, c.pdfs, c.want)
		}
	}
}
