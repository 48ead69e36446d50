package tool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis/internal/text/pdf"
	"github.com/astralis-go/astralis/model"
)

// A PDF over either limit is given as text. It would cost too much in each later request.
const (
	maxShownPages    = 20
	maxShownPDFBytes = 4_500_000
)

// readPDF hands over a short PDF as it is, to a model that takes one. Otherwise, or if
// lines are asked for, it gives the text.
func readPDF(ctx context.Context, at place, f io.Reader, args readArgs) (Result, error) {
	data, err := io.ReadAll(io.LimitReader(f, pdf.MaxBytes+1))
	if err != nil {
		return Result{}, err
	}
	pages, err := pdf.Pages(data)
	if err != nil {
		return Result{}, err
	}
	canShow := at.takesPDFs && len(data) <= maxShownPDFBytes && pages > 0 && pages <= maxShownPages &&
		(at.maxBytes == 0 || pages*pdf.PageWeight <= at.maxBytes)
	if canShow && args.Offset == 0 && args.Limit == 0 {
		return showPDF(at, data, "Give an offset to get its text instead.")
	}
	text, err := pdfText(ctx, data)
	switch {
	case err != nil && canShow:
		return showPDF(at, data, "It has no text to give by lines.")
	case err != nil:
		return Result{}, fmt.Errorf("%w; a program such as pdftotext or tesseract may get more out of it", err)
	}
	lines := newLineRange(at, args)
	lines.notes = []string{"This is the text of a PDF, without its pictures and layout."}
	lines.take([]byte(text))
	lines.page.Total = &lines.seen
	return lines.result(int64(len(data)))
}

func showPDF(at place, data []byte, advice string) (Result, error) {
	page := Page{Path: at.recorded(at.path)}
	result, err := page.result("", fmt.Sprintf("%s is a PDF of %d bytes. %s", at, len(data), advice))
	result.PDFs = []model.File{{Name: filepath.Base(at.path), MediaType: pdf.MediaType, Data: data}}
	return result, err
}

// pdfText returns the text of a PDF, with a heading for each page. To have none is an error.
func pdfText(ctx context.Context, data []byte) (string, error) {
	pages, err := pdf.Text(ctx, data)
	if err != nil {
		return "", err
	}
	if strings.Trim(strings.Join(pages, ""), " \n\uFFFD") == "" {
		return "", errors.New("the PDF has no text that can be read, so it may be a scan")
	}
	var text strings.Builder
	for i, page := range pages {
		fmt.Fprintf(&text, "--- Page %d of %d ---\n%s\n", i+1, len(pages), page)
	}
	return text.String(), nil
}
