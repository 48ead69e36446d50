package web_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/sandbox/proxy"
	"github.com/astralis-go/astralis/tool"
	"github.com/astralis-go/astralis/tool/web"
)

// serve starts a site, and returns its address and a reader that may reach no other.
func serve(t *testing.T, handler http.HandlerFunc) (string, web.Reader) {
	site := httptest.NewServer(handler)
	t.Cleanup(site.Close)
	host, err := proxy.ParseHost(site.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	return site.URL, web.Reader{Transport: &proxy.Gate{Allowed: func() []proxy.Host { return []proxy.Host{host} }}}
}

func TestWhatAPageComesTo(t *testing.T) {
	const html = "text/html"
	for _, c := range []struct{ contentType, body, want string }{
		{html, "<title>T</title><style>p{}</style><H2>A &amp; b</H2>\r\n<p>one\r\n two<br>three", "T\n\n## A & b\n\none two\nthree"},
		{html, `<ol start=3><li>a<ul><li><a href="/x?y=1">b</a></ul><li><a href="javascript:go()">c</a></ol>`, "3. a\n  - [b](SITE/x?y=1)\n4. c"},
		{html, "<table><tr><th>k<th>v<tr><td><p>a<td><code>b</code></table>", "k | v\na | `b`"},
		{html, "<pre><span>if</span> a &lt; b {\n\tc()\n}</pre>", "```\nif a < b {\n\tc()\n}\n```"},
		{html, "<meta charset=latin1><p>caf\xe9", "café"},
		{html, strings.Repeat("<div><ul>", 50_000) + "deep", "deep"},
		{html, `<base href="/docs/"><a href=x>a</a>`, "[a](SITE/docs/x)"},
		{"", "<!DOCTYPE html><p>untyped", "untyped"},
		{"TEXT/PLAIN; charset=ISO-8859-1", "<p>caf\xe9", "<p>café"},
		{"text/plain", "\ufeffa\r\nb", "a\nb"},
		{"text/plain", "\xff\xfea\x00b\x00", "ab"},
		{"application/json", `{"a":"é"}`, `{"a":"é"}`},
		{"application/octet-stream", "package main\n", "package main\n"},
		{"application/octet-stream", "\x7fELF\x00\x01", "error: not text"},
		{"application/pdf", "%PDF-1.4", "error: it is application/pdf"},
	} {
		site, reader := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header()["Content-Type"] = []string{c.contentType}
			fmt.Fprint(w, c.body)
		})
		page, err := reader.Get(t.Context(), site)
		if reason, fails := strings.CutPrefix(c.want, "error: "); fails {
			wantError(t, err, reason)
		} else if got := strings.ReplaceAll(page.Text, site, "SITE"); err != nil || strings.TrimSpace(got) != strings.TrimSpace(c.want) {
			t.Errorf("%.80q: got %q, %v", c.body, got, err)
		}
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("want an error with %q, and got %v", text, err)
	}
}

func TestEachRedirectMustPassTheGate(t *testing.T) {
	other, _ := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the other site was reached") })
	site, reader := serve(t, func(w http.ResponseWriter, r *http.Request) {
		to := map[string]string{"/moved": "/here", "/away": other, "/loop": "/loop", "/file": "file:///notes.txt"}[r.URL.Path]
		if to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprint(w, "here", r.Referer())
	})
	if page, err := reader.Get(t.Context(), site+"/moved"); err != nil || page != (tool.WebPage{URL: site + "/here", Text: "here"}) {
		t.Errorf("got %+v, %v", page, err)
	}
	_, err := reader.Get(t.Context(), site+"/away")
	if _, refused := errors.AsType[*proxy.RefusedError](err); !refused {
		t.Errorf("got %v", err)
	}
	for address, reason := range map[string]string{
		site + "/loop": "more than 10 times",
		site + "/file": "not an http or https address",
		"":             "not an http or https address",
		strings.Replace(site, "//", "//me:pw@", 1): "name or password",
	} {
		_, err := reader.Get(t.Context(), address)
		wantError(t, err, reason)
	}
}

func TestARedirectToAnOverlongAddressIsRefused(t *testing.T) {
	site, reader := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			http.Redirect(w, r, "/"+strings.Repeat("a", 9000), http.StatusFound)
		}
	})
	_, err := reader.Get(t.Context(), site)
	wantError(t, err, "at most 8192 bytes")
}

func TestAPageAtAVeryLongPathKeepsOnlyItsAbsoluteLinks(t *testing.T) {
	site, reader := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<p><a href="/x">a</a> <a href="https://example.com/">b</a>`)
	})
	page, err := reader.Get(t.Context(), site+strings.Repeat("/a", 1000))
	if err != nil || page.Text != "a [b](https://example.com/)" {
		t.Errorf("got %q, %v", page.Text, err)
	}
}

func TestASiteThatMisbehaves(t *testing.T) {
	site, reader := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/stalls":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		case "/huge":
			w.Header().Set("Content-Encoding", "gzip")
			packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			_, _ = packed.Write(bytes.Repeat([]byte("€"), 3<<20))
			packed.Close()
		default:
			http.Error(w, "no such tide", http.StatusNotFound)
		}
	})
	_, err := reader.Get(t.Context(), site)
	wantError(t, err, "404 Not Found: no such tide")
	if page, err := reader.Get(t.Context(), site+"/huge"); err != nil || !page.Cut || len(page.Text) > 8<<20+3 || !strings.HasPrefix(page.Text, "€") {
		t.Errorf("got %d bytes, cut %v, %v", len(page.Text), page.Cut, err)
	}
	reader.Timeout = 20 * time.Millisecond
	_, err = reader.Get(t.Context(), site+"/stalls")
	wantError(t, err, "took more than 20ms")
}

func TestThePartsOfAPageMakeTheWhole(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var page strings.Builder
		for range 1 + random.IntN(40) {
			page.WriteString(strings.Repeat([]string{"a ", "é", "€", "line\n"}[random.IntN(4)], 1+random.IntN(900)))
		}
		var requests atomic.Int32
		site, reader := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			fmt.Fprint(w, page.String())
		})
		fetch := tool.Fetch(reader.Get)
		limit := 2000 + random.IntN(5000)
		var whole string
		for offset, more := 0, true; more; more = offset > 0 {
			result, err := fetch.Run(t.Context(), tool.Call{Args: fmt.Appendf(nil, `{"url":%q,"offset":%d}`, site, offset), MaxBytes: limit})
			var details tool.FetchDetails
			if err := errors.Join(err, jsonx.Unmarshal(result.Details, &details)); err != nil || len(result.Text) > limit || !utf8.ValidString(result.Text) {
				t.Fatalf("seed %d: got %d bytes of at most %d, %v", seed, len(result.Text), limit, err)
			}
			whole += result.Text[:details.Shown]
			offset = details.NextOffset
		}
		if whole != page.String() || requests.Load() != 1 {
			t.Fatalf("seed %d: %d requests gave %d bytes of %d", seed, requests.Load(), len(whole), page.Len())
		}
	}
}

func TestTheDefinitionIsSmall(t *testing.T) {
	fetch := tool.Fetch(nil)
	const sent = `{"type":"function","function":{"name":%q,"description":%q,"parameters":%s}}`
	if definition := fmt.Sprintf(sent, fetch.Name, fetch.Description, fetch.Parameters); len(definition) > 280 {
		t.Errorf("%d bytes: %s", len(definition), definition)
	}
}
