package provider

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/claude"
)

// A quirk is one way in which a provider, or a family of models, must be treated. It
// applies where all of its conditions hold. A condition that is left out always holds.
type quirk struct {
	// providers holds names of built-in providers, with spaces between.
	providers string
	api       string
	// family is a part of the model's id, in lower case. With since, it is the
	// part before the version. Versions yet to come are taken to be like the latest.
	family string
	// since is the first version that it holds for, and before is the first that it no longer does.
	since, before float64

	effect effect
	// source says where the quirk was learned.
	source string
}

// An effect changes how a model is called.
type effect func(*endpoint.Endpoint)

// applyQuirks adds to e what is known of its model and of the built-in provider
// that serves it. The provider's name is empty for any other server.
func applyQuirks(e *endpoint.Endpoint, provider string) {
	id := strings.ToLower(e.Model)
	family, version := familyOf(id)
	for _, q := range quirks() {
		switch {
		case q.providers != "" && !slices.Contains(strings.Fields(q.providers), provider):
		case q.api != "" && q.api != e.Info.API:
		case !strings.Contains(id, q.family):
		case q.since > 0 && (family != q.family || version < q.since):
		case q.before > 0 && version >= q.before:
		default:
			q.effect(e)
		}
	}
	claude.VersionOf(id).Describe(&e.Info)
}

// familyPattern finds a family and a version in ids such as gemini-3-pro,
// openai/gpt-5.6-sol and models/kimi-k2p6.
var familyPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[/.])([a-z][a-z-]*)(\d)(?:[-.p](\d))?(?:$|[^\db])`)
})

// familyOf returns the family and version in an id, or nothing.
func familyOf(id string) (family string, version float64) {
	if v := claude.VersionOf(id); v > 0 {
		return "claude-", float64(v) / 10
	}
	match := familyPattern().FindStringSubmatch(id)
	if match == nil {
		return "", 0
	}
	version, _ = strconv.ParseFloat(match[2]+"."+match[3], 64) // both are digits
	return match[1], version
}

// commonEfforts are the levels that every model with levels has.
func commonEfforts() []model.Reasoning {
	return []model.Reasoning{model.ReasoningLow, model.ReasoningMedium, model.ReasoningHigh}
}
