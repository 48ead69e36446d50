package conformance

import (
	"encoding/base64"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
)

func pdfBlock(data string) model.Block {
	return model.Block{Type: model.PDF, Name: "bills/March 1.PDF", MediaType: "application/pdf", Data: []byte(data)}
}

// pdfs checks the form of a PDF against testdata/pdf.json. The tests in
// internal/dev/interop/sdk hold the vendor's SDK to the same file.
func (p Protocol) pdfs(t *testing.T) {
	req := Ask(
		model.Message{Role: model.RoleAssistant, Content: model.Content{{Type: model.ToolCall, ID: "c", Name: "read", Arguments: "{}"}}},
		model.Message{Role: model.RoleTool, CallID: "c", Tool: "read", Content: model.Content{pdfBlock("from a tool")}},
	)
	req.Messages[0].Content = slices.Insert(req.Messages[0].Content, 0, pdfBlock("%PDF-"))
	encoded := []string{base64.StdEncoding.EncodeToString([]byte("from a tool")), base64.StdEncoding.EncodeToString([]byte("%PDF-"))}
	f := p.Serve(t, p.Say("hello")...)
	f.Endpoint.Info.PDF = p.NoPDF // which must then have no effect
	wantBody(t, f.Send(req), []string{"cannot read PDFs"}, encoded)
	if p.NoPDF {
		return
	}
	f.Endpoint.Info.PDF = true
	sent := f.Send(req)
	wantBody(t, sent, append(encoded, "bills/March 1.PDF"), nil)
	if want := gjson.ParseBytes(must(os.ReadFile("testdata/pdf.json"))); !holds(gjson.Parse(sent.Body), want.Value()) {
		t.Errorf("%s does not have %s", sent.Body, want.Get("@ugly"))
	}

	tooLarge := Ask()
	tooLarge.Messages[0].Content = model.Content{pdfBlock(strings.Repeat("x", 34e6))}
	if _, err := f.Generate(tooLarge); err == nil || !strings.Contains(err.Error(), "the prompt has 1, of 34.0 MB") || f.Last().Body != sent.Body {
		t.Errorf("a file that is too large gave %v, and must not be sent", err)
	}
}

// holds reports whether want is in a document, at any depth.
func holds(doc gjson.Result, want any) bool {
	if doc.Type != gjson.JSON {
		return false
	}
	for _, member := range doc.ForEach {
		if holds(member, want) {
			return true
		}
	}
	return reflect.DeepEqual(doc.Value(), want)
}
