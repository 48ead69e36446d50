package secrets_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/astralis-go/astralis/internal/agent/secrets"
	"github.com/astralis-go/astralis/internal/text/redact"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func plant(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func find(t testing.TB, dir string, environ ...string) *secrets.Finder {
	t.Helper()
	f := secrets.Find(dir, environ, nil)
	t.Cleanup(f.Close)
	if err := f.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	return f
}

func valuesOf(f *secrets.Finder) []string { return slices.Sorted(slices.Values(f.Values())) }

// unnamed takes the names out of the markers in text.
func unnamed(text string) string {
	for _, marker := range redact.Markers(text) {
		text = strings.Replace(text, marker, redact.Marker, 1)
	}
	return text
}

func TestNames(t *testing.T) {
	dir := t.TempDir()
	for want, names := range []string{
		"KEYBOARD MONKEY_MODE MAX_TOKENS TOKENIZER TOKEN_URL API_KEY_FILE SECRET_NAME SSH_PUBLIC_KEY GIT_CONFIG_KEY_0 BYPASS PATH _",
		"OPENAI_API_KEY GH_TOKEN PGPASSWORD DB_PASS MYSQL_PWD SECRET_KEY_BASE apiKey client-secret API_KEY2 API_KEYS APIKEY SECRET_URL GITHUB_PAT",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := find(t, dir, name+"=q7Lm2vXw9").Values(); len(got) != want {
				t.Errorf("%s gave %q", name, got)
			}
		}
	}
}

func TestValues(t *testing.T) {
	dir := t.TempDir()
	for variable, want := range map[string]string{
		"KEY=short": "", "KEY=disabled": "", "KEY=changeme": "", "KEY=your-api-key-here": "", "KEY=sk-xxxxxxxx": "",
		"KEY=<paste it>": "", "KEY=${OTHER_KEY}": "", "KEY=********": "", "KEY=not-needed": "",
		"KEY=/etc/ssl/site": "", "KEY=~/.ssh/id_rsa": "", "KEY=certs/site.pem": "", "KEY=" + dir: "",
		"KEY=/k7Mq/Zp0aLw3":         "/k7Mq/Zp0aLw3",
		"KEY=sk-test-12345":         "sk-test-12345",
		"KEY=correct horse battery": "correct horse battery",
		"KEY=$2b$10$abcdef":         "$2b$10$abcdef",
		"KEY=83920174":              "83920174",
		"DB_PASS=tiger":             "tiger",
		"DB_PASS=root":              "",
		"FIRST_PASS=1":              "",

		"DB=postgres://postgres:postgres@db/app":    "",
		"DB=https://registry.test:8443/@scope/pkg":  "",
		"DB=ssh://git@host.test/repo":               "",
		"DB=postgres://app:p%40ss-w0rd@db/app":      "p%40ss-w0rd|p@ss-w0rd",
		"DB=mongodb://app:a/b#c@d123@h1,h2/x?u=a@b": "a/b#c@d123",
		"DB=redis://:hunter2hunter2@cache":          "hunter2hunter2",
		"DB=mysql://shop:tiger@db":                  "tiger",
		"DB=https://q7Lm2vXw9q7Lm2vXw9q7@host.test": "q7Lm2vXw9q7Lm2vXw9q7",
		"DB=https://host.test/?a=1&token=q7Lm2vXw9": "q7Lm2vXw9",
		"DB=Server=db;Password=q7Lm2vXw9;User=me":   "q7Lm2vXw9",
	} {
		if got := strings.Join(valuesOf(find(t, dir, variable)), "|"); got != want {
			t.Errorf("%s gave %q, want %q", variable, got, want)
		}
	}
}

