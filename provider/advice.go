package provider

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/astralis-go/astralis/model"
)

// advise adds our setting for it to a failure that a server reported. Info describes
// the model that was called, and is zero for any other request.
func advise(err error, s source, info model.Info) error {
	failure, ok := errors.AsType[*model.Error](err)
	if !ok || failure.Fix != "" {
		return err
	}
	advised := *failure
	advised.Fix = fixFor(failure, s, info)
	if advised.Fix != "" {
		advised.Message = strings.TrimSuffix(advised.Message, ".") // the fix goes on with the sentence
	}
	return &advised
}

func fixFor(failure *model.Error, s source, info model.Info) string {
	text := strings.ToLower(failure.Message)
	switch failure.Kind {
	case model.Auth:
		return fixForAccess(failure.Status, text, s)
	case model.Outage:
		if info.Name == "" && failure.Status == 0 { // a list of models that did not come in time
			return `check the provider's "baseUrl", and your firewall or VPN; behind a proxy, set HTTPS_PROXY`
		}
	case model.Quota:
		if matches(text, `fewer max_tokens`) { // OpenRouter wants credit for the longest reply that is allowed
			return `add credit, or lower the model's "maxTokens" in the config`
		}
		return "add credit or wait until the limit resets, or choose another provider with --model"
	case model.Overflow:
		return fixForOverflow(text, info)
	case "":
		if failure.Status == 0 && !matches(text, refusedWords) { // it is our own, and no word of the server's
			return ""
		}
		if fix := fixForParameter(text, info); fix != "" {
			return fix + whereToSet(fix, s, info)
		}
		if info.Name != "" && matches(text, unknownModelWords) && !matches(text, regionWords+`|web page|ollama pull`) {
			return fixModel
		}
		return fixForAddress(failure.Status, text, s)
	}
	return ""
}

func fixForAccess(status int, text string, s source) string {
	switch {
	case status == 0:
		return ""
	case status != http.StatusForbidden, matches(text, `(invalid|incorrect|expired|revoked|leaked).*(key|token)|(key|token).*(invalid|not valid|expired|revoked|leaked)`):
		return "check " + s.credential()
	case matches(text, regionWords):
		return fixRegion
	case matches(text, `model|deployment`):
		return "this account may not use the model: ask the provider for access, choose another with --model, or check " + s.credential()
	}
	return "check " + s.credential() + ", and what it is allowed to do"
}

func fixForOverflow(text string, info model.Info) string {
	switch {
	case strings.Contains(text, "contextwindow"): // the adapter has said what to do
		return ""
	case matches(text, capWords+`|in the (completion|output)`):
		return `the window must hold the prompt and the reply, so lower the model's "maxTokens" in the config, and check its "contextWindow"`
	case info.ContextWindow > 0:
		return fmt.Sprintf(`if the server's window is under %d tokens, correct the model's "contextWindow" in the config`, info.ContextWindow)
	}
	return `set the model's "contextWindow" in the config`
}

// fixForAddress covers a region or a path that the server does not have.
func fixForAddress(status int, text string, s source) string {
	own, isConfigured := s.(*configured)
	switch {
	case matches(text, regionWords):
		return fixRegion
	case strings.Contains(text, "ollama pull"): // the adapter has said what to do
		return ""
	case status != http.StatusNotFound && status != http.StatusMethodNotAllowed:
		return ""
	case !isConfigured:
		return fixModel
	case strings.Contains(own.BaseURL, "/v1") || own.API != "" && own.API != apiChat && own.API != apiResponses:
		return `check the provider's "baseUrl" and "api", and the model's id`
	}
	return `check the provider's "baseUrl", which usually ends in /v1`
}

const fixModel = "check the model's id; `astralis doctor` lists those that the server has"

const fixRegion = `the service is not offered where the call comes from or goes to: check the region (AWS_REGION, GOOGLE_CLOUD_LOCATION or the provider's "baseUrl"), or choose another provider with --model`

// Regular expressions for the ways in which servers word an error, in small letters.
const (
	refusedWords      = `unsupported|not support|n't support|unknown|unrecogni[sz]ed|unexpected|extra[_ ](input|forbidden|field)|not (permitted|allowed)|deprecated|invalid`
	capWords          = `max[_ ]?(completion|output|new)?[_ ]?tokens|num_predict`
	tooLargeWords     = `too (large|big|high|many)|at most|maximum|less than|range|exceed|greater than|above|between|limit|[<>]`
	regionWords       = `\b(country|region|territory)\b|location is not supported`
	unknownModelWords = `(model|deployment).*(not[_ ]found|not exist|n't exist|is invalid|not a valid|not supported|decommissioned)|(unknown|invalid|no such|unsupported|not a valid) model|no endpoints found`
)

// matches compiles pattern each time, which is quick enough for a call that has failed.
func matches(text, pattern string) bool { return regexp.MustCompile(pattern).MatchString(text) }
