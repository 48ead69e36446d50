package provider

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/claude"
)

// A fact holds for a family of models, whoever serves it, from one version on.
// Versions yet to come are taken to be like the latest.
type fact struct {
	family string
	since  float64
	// unforced is a model that refuses to be made to call a tool.
	unforced, fixedTemperature, reasons, reasoningContent bool
}

var facts = []fact{
	{family: "gpt-", since: 5, fixedTemperature: true, reasons: true},
	{family: "o", since: 1, fixedTemperature: true, reasons: true},
	{family: "gemini-", since: 3, fixedTemperature: true, reasons: true},
	{family: "deepseek-v", since: 4, unforced: true, reasoningContent: true},
	{family: "kimi-k", since: 2.5, fixedTemperature: true, unforced: true},
}

// familyPattern finds a family and a version in ids such as gemini-3-pro and
// openai/gpt-5.6-sol.
var familyPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[/.])([a-z][a-z-]*)(\d)(?:[-.](\d))?(?:$|[^\db])`)
})

// applyFacts adds what a model's id tells of it.
func applyFacts(e *endpoint.Endpoint) {
	claude.VersionOf(e.Model).Describe(&e.Info)
	match := familyPattern().FindStringSubmatch(strings.ToLower(e.Model))
	if match == nil {
		return
	}
	version, _ := strconv.ParseFloat(match[2]+"."+match[3], 64) // both are digits
	for _, f := range facts {
		if f.family != match[1] || version < f.since {
			continue
		}
		if f.unforced {
			e.Info.StructuredOutput = model.ViaToolAuto
		}
		if f.reasons && e.Info.API != apiChat && e.Efforts == nil {
			e.Reasons, e.Efforts = true, commonEfforts()
		}
		e.Info.FixedTemperature = e.Info.FixedTemperature || f.fixedTemperature
		e.Quirks.ReasoningContent = e.Quirks.ReasoningContent || f.reasoningContent
	}
}

// commonEfforts are the levels that every model with levels has.
func commonEfforts() []model.Reasoning {
	return []model.Reasoning{model.ReasoningLow, model.ReasoningMedium, model.ReasoningHigh}
}
