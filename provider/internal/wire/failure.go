package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
)

// unreachable explains a request that got no response.
func unreachable(ctx context.Context, req *http.Request, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err // the URL may hold a credential
	}
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		return refusal
	}
	host := req.URL.Host
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &model.Error{Message: fmt.Sprintf("cannot trust %s: %v", host, err)}
	}
	advice := "check that the server is running and the address is right"
	if proxy, _ := http.ProxyFromEnvironment(req); proxy != nil { // one that is malformed is in err
		advice = throughProxy(proxy)
	}
	return &model.Error{Kind: model.Outage, Message: fmt.Sprintf("cannot reach %s: %v", host, err), Fix: advice}
}

// checkTunnel keeps a proxy's refusal from passing for an outage of the server.
func checkTunnel(_ context.Context, proxy *url.URL, connect *http.Request, resp *http.Response) error {
	if resp.StatusCode/100 != 4 {
		return nil
	}
	cause := fmt.Sprintf("no tunnel to %s: %s", connect.Host, http.StatusText(resp.StatusCode))
	return &model.Error{Status: resp.StatusCode, Message: cause, Fix: throughProxy(proxy)}
}

func throughProxy(proxy *url.URL) string {
	return "the call goes through the proxy " + proxy.Host + ", so check HTTPS_PROXY, HTTP_PROXY and NO_PROXY"
}

// Failure sorts an error that a server sent, in any of the shapes in use. For
// one inside a stream, status is zero and header is nil.
func Failure(status int, header http.Header, body []byte) *model.Error {
	if status/100 == 3 {
		cause := fmt.Sprintf("the server redirects to %q", header.Get("Location"))
		return &model.Error{Status: status, Message: cause, Fix: "redirects are not followed, so put the final address in the base URL"}
	}
	var doc gjson.Result
	if gjson.ValidBytes(body) {
		doc = gjson.ParseBytes(body)
	}
	if doc.IsArray() {
		doc = doc.Get("0")
	}
	wait := retryAfter(header, doc)
	return &model.Error{
		Kind:       classify(cmp.Or(status, int(doc.Get("error.code").Int())), strings.ToLower(string(body)), wait),
		Message:    cmp.Or(excerpt(message(doc, body)), http.StatusText(status), "the server reported an error"),
		Status:     status,
		RetryAfter: wait,
	}
}

// Refusal is the error for a reply that was declined or filtered.
func Refusal(reason string) *model.Error {
	return &model.Error{Kind: model.Refused, Message: "the model gave no answer: " + excerpt(reason)}
}

// Malformed is the error for a reply that the server could not parse.
func Malformed(reason string) *model.Error {
	return &model.Error{Kind: model.Malformed, Message: "the server could not parse the model's reply: " + excerpt(reason)}
}

// message finds the cause in a server's error, or returns the whole body.
func message(doc gjson.Result, body []byte) string {
	for _, path := range []string{"error.message", "response.error.message", "message", "error", "detail"} {
		if text := doc.Get(path).String(); text != "" {
			// OpenRouter keeps the upstream cause apart, and Groq the call that it could not parse.
			return text + " " + doc.Get("error.metadata.raw").String() + doc.Get("error.failed_generation").String()
		}
	}
	return string(body)
}

// classify goes by the words before the status, because servers agree on neither.
func classify(status int, text string, wait time.Duration) model.ErrorKind {
	switch {
	case containsAny(text, "tool_use_failed", "output_parse_failed", "error parsing tool call", "failed to parse tool call"):
		return model.Malformed // first, since the rest of the text is the model's
	case status == http.StatusPaymentRequired && wait == 0,
		containsAny(text, "insufficient_quota", "spend_limit", "spend limit", "usage_limit_reached", "specified api usage limits",
			"credit balance", "insufficient balance", "perday"):
		return model.Quota
	case status == http.StatusTooManyRequests, status == http.StatusPaymentRequired,
		containsAny(text, "rate_limit", "throttling", "resource_exhausted"):
		return model.RateLimit
	case status == http.StatusRequestEntityTooLarge,
		containsAny(text, "context_length_exceeded", "exceeds the context", "maximum context length", "prompt is too long",
			"request_too_large", "input token count", "maximum prompt length", "reduce the length", "available context size",
			"greater than the context length", "input is too long", "exceeds the limit of", "exceed_context_size",
			"context_window_exceeded", "exceeded model token limit", "context size has been exceeded"):
		return model.Overflow
	case containsAny(text, `"content_filter"`, "content_policy_violation"):
		return model.Refused
	case status == http.StatusUnauthorized, status == http.StatusForbidden,
		containsAny(text, "authentication_error", "invalid_api_key", "api_key_invalid", "incorrect api key"):
		return model.Auth
	case containsAny(text, "image input is not supported", "failed to load image", "failed to process image"):
		return "" // a local server's 500, which no wait will cure
	case status == http.StatusRequestTimeout, status >= 500 && status < 600 && status != http.StatusNotImplemented,
		status == 0 && !containsAny(text, "invalid", "validation", "not_found"):
		return model.Outage
	}
	return ""
}

// retryAfter returns the wait that a server asks for in its headers or its error, or zero.
func retryAfter(header http.Header, doc gjson.Result) time.Duration {
	for _, text := range []string{
		header.Get("Retry-After-Ms") + "ms",
		header.Get("Retry-After") + "s",
		doc.Get("error.details.#.retryDelay|0").String(),
	} {
		if wait, err := time.ParseDuration(text); err == nil {
			return max(wait, 0)
		}
	}
	if when, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(when), 0)
	}
	return 0
}

// excerpt makes a server's text one bounded line that is safe to print. It cuts
// between words, so that it leaves no part of a key for redaction to miss.
func excerpt(text string) string {
	const limit = 2000
	var line strings.Builder
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !strconv.IsPrint(r) || r == ' ' }) {
		if line.Len()+len(word) > limit {
			word = word[:strings.LastIndexAny(word[:max(limit-line.Len(), 0)], `",<>`)+1]
			return line.String() + word + "…"
		}
		line.WriteString(word + " ")
	}
	return strings.TrimSpace(line.String())
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
