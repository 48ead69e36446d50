// Package web reads web pages as text, for [tool.Fetch].
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/tool"
)

const (
	// DefaultTimeout is that of a [Reader] that gives none.
	DefaultTimeout = 30 * time.Second

	maxRedirects = 10
	maxURLBytes  = 8 << 10
	// maxErrorText is how much of the page that comes with a failure is quoted.
	maxErrorText = 500
)

// A Reader gets pages. It sends no cookie and no credential, and runs no script.
type Reader struct {
	// Transport makes each request, those of redirects too, and so decides which hosts can
	// be reached. It is required. A Gate of package sandbox/proxy allows only those that it lists.
	Transport http.RoundTripper
	// Timeout bounds each request, with the reading of its reply. It counts from when the
	// transport seeks a connection, so a gate can take as long as it likes to ask a person first.
	Timeout time.Duration
}

// Get returns the page at an http or https address. HTML becomes Markdown, and other
// text stays as it is. Any other content is an error, and so is a status other than 2xx.
func (r Reader) Get(ctx context.Context, address string) (tool.WebPage, error) {
	if r.Transport == nil {
		return tool.WebPage{}, errors.New("the web.Reader has no Transport; give it a proxy.Gate with the hosts that it may reach")
	}
	target, err := parseAddress(address)
	if err != nil {
		return tool.WebPage{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := cmp.Or(r.Timeout, DefaultTimeout)
	clock := time.AfterFunc(limit, func() { cancel(fmt.Errorf("the server took more than %v", limit)) })
	clock.Stop()
	defer clock.Stop()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(string) { clock.Reset(limit) }})

	client := http.Client{Transport: r.Transport, CheckRedirect: func(next *http.Request, before []*http.Request) error {
		clock.Stop()
		return checkRedirect(next, len(before))
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return tool.WebPage{}, err
	}
	request.Header.Set("User-Agent", "astralis")
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5")
	request.Header.Set("Accept-Encoding", "gzip")
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return tool.WebPage{}, fmt.Errorf("%.300s was not fetched: %w", failed.URL, failed.Err)
	}
	if err != nil {
		return tool.WebPage{}, err
	}
	defer response.Body.Close()
	return pageOf(response)
}

// parseAddress reads an address. One with no scheme is taken for https.
func parseAddress(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if before, _, found := strings.Cut(address, "://"); !found || strings.ContainsAny(before, "/?#") {
		address = "https://" + address
	}
	target, err := url.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("%.300q is not a web address; write it as in https://example.com/page", address)
	}
	return target, checkAddress(target)
}

func checkAddress(target *url.URL) error {
	switch {
	case len(target.String()) > maxURLBytes:
		return fmt.Errorf("an address can have at most %d bytes", maxURLBytes)
	case target.Scheme != "http" && target.Scheme != "https", target.Hostname() == "":
		return fmt.Errorf("%.300q is not an http or https address, and only those can be fetched", target.Redacted())
	case target.User != nil:
		return errors.New("the address holds a user's name or password, and none is ever sent; leave it out")
	}
	return nil
}

func checkRedirect(next *http.Request, made int) error {
	if made > maxRedirects {
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	}
	next.Header.Del("Referer") // one host need not learn what was asked of another
	return checkAddress(next.URL)
}

// pageOf reads the last response of a request.
func pageOf(response *http.Response) (tool.WebPage, error) {
	page, err := readPage(response)
	from := response.Request.URL
	if status := response.StatusCode; status/100 != 2 {
		answer := strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
		if page.Text != "" {
			answer += ": " + clip.Line(page.Text, maxErrorText)
		}
		return tool.WebPage{}, fmt.Errorf("%.300s answered %s", from, answer)
	}
	if err != nil {
		return tool.WebPage{}, fmt.Errorf("%.300s can't be read: %w", from, err)
	}
	return page, nil
}
