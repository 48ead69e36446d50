package openairesponses

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// planNamespace holds our tools, since a ChatGPT plan takes no bare function.
const planNamespace = "astralis"

// fitPlan narrows a request to what a ChatGPT plan accepts.
func (r *request) fitPlan() {
	r.Temperature, r.MaxOutputTokens = nil, 0
	if len(r.Tools) > 0 {
		r.Tools = []tool{{Type: "namespace", Name: planNamespace, Description: "The tools for this task.", Tools: r.Tools}}
	}
	for i, it := range r.Input {
		if it.Type == "function_call" && it.Namespace == "" && !strings.HasPrefix(it.Name, planNamespace+".") {
			r.Input[i].Namespace = planNamespace // another model made the call
		}
	}
}

// planFailure adds what to do about the errors that only a plan has.
func planFailure(status int, header http.Header, body []byte) *model.Error {
	failure := wire.Failure(status, header, body)
	cause := gjson.ParseBytes(body)
	if inner := cause.Get("error"); inner.IsObject() {
		cause = inner
	}
	var advice string
	switch code := strings.TrimPrefix(cause.Get("code").Str, "subscription_sharing_"); {
	case strings.HasSuffix(code, "usage_limit_exceeded"):
		failure.Kind, advice = model.Quota, "your ChatGPT plan's limit is reached; see https://chatgpt.com/settings/usage"
	case code == "user_not_eligible", code == "route_not_supported":
		failure.Kind, advice = model.Auth, "this ChatGPT account may not be used in this way, and signing in again will not help"
	case code == "unsupported_capability":
		failure.Kind, advice = "", fmt.Sprintf("a ChatGPT plan does not accept %q", cause.Get("param").Str)
	case code == "usage_unavailable", code == "user_unavailable":
		failure.Kind, advice = model.Outage, "try again later"
	case code == "invalid_user":
		failure.Kind, failure.Status = model.Auth, http.StatusUnauthorized
		return failure
	case strings.HasPrefix(code, "chatpass_v2_"):
		failure.Kind, advice = model.Auth, "run `astralis login` again"
	default:
		return failure
	}
	failure.Message += " (" + advice + ")"
	return failure
}
