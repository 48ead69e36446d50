package web

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/astralis-go/astralis/internal/text/htmltext"
	"github.com/astralis-go/astralis/tool"
)

// maxBodyBytes is how much of a page is read, once it has been decompressed.
const maxBodyBytes = 8 << 20

// readPage turns the body of a response into text.
func readPage(response *http.Response) (tool.WebPage, error) {
	contentType := response.Header.Get("Content-Type")
	mediaType, _, _ := mime.ParseMediaType(contentType) // a malformed one is as good as none
	if isBinaryType(mediaType) {
		return tool.WebPage{}, notText(mediaType)
	}
	data, err := readBody(response)
	if err != nil {
		return tool.WebPage{}, err
	}
	page := tool.WebPage{URL: response.Request.URL.String(), Cut: len(data) > maxBodyBytes}
	data = data[:min(len(data), maxBodyBytes)]

	sniffed, _, _ := mime.ParseMediaType(http.DetectContentType(data))
	page.Text = decode(data, contentType, page.Cut)
	isDeclaredText := strings.HasPrefix(mediaType, "text/")
	if strings.Contains(page.Text, "\x00") || !isDeclaredText && !strings.HasPrefix(sniffed, "text/") {
		return tool.WebPage{}, notText(sniffed)
	}
	if mediaType == "text/html" || mediaType == "application/xhtml+xml" || mediaType == "" && sniffed == "text/html" {
		var whole bool
		page.Text, whole = htmltext.Markdown(page.Text, response.Request.URL, maxBodyBytes)
		page.Cut = page.Cut || !whole
	}
	return page, nil
}

// isBinaryType reports whether a type says that its content is not text, which then need
// not be downloaded. Many others are given to text and to binary files alike.
func isBinaryType(mediaType string) bool {
	family, subtype, _ := strings.Cut(mediaType, "/")
	if family == "application" {
		return slices.Contains([]string{"pdf", "zip", "gzip", "x-tar", "wasm"}, subtype)
	}
	// Servers give the type of MPEG streams to TypeScript, whose files also end in .ts.
	isMedia := slices.Contains([]string{"image", "audio", "video", "font"}, family)
	return isMedia && subtype != "svg+xml" && subtype != "mp2t"
}

func notText(mediaType string) error {
	return fmt.Errorf("it is %s, and not text; to use such a file, download it with a command", mediaType)
}

// readBody returns at most one byte more than [maxBodyBytes].
func readBody(response *http.Response) ([]byte, error) {
	var body io.Reader = response.Body
	switch encoding := strings.ToLower(response.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip", "x-gzip":
		var err error
		if body, err = gzip.NewReader(body); err != nil {
			return nil, err
		}
	default:
		return nil, fmt.Errorf("it is compressed with %.40q, which was not asked for", encoding)
	}
	return io.ReadAll(io.LimitReader(body, maxBodyBytes+1))
}

// decode returns a body as UTF-8, with LF for CRLF. It goes by a byte-order mark or the header's
// charset. Failing those it takes valid UTF-8 for that, and anything else as a <meta> tag says.
func decode(data []byte, contentType string, cut bool) string {
	encoding, _, certain := charset.DetermineEncoding(data, contentType)
	checked := data
	if cut { // perhaps within a character
		checked = bytes.TrimRightFunc(data, func(r rune) bool { return r == utf8.RuneError })
	}
	if certain || !utf8.Valid(checked) {
		data, _ = encoding.NewDecoder().Bytes(data) // what it can't decode, it replaces
	}
	text := strings.TrimPrefix(strings.ToValidUTF8(string(data), "\ufffd"), "\ufeff")
	return strings.ReplaceAll(text, "\r\n", "\n")
}
