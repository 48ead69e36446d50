// Package pdftest makes small PDFs for tests.
package pdftest

import (
	"fmt"
	"strings"
)

// New returns a PDF with a page for each text. A text may have several lines, but no brackets.
func New(pages ...string) []byte {
	var contents []string
	for _, text := range pages {
		contents = append(contents, "BT /F1 12 Tf 14 TL 72 720 Td ("+strings.ReplaceAll(text, "\n", ") Tj T* (")+") Tj ET")
	}
	return Drawing("<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>", contents)
}

// Drawing returns a PDF with a page for each list of operators, which know the font as F1.
// Any further objects are numbered from 4.
func Drawing(font string, contents []string, further ...string) []byte {
	objects := append([]string{"<< /Type /Catalog /Pages 2 0 R >>", "", font}, further...)
	kids := ""
	for _, content := range contents {
		objects = append(objects, Stream("", content))
		objects = append(objects, fmt.Sprintf("<< /Type /Page /Parent 2 0 R /Contents %d 0 R >>", len(objects)))
		kids += fmt.Sprintf("%d 0 R ", len(objects))
	}
	const resources = "/MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> /XObject << /X1 4 0 R >> >>"
	objects[1] = fmt.Sprintf("<< /Type /Pages /Kids [%s] /Count %d %s >>", kids, len(contents), resources)

	data := []byte("%PDF-1.4\n")
	table := fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(data))
		data = fmt.Appendf(data, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(data, "%strailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n", table, len(objects)+1, len(data))
}

// Stream returns a stream object, with more entries in its dictionary.
func Stream(entries, data string) string {
	return fmt.Sprintf("<< /Length %d %s >>\nstream\n%s\nendstream", len(data), entries, data)
}
