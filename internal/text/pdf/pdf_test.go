package pdf_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/pdftest"
	"github.com/astralis-go/astralis/internal/text/pdf"
)

func packed(text string) string {
	var data bytes.Buffer
	w := zlib.NewWriter(&data)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return data.String()
}

const plainFont = "<< /Type /Font >>"

func onePage(font, operators string, further ...string) []byte {
	return pdftest.Drawing(font, []string{"BT /F1 10 Tf " + operators + " ET"}, further...)
}

func samples() map[string][]byte {
	const glyphFont = "<< /Subtype /Type0 /DescendantFonts [<< /W [1 [500 500] 3 9 500] >>] /ToUnicode 4 0 R >>"
	const unicodeMap = "1 beginbfchar <0001> <65E5> endbfchar 2 beginbfrange <0002> <0003> <0041> <0004> <0005> [<00660069> <D83DDE00>] endbfrange"
	return map[string][]byte{
		"one\ntwo|three":   pdftest.New("one\ntwo", "three"),
		"Total due  12.50": onePage(plainFont, "[(To) 30 (tal) -300 (due)] TJ 200 0 Td (12.50) Tj"),
		"(€) é\\":          onePage(plainFont, `((\200) \351\\) Tj`),
		"éfi":              onePage("<< /Encoding /MacRomanEncoding >>", `(\216\336) Tj`),
		"fi7Ж":             onePage("<< /Encoding << /Differences [1 /fi /seven /uni0416] >> >>", "<010203> Tj"),
		"日ABfi😀\uFFFD":     onePage(glyphFont, "<000100020003000400050006> Tj", pdftest.Stream("/Filter /FlateDecode", packed(unicodeMap))),
		"in a form":        onePage(plainFont, "/X1 Do", pdftest.Stream("/Subtype /Form /Filter [/ASCIIHexDecode]", "28696E206120666F726D2920546A>")),
		"turned\nround":    onePage(plainFont, "0 1 -1 0 0 0 Tm (tur) Tj 15 0 Td (ned) Tj 0 -12 Td (round) Tj"),
		"Z":                onePage("null", "(a) Tj", pdftest.Stream("/Type /ObjStm /N 1 /First 4", "3 0 << /Encoding << /Differences [97 /Z] >> >>")),
	}
}

func TestText(t *testing.T) {
	for want, data := range samples() {
		pages, err := pdf.Text(t.Context(), data)
		if got := strings.Join(pages, "|"); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
		if n, err := pdf.Pages(data); n != len(pages) || err != nil {
			t.Errorf("%q: counted %d pages, %v", want, n, err)
		}
	}
}

func TestTextSaysWhyThereIsNone(t *testing.T) {
	endless := pdftest.Stream("/Subtype /Form", "/X1 Do /X1 Do %"+strings.Repeat("x", 1<<20))
	for want, data := range map[string][]byte{
		"encrypted": onePage(plainFont, "", "<< /Filter /Standard /O (x) /U (y) >>"),
		"no page":   []byte("%PDF-1.4\n%%EOF"),
		"too much":  onePage(plainFont, "/X1 Do", endless),
	} {
		if _, err := pdf.Text(t.Context(), data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASmallFileCannotClaimMuch(t *testing.T) {
	many := func(text string) string { return strings.Repeat(text, 50_000) }
	sharing := func(page string) []byte {
		var kids, pages []string
		for i := range 2000 {
			kids = append(kids, fmt.Sprint(i+6, " 0 R"))
			pages = append(pages, page)
		}
		further := append([]string{"[" + many("9999 0 R ") + "]", "<< /Kids [" + strings.Join(kids, " ") + "] >>"}, pages...)
		return bytes.Replace(pdftest.Drawing(plainFont, nil, further...), []byte("/Pages 2 0 R"), []byte("/Pages 5 0 R"), 1)
	}
	for name, data := range map[string][]byte{
		"objects":  onePage(plainFont, "", pdftest.Stream("/Type /ObjStm /N 1 /Filter /FlateDecode", packed("9 0 ["+strings.Repeat(many("<<>>"), 12)))),
		"contents": sharing("<< /Contents 4 0 R >>"),
		"kids":     sharing("<< /Kids 4 0 R >>"),
		"widths":   onePage("<< /DescendantFonts [<< /W ["+many("0 65535 1 ")+"] >>] >>", ""),
	} {
		if _, err := pdf.Text(t.Context(), data); err == nil || !strings.Contains(err.Error(), "too much") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestDamageGivesTextOrAnError(t *testing.T) {
	const marks = "()<>[]/\\% -.0123456789R"
	for _, data := range samples() {
		random := rand.New(rand.NewPCG(1, uint64(len(data))))
		for range 300 {
			damaged := slices.Clone(data)
			for range 4 {
				damaged[random.IntN(len(damaged))] = marks[random.IntN(len(marks))]
			}
			damaged = damaged[:len(damaged)-random.IntN(len(damaged))/2]
			if pages, err := pdf.Text(t.Context(), damaged); (err == nil) == (len(pages) == 0) {
				t.Fatalf("got %q, %v for %q", pages, err, damaged)
			}
		}
	}
}
