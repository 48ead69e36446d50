package wire

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
)

const (
	fixSignIn = `if it is a network's sign-in page, sign in with a browser; if it is a gateway's, put its token in the provider's "headers"; otherwise check the provider's "baseUrl"`
	// fixClientCertificate names no setting for the certificate, because there is none.
	fixClientCertificate = `astralis cannot present one, so run a local proxy that does, and make that the provider's "baseUrl"`
)

// intercepted explains an answer that comes from a proxy or a web server, and
// not from the model's API. It returns nil for any other.
func intercepted(status int, header http.Header, body []byte) *model.Error {
	text := strings.ToLower(string(body[:min(len(body), maxSorted)]))
	failure := &model.Error{Status: status}
	switch {
	case status/100 == 3:
		failure.Message = fmt.Sprintf("the server redirects to %q", withoutQuery(header.Get("Location")))
		failure.Fix = `redirects are not followed, so make the API's final address the provider's "baseUrl"`
		if containsAny(strings.ToLower(header.Get("Location")), "login", "signin", "sign-in", "sign_in", "oauth", "sso", "saml", "authorize") {
			failure.Fix = fixSignIn
		}
	case status == http.StatusProxyAuthRequired:
		failure.Message = "the proxy wants a name and password"
		failure.Fix = fixProxyPassword("HTTP_PROXY")
	case status/100 == 4 && containsAny(text, "http request to an https server", "plain http request was sent to https", "speaking plain http"):
		return wantsTLS(status, "the server")
	case status/100 == 4 && containsAny(text, "no required ssl certificate"):
		failure.Message = "the server wants a client certificate"
		failure.Fix = fixClientCertificate
	case isPage(body):
		failure.Message = "the answer is a web page: " + excerpt(cmp.Or(title(body), string(body)))
		switch {
		case status == http.StatusTooManyRequests, status == http.StatusRequestEntityTooLarge, kindOf(status) == model.Outage:
			failure.Kind = classify(status, nil, 0)
			failure.RetryAfter = retryAfter(header, gjson.Result{})
		case status == http.StatusNotFound, status == http.StatusMethodNotAllowed: // the router knows the address
		default:
			failure.Fix = fixSignIn
		}
	default:
		return nil
	}
	return failure
}

func wantsTLS(status int, who string) *model.Error {
	return &model.Error{Status: status, Message: who + " speaks HTTPS, and was called with HTTP", Fix: `start the provider's "baseUrl" with https://`}
}

// withoutQuery leaves out the parts of an address that may hold a credential.
func withoutQuery(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func isPage(body []byte) bool {
	return strings.HasPrefix(http.DetectContentType(bytes.TrimPrefix(body, []byte("\uFEFF"))), "text/html")
}

// title returns that of a web page, or nothing.
func title(page []byte) string {
	found := regexp.MustCompile(`(?i)<title[^>]*>([^<]*)`).FindSubmatch(page)
	if found == nil {
		return ""
	}
	return strings.TrimSpace(html.UnescapeString(string(found[1])))
}