func TestSyntax(t *testing.T) {
	for text, want := range map[string][]string{
		"\ufeffKEY=value-001\r\n\r\nexport TOKEN = value-002 \r\n":  {"value-001", "value-002"},
		"\xff\xfeK\x00E\x00Y\x00=\x00" + strings.Repeat("7\x00", 8): {strings.Repeat("7\x00", 7) + "7", "77777777"},
		"KEY=value#001 # a comment\nTOKEN= # fill this in, 2027":    {"value#001"},
		"KEY='value # 1' # it's\nTOKEN=`value-002`":                 {"value # 1", "value-002"},
		`KEY="va\"lue\$001"`: {`va"lue$001`, `va\"lue\$001`},
		"# OLD_KEY=value-001\n# about the key: ask someone": {"value-001"},
		"!!! not a line\nKEY=\"value-001\nTOKEN: value-002": {"value-001", "value-002"},
		"KEY=value-001\nKEY=value-002":                      {"value-001", "value-002"},
	} {
		if got := valuesOf(find(t, plant(t, t.TempDir(), map[string]string{".env": text}))); !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestEachLineOfAKeyIsRedacted(t *testing.T) {
	for _, newline := range []string{"\n", "\r\n", `\n`} {
		text := strings.ReplaceAll(`KEY="-----BEGIN KEY-----|MIIEvQIBADANBgkqhkiG9w0B|AQEFAASCBKcwggSjAgEAAo==|-----END KEY-----"`, "|", newline)
		set := find(t, plant(t, t.TempDir(), map[string]string{".env": text})).Set()
		if got, want := set.Text("2: MIIEvQIBADANBgkqhkiG9w0B\n3: AQEFAASCBKcwggSjAgEAAo=="), "2: [redacted secret: KEY]\n3: [redacted secret: KEY]"; got != want {
			t.Errorf("with %q, got %q", newline, got)
		}
	}
}

func TestFiles(t *testing.T) {
	want := []string{".ENV.local", ".envrc", "api/deep/.env", "deploy/prod.env", "private/.env", "private/prod/eu/.env"}
	files := map[string]string{".gitignore": ".env\nprivate\nnode_modules"}
	for _, name := range append([]string{".env.example", "a.env.sample", ".environment", "node_modules/a/.env"}, want...) {
		files[name] = "KEY=1:" + name
	}
	dir := plant(t, t.TempDir(), files)
	if err := syscall.Mkfifo(filepath.Join(dir, ".env"), 0o600); err != nil {
		t.Fatal(err)
	}
	f := find(t, dir)
	if got := strings.Join(valuesOf(f), " "); got != "1:"+strings.Join(want, " 1:") {
		t.Errorf("got %s", got)
	}
	const late = "1:node_modules/a/.env"
	before := f.Set()
	f.Read("node_modules/a/.env")
	if before.Text(late) != late || f.Set().Text(late) == late {
		t.Error("a file that was named later did not add its secret")
	}
}

func TestKeysAndStoresOfCredentials(t *testing.T) {
	dir := plant(t, t.TempDir(), map[string]string{
		".git/config":          "[remote \"origin\"]\n\turl = https://ada:from-remote-1@host.test/r\n[http]\n\textraheader = AUTHORIZATION: basic from-header-1\n",
		"app/site.pem":         "-----BEGIN CERTIFICATE-----\nPublicPart1\n-----END CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----\r\nfrom/key/1\r\n-----END PRIVATE KEY-----\nOther text",
		"app/.npmrc":           "save-prefix=not-hidden\r//registry.test/:_authToken=from-npm-1\r",
		"app/.git-credentials": "https://ada:from-store-1@host.test\n",
	})
	if got, want := strings.Join(valuesOf(find(t, dir+"/app")), " "), "from-header-1 from-npm-1 from-remote-1 from-store-1 from/key/1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// In each text, what lies between « and » must be redacted, and nothing else.
func TestEveryKindOfSecretFile(t *testing.T) {
	const key = "«q7Lm2vXw9ZpR4tYb8NcK/3dFh+6Js»"
	const pem = "-----BEGIN CERTIFICATE-----\nMIIDdzCCAl8gAwIBAgIEAgAAuTAN\n-----END CERTIFICATE-----\n"
	for name, text := range map[string]string{
		".netrc": "# the password rotates monthly\nmachine a.test login ada password «/hunter2#hunter»\r\nmachine b.test\n\tlogin password\n\tpassword\t\"«two \\\"words»\"\n" +
			"#machine c.test login «ghp_q7Lm2vXw9ZpR4tYb8NcK» password «tiger» account «second-word»\ndefault login anonymous password changeme",
		"ci.netrc":         "machine a.test password\n«on-the-next-line»",
		".pgpass":          "# host:port:database:user:password\ndb.test:5432:*:app:«hunter2\\:hunter»\r\n\\:\\:1:*:*:shop:«tiger»\n*:*:*:postgres:postgres",
		".npmrc":           "registry=https://r.test/npm2024packages/\n_auth=«YWRhOmh1bnRlcjI=»\n//r.test:4873/:_authToken = «npm-token-1»\n; //r.test/:_password=\"«b2xkLW9uZQ==»\"\n//r.test/:username=lovelace",
		".pypirc":          "[pypi]\nusername = __token__\npassword: «pypi-AgEIcHlwaS5vcmc»",
		".git-credentials": "https://ada:«from-store-1»@host.test",
		".aws/credentials": "[default]\nregion = eu-central-1\naws_secret_access_key = " + key,
		".env.local":       "COMMIT=3f786850e387550fdab836ed7e6dc881\nDB_PASSWORD=«tiger»",
		"master.key":       "«3f786850e387550fdab836ed7e6dc881»\n",
		"vault_key":        "«correct horse battery»\n",
		"make_key":         "#!/bin/sh\n/usr/local/openssl3libraries/openssl genrsa -out authentication 4096",
		"age.key":          "# created: 2027-01-02T08:00:00Z\n«AGE-SECRET-KEY-1QQPQ8Z7X4K2M9W3E5R6T»\n",
		"jwk.key":          "{\n\"kty\": \"oct\",\n\"k\": \"«GawgguFyGrWK-av7AX4V_KUg»\"\n}",
		"putty.ppk":        "PuTTY-User-Key-File-3: ecdsa-sha2-nistp256\nPrivate-Lines: 1\n" + key,
		"vpn.key":          "-----BEGIN OpenVPN Static key V1-----\n«3f786850e387550fdab836ed7e6dc881»\n-----END OpenVPN Static key V1-----",
		"escaped.p8":       "# for CI\n-----BEGIN PRIVATE KEY-----\\n" + key + "\\n-----END PRIVATE KEY-----",
		"id_ed25519":       "-----BEGIN OPENSSH PRIVATE KEY-----\n" + key + "\n«AAECAwQF»\n-----END OPENSSH PRIVATE KEY-----",
		"chain.pem":        pem + pem,
		"dumped.pem":       "Certificate:\n  Signature Algorithm: sha256WithRSAEncryption\n  Subject: CN=ProductionGateway2024\n  CA Issuers - URI:http://ca.test/GlobalRootG2024.crt\n" + pem + key,
		"noted.pem":        "# Production gateway\n" + pem,
		"rotate-key":       "#!/bin/sh\n# https://docs.test/secretsmanager/latest/userguide/rotating-secrets\nPASSWORD=$pass\nTOKEN=" + key,
		"id_rsa_test.go":   "package keys\n\nvar parse = x509.ParsePKCS1PrivateKey",
		".ssh/deploy":      key,
		".ssh/config":      "Host a.test\n  KexAlgorithms diffie-hellman-group14-sha256\n  HostName bastion2production.test",
		"store.p12":        "«0\x82\x00\r\n\xffq7Lm2vXw9»",
	} {
		plain := strings.NewReplacer("«", "", "»", "").Replace(text)
		want := regexp.MustCompile(`(?s)«.*?»`).ReplaceAllString(text, redact.Marker)
		if got := unnamed(find(t, plant(t, t.TempDir(), map[string]string{name: plain})).Set().Text(plain)); got != want {
			t.Errorf("%s gave\n%s\nwant\n%s", name, got, want)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	dir := plant(b, b.TempDir(), map[string]string{".env": "KEY=q7Lm2vXw9"})
	var environ []string
	for i := range 80 {
		environ = append(environ, fmt.Sprintf("SOME_VARIABLE_%d=/usr/local/share/%d", i, i))
	}
	for b.Loop() {
		secrets.Find(dir, environ, nil).Close()
	}
}
