package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// shapeTable has a line for each shape of key: its kind, the prefixes that it may
// have, and a pattern for the rest. Lengths are left open, since vendors raise them.
// The first line that fits gives the kind.
const shapeTable = `
Anthropic key      | sk-ant-                                  | [\w-]{20,}
OpenRouter key     | sk-or-                                   | [\w-]{20,}
OpenAI key         | sk-proj- sk-svcacct- sk-admin- sk-None-  | [\w-]{20,}
API key            | sk-                                      | [[:alnum:]]{32,}
Groq key           | gsk_                                     | [[:alnum:]]{40,}
xAI key            | xai-                                     | \w{60,}
Perplexity key     | pplx-                                    | [[:alnum:]]{40,}
Replicate token    | r8_                                      | [[:alnum:]]{37,}
Hugging Face token | hf_ api_org_                             | [[:alnum:]]{34,}
Google key         | AIza                                     | [\w-]{35,}
Google secret      | GOCSPX-                                  | [\w-]{28,}
Google token       | ya29.                                    | [\w.-]{30,}[\w-]
AWS access key     | AKIA ASIA                                | [A-Z0-9]{16}\b
Bedrock key        | ABSK bedrock-api-key-                    | [[:alnum:]+/]{100,}=*
Azure key          | AccountKey= SharedAccessKey=             | ([[:alnum:]+/]{42,}=*)
DigitalOcean token | dop_v1_ doo_v1_ dor_v1_                  | [[:xdigit:]]{64}
Heroku key         | HRKU-                                    | [\w-]{36,}
Fly.io token       | fm1a_ fm1r_ fm2_                         | [[:alnum:]+/]{100,}=*
GitHub token       | ghp_ gho_ ghu_ ghs_ ghr_                 | [[:alnum:]]{36,}
GitHub token       | github_pat_                              | \w{40,}
GitLab token       | glpat- gldt- glrt- glptt- gloas- glagent-| [\w-]{20,}(?:\.[a-z0-9]{2}\.?[a-z0-9]{7,})?
npm token          | npm_                                     | [[:alnum:]]{36,}
PyPI token         | pypi-AgE                                 | [\w-]{50,}
RubyGems key       | rubygems_                                | [[:xdigit:]]{48}
Docker token       | dckr_pat_                                | [\w-]{27,}
Slack token        | xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-| \d[[:alnum:]-]{18,}
Slack webhook      | hooks.slack.com/services/                | T\w+/B\w+/([[:alnum:]]{20,})
Stripe key         | sk_live_ sk_test_ rk_live_ rk_test_      | [[:alnum:]]{20,}
webhook secret     | whsec_                                   | [[:alnum:]+/]{32,}=*
Shopify token      | shpat_ shpca_ shppa_ shpss_              | [[:xdigit:]]{32}
SendGrid key       | SG.                                      | [\w-]{22}\.[\w-]{43,}
Brevo key          | xkeysib-                                 | [[:xdigit:]]{64}-[[:alnum:]]{16}
Databricks token   | dapi                                     | [[:xdigit:]]{32}\b(?:-\d)?
PlanetScale token  | pscale_tkn_ pscale_pw_ pscale_oauth_     | [\w-]{32,}
Vault token        | hvs. hvb.                                | [\w-]{24,}
Terraform token    | atlasv1.                                 | [\w-]{60,}
Pulumi token       | pul-                                     | [[:xdigit:]]{40}
Doppler token      | dp.pt.                                   | [[:alnum:]]{40,}
1Password token    | ops_eyJ                                  | [\w+/-]{200,}=*
Tailscale key      | tskey-                                   | [a-z]+-\w{8,}-\w{20,}
OpenShift token    | sha256~                                  | [\w-]{43}
Grafana token      | glsa_ glc_                               | [\w+/]{32,}=*
Sentry token       | sntrys_ sntryu_                          | [\w+/=]{64,}
Linear key         | lin_api_                                 | [[:alnum:]]{40,}
Notion token       | ntn_                                     | [[:alnum:]]{40,}
Figma token        | figd_                                    | [\w-]{40,}
Postman key        | PMAK-                                    | [[:xdigit:]]{24}-[[:xdigit:]]{34}
JWT                | eyJ                                      | [\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{16,}
private key        | AGE-SECRET-KEY-1                         | [A-Z0-9]{58}
`

