package redact_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	cryptorand "crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/text/redact"
)

// The keys in these tests are made as they run, so that no file looks as if it held one.

const (
	upper        = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumeric = upper + "abcdefghijklmnopqrstuvwxyz0123456789"
	hex          = "0123456789abcdef"
	private      = "[redacted secret: private key]"
)

func random(alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[rand.N(len(alphabet))]
	}
	return string(text)
}

func word(n int) string { return random(alphanumeric, n) }

func byShape(secrets ...redact.Secret) redact.Set {
	return redact.WithKeys(secrets, func(string) bool { return false })
}

func sampleKeys() map[string]string {
	return map[string]string{
		"sk-ant-" + "api03-" + word(40) + "_-" + word(51) + "AA": "Anthropic key",
		"sk-proj-" + word(74) + "-" + word(81):                   "OpenAI key",
		"sk-or-" + "v1-" + random(hex, 64):                       "OpenRouter key",
		"sk-" + random(hex, 32):                                  "API key",
		"gsk_" + word(52):                                        "Groq key",
		"xai-" + word(80):                                        "xAI key",
		"hf_" + word(34):                                         "Hugging Face token",
		"AIza" + word(35):                                        "Google key",
		"GOCSPX-" + word(28):                                     "Google secret",
		"AKIA" + random(upper, 16):                               "AWS access key",
		"dop_v1_" + random(hex, 64):                              "DigitalOcean token",
		"ghp_" + word(36):                                        "GitHub token",
		"github_pat_" + word(22) + "_" + word(59):                "GitHub token",
		"glpat-" + word(20):                                      "GitLab token",
		"npm_" + word(36):                                        "npm token",
		"pypi-AgE" + word(150):                                   "PyPI token",
		"xoxb-" + "1234567890-1234567890-" + word(24):            "Slack token",
		"sk_live_" + word(24):                                    "Stripe key",
		"SG." + word(22) + "." + word(43):                        "SendGrid key",
		"hvs." + word(90):                                        "Vault token",
		"eyJ" + word(30) + ".eyJ" + word(400) + "." + word(43):   "JWT",
		"AGE-SECRET-" + "KEY-1" + random(upper, 58):              "private key",
	}
}

