package wire

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
)

// maxFailure is how much is read of a body that is no reply.
const maxFailure = 1 << 20

// IsError reports whether an event's member "error" holds one. Some servers always send it, empty.
func IsError(member gjson.Result) bool {
	return !slices.Contains([]string{"", "null", "false", `""`, "{}"}, member.Raw)
}

// IsBareError reports whether an event that holds no part of a reply is an error with
// no member "error", as from vLLM, FastAPI or MiniMax.
func IsBareError(event gjson.Result) bool {
	return event.Get("object").Str == "error" || event.Get("type").Str == "error" || event.Get("detail").Exists() ||
		statusWithin(0, event) != 0 || event.Get("base_resp.status_code").Int() != 0
}

// Failure sorts an error that a server sent, in any of the shapes in use. For
// one inside a stream, status is zero and header is nil.
func Failure(status int, header http.Header, body []byte) *model.Error {
	if failure := intercepted(status, header, body); failure != nil {
		return failure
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
		Kind:       classify(statusWithin(status, doc), body, wait),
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

// statusWithin returns the status that an error gives itself, if it came with none or with that of success.
func statusWithin(status int, doc gjson.Result) int {
	if status >= http.StatusBadRequest {
		return status
	}
	for _, path := range []string{"error.code", "error.status", "code", "status"} {
		if code := int(doc.Get(path).Int()); code >= http.StatusBadRequest && code < 600 {
			return code
		}
	}
	return status
}

// message finds the cause in a server's error, or returns the whole body.
func message(doc gjson.Result, body []byte) string {
	for _, path := range []string{"error.message", "response.error.message", "message", "error", "detail", "msg", "errors.0.message", "base_resp.status_msg"} {
		text := doc.Get(path).String()
		if text == "" {
			continue
		}
		if param := doc.Get("error.param").Str; !strings.Contains(text, param) {
			text += " (" + param + ")"
		}
		// OpenRouter keeps the upstream cause apart, and Groq the call that it could not parse.
		return text + " " + doc.Get("error.metadata.raw").String() + doc.Get("error.failed_generation").String()
	}
	return string(body)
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