// shortestKey is the length of the shortest key of any shape.
const shortestKey = 20

// awsSecretKind is that of a key with no prefix, which is known by its length and its label.
const awsSecretKind = "AWS secret key"

// A shape is one prefix that a kind of key may have.
type shape struct {
	kind, prefix string
	// rest matches what follows. If it has a group, only that is the key.
	rest func() *regexp.Regexp
}

// shapes returns those of the table, by the first byte of the prefix.
var shapes = sync.OnceValue(func() *[256][]shape {
	var all [256][]shape
	for line := range strings.Lines(strings.TrimSpace(shapeTable)) {
		columns := strings.SplitN(line, "|", 3)
		rest := lazyRegexp(`\A` + strings.TrimSpace(columns[2]))
		for prefix := range strings.FieldsSeq(columns[1]) {
			all[prefix[0]] = append(all[prefix[0]], shape{strings.TrimSpace(columns[0]), prefix, rest})
		}
	}
	return &all
})

var kindMarkers = sync.OnceValue(func() []string {
	markers := []string{markerFor(awsSecretKind)}
	for _, alike := range shapes() {
		for _, s := range alike {
			markers = append(markers, markerFor(s.kind))
		}
	}
	return markers
})

func isKindMarker(marker string) bool { return slices.Contains(kindMarkers(), marker) }

// Keys returns the keys of well-known shapes in text, and the lines of its private keys.
func Keys(text string) []string { return textsOf(text, findKeys(text)) }

func findKeys(text string) []span { return append(findShapes(text), findPrivateKeys(text)...) }

func textsOf(text string, spans []span) (texts []string) {
	for _, found := range merge(spans) {
		texts = append(texts, text[found.from:found.to])
	}
	return texts
}

// kindOf returns the kind of key that a value is, or "".
func kindOf(value string) string {
	kind, _, _ := shapeAt(value)
	return kind
}

// findShapes returns the keys in text that fit the table, and AWS's secret keys.
func findShapes(text string) (spans []span) {
	for from, to := range keyBytes.runs(text, shortestKey) {
		for at := from; at <= to-shortestKey; at++ {
			if !startsWord(text, at) {
				continue
			}
			kind, start, end := shapeAt(text[at:to])
			if kind == "" && isAWSSecret(text, at) {
				kind, end = awsSecretKind, awsSecretLength
			}
			if kind != "" {
				spans = append(spans, span{at + start, at + end, markerFor(kind)})
				at += end - 1
			}
		}
	}
	return spans
}

// startsWord is true after an escape too, such as \n or %3D.
func startsWord(text string, at int) bool {
	afterEscape := at >= 2 && text[at-2] == '\\' || at >= 3 && text[at-3] == '%'
	return at == 0 || !alphanumeric[text[at-1]] || afterEscape
}

// shapeAt returns the kind and the bounds of a key whose prefix starts text. The kind is "" if there is none.
func shapeAt(text string) (kind string, from, to int) {
	for _, s := range shapes()[text[0]] {
		rest, ok := strings.CutPrefix(text, s.prefix)
		if !ok {
			continue
		}
		match := s.rest().FindStringSubmatchIndex(rest)
		if match == nil || isExample(rest[:match[1]]) {
			continue
		}
		if len(match) > 2 {
			from = len(s.prefix) + match[2]
		}
		return s.kind, from, len(s.prefix) + match[1]
	}
	return "", 0, 0
}

var examplePattern = lazyRegexp(`EXAMPLE|[Ee]xample|[Xx]{8}|0{16}|YOUR_|\A[a-z]+([_-][a-z]+)+\z`)

// isExample reports whether a key, less its prefix, is one that a manual would show.
func isExample(key string) bool { return examplePattern().MatchString(key) }

const awsSecretLength = 40

var awsSecretLabel = lazyRegexp(`(?i)secret.?(access.?)?key|aws.?secret`)

// isAWSSecret reports whether forty random characters start at an offset, after a label that names such a key.
func isAWSSecret(text string, at int) bool {
	end := at + awsSecretLength
	if end > len(text) || end < len(text) && base64Bytes[text[end]] && text[end] != '\\' {
		return false
	}
	key := text[at:end]
	if _, length := base64Bytes.runAround(key, 0); length < len(key) {
		return false
	}
	return looksRandom(key) && !isExample(key) && awsSecretLabel().MatchString(LabelBefore(text, at))
}