func TestKeysAreKnownByShape(t *testing.T) {
	for key, kind := range sampleKeys() {
		for _, form := range []string{"%s", "api: %s\n", `{"k":"%s"}`, "k = '%s' # live", "Bearer %s.", "?k=%s&a=1", `a\n%s\n`, "k%%3D%s", "https://x:%s@host"} {
			got := byShape().Text(fmt.Sprintf(form, key))
			if want := fmt.Sprintf(form, "[redacted secret: "+kind+"]"); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		if got := redact.New("another value").Text(key); got != key {
			t.Errorf("a set of values hid a %s", kind)
		}
		if got := redact.New(key).Text(key); !strings.Contains(got, kind) {
			t.Errorf("a %s with no name gave %s", kind, got)
		}
	}
}

func TestKeysAreKnownByWhatTheyFollow(t *testing.T) {
	for form, key := range map[string]string{
		"aws_secret_access_key = %s\n":                "AB/+" + random(upper, 12) + "z" + word(23),
		`"SecretAccessKey": "%s",`:                    random(upper, 12) + "z" + word(27),
		"AccountName=shop;AccountKey=%s;Suffix=a":     word(86) + "==",
		"https://hooks.slack.com/services/T01/B02/%s": word(24),
	} {
		if got, want := unnamed(byShape().Text(fmt.Sprintf(form, key))), fmt.Sprintf(form, redact.Marker); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func unnamed(text string) string {
	return regexp.MustCompile(`(\[redacted secret):[^\]]*`).ReplaceAllString(text, "$1")
}

func title(word, kind string) string { return "-----" + word + " " + kind + "-----" }

func TestWhatOnlyResemblesAKeyIsLeft(t *testing.T) {
	for _, text := range []string{
		"AKIA" + "IOSFODNN7EXAMPLE", "ghp_" + strings.Repeat("x", 36), "sk-ant-" + "your-own-key-goes-right-here",
		".sk-fading-circle-with-a-long-name-for-a-class", "task-" + random(hex, 32), "npm_config_registry_with_a_long_name_after_it",
		"h1:" + word(43) + "=", "commit " + random(hex, 40), "id = " + word(40),
		`if line == "` + title("BEGIN", "PRIVATE KEY") + `" { return parsePKCS8PrivateKeyFromTheBlock(rest) }`,
		title("BEGIN", "PRIVATE KEY") + "\n...\n" + title("END", "PRIVATE KEY"),
		title("BEGIN", "CERTIFICATE") + "\n" + word(64) + "\n" + title("END", "CERTIFICATE"),
		base64.StdEncoding.EncodeToString([]byte(title("BEGIN", "CERTIFICATE") + "\n" + word(640))),
	} {
		if got := byShape().Text(text); got != text {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func privateKeys(t testing.TB) (keys []string) {
	t.Helper()
	add := func(kind string, der []byte, err error) {
		if err != nil {
			t.Fatal(err)
		}
		keys = append(keys, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	long, err := rsa.GenerateKey(cryptorand.Reader, 2048)
	add("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(long), err)
	curve, _ := ecdsa.GenerateKey(elliptic.P256(), cryptorand.Reader)
	der, err := x509.MarshalECPrivateKey(curve)
	add("EC PRIVATE KEY", der, err)
	_, short, _ := ed25519.GenerateKey(nil)
	for _, key := range []any{long, curve, short} {
		der, err := x509.MarshalPKCS8PrivateKey(key)
		add("PRIVATE KEY", der, err)
	}
	return keys
}

func bodyOf(key string) []string {
	return strings.Fields(key[strings.Index(key, "\n"):strings.Index(key, "-----END")])
}

func eachLine(form string) func(string) string {
	return func(key string) (text string) {
		for line := range strings.Lines(key) {
			text += fmt.Sprintf(form, strings.TrimSpace(line))
		}
		return text
	}
}

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// keyForms are the ways in which a key is written.
var keyForms = map[string]func(string) string{
	"as it is":   eachLine("%s\n"),
	"CRLF":       eachLine("%s\r\n"),
	"YAML":       eachLine("      %s\n"),
	"a diff":     eachLine("+%s\n"),
	"removed":    eachLine("-%s\n"),
	"grep":       eachLine("src/Main/API/V2/Config.yaml-12-  %s\n"),
	"code":       eachLine("\t\"%s\\n\" +\n"),
	"unquoted":   eachLine("%s "),
	"JSON":       inJSON,
	"JSON twice": func(key string) string { return inJSON(inJSON(key)) },
	"escaped": func(key string) string {
		return strings.NewReplacer("/", `\/`, "+", `\u002B`, "=", `\u003d`).Replace(inJSON(key))
	},
}

func TestEachLineOfAPrivateKeyIsHidden(t *testing.T) {
	for _, key := range privateKeys(t) {
		lines := slices.Collect(strings.Lines(key))
		hidden := slices.Clone(lines)
		for i := range bodyOf(key) {
			hidden[i+1] = private + "\n"
		}
		for name, form := range keyForms {
			parts := [][2]int{{0, len(lines)}, {0, 2}}
			if len(lines) > 9 {
				parts = append(parts, [2]int{0, 9}, [2]int{9, len(lines)})
			}
			for _, part := range parts {
				got := byShape().Text("a: 1\n" + form(strings.Join(lines[part[0]:part[1]], "")) + "\nb: 2")
				if want := "a: 1\n" + form(strings.Join(hidden[part[0]:part[1]], "")) + "\nb: 2"; got != want {
					t.Errorf("%s, lines %v: got %q", name, part, got)
				}
			}
		}
	}
}

func TestTheShortLastLineOfAPrivateKeyIsHidden(t *testing.T) {
	end := "\n  " + title("END", "PRIVATE KEY")
	if got := byShape().Text("  Zk" + random(upper, 8) + "==" + end); got != "  "+private+end {
		t.Errorf("got %s", got)
	}
}

func TestAPrivateKeyInBase64IsHidden(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for _, key := range privateKeys(t) {
		for _, value := range []string{encode(key), encode(key)[:100], encode(`{"k":` + inJSON(key)), encode(`{"key":` + inJSON(key)), strings.Join(bodyOf(key), "")} {
			const form = "    client-key-data: %s\n    user: ada\n"
			if got := byShape().Text(fmt.Sprintf(form, value)); got != fmt.Sprintf(form, private) {
				t.Errorf("got %s", got)
			}
		}
		wrapped := regexp.MustCompile(`.{1,76}`).ReplaceAllString(encode(key), "$0\n")
		if got := byShape().Text(wrapped); got != strings.Repeat(private+"\n", strings.Count(wrapped, "\n")) {
			t.Errorf("got %s", got)
		}
	}
}

func TestNoCutSplitsAKey(t *testing.T) {
	for key := range sampleKeys() {
		text := `{"a":"` + key + `","b":2}`
		for cut := range len(text) {
			_, to := redact.Widen(nil, text, 0, cut)
			from, _ := redact.Widen(nil, text, cut, len(text))
			if got := byShape().Text(text[:to]); !strings.HasPrefix(byShape().Text(text), got) {
				t.Fatalf("a cut at %d left %s", cut, got)
			}
			if got := byShape().Text(text[from:]); !strings.HasSuffix(byShape().Text(text), got) {
				t.Fatalf("a cut at %d left %s", cut, got)
			}
		}
	}
}

func BenchmarkKeys(b *testing.B) {
	for name, form := range map[string]string{
		"log":      "ok  \tgithub.com/example/project/internal/%.5s\t0.012s\n",
		"lockfile": `      "integrity": "sha512-%.86s==",` + "\n",
		"base64":   "%.76s\n",
	} {
		var text string
		for range 1000 {
			text += fmt.Sprintf(form, word(86))
		}
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			set := byShape()
			for b.Loop() {
				set.Text(text)
			}
		})
	}
}
