package provider_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// wantFailure checks what a call to the server at baseURL says, and that a check of it says the same.
func wantFailure(t *testing.T, baseURL string, retried bool, wants ...string) {
	t.Helper()
	r := router(t, server(baseURL, "", "m"))
	_, err := ask(t, r, "own/m", "hi")
	if failure, ok := errors.AsType[*model.Error](err); !ok || failure.Transient() != retried {
		t.Errorf("got %#v, want one that is retried: %v", err, retried)
	}
	wantText(t, err, wants...)
	wantText(t, r.Check(t.Context(), false), wants...)
}

// secureServer starts a server whose certificate is its own authority, which the client trusts if told to.
func secureServer(t *testing.T, certificate x509.Certificate, config *tls.Config, trusted bool) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	certificate.Subject = pkix.Name{CommonName: "Test Authority"}
	der, err := x509.CreateCertificate(rand.Reader, &certificate, &certificate, &key.PublicKey, key)
	if err != nil {
		t.Fatal(err)
	}
	s := httptest.NewUnstartedServer(http.NotFoundHandler())
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.TLS = config
	s.TLS.Certificates = []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}
	s.StartTLS()
	t.Cleanup(s.Close)

	client := wire.Client().Transport.(*http.Transport).Clone()
	client.Proxy = nil
	client.TLSClientConfig.RootCAs = x509.NewCertPool()
	if trusted {
		client.TLSClientConfig.RootCAs.AddCert(s.Certificate())
	}
	useTransport(t, client.RoundTrip)
	return s.URL
}

func TestCertificateFailures(t *testing.T) {
	good := x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	expired := good
	expired.NotAfter = time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)
	misnamed := good
	misnamed.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 2)}
	notPEM := filepath.Join(t.TempDir(), "ca.der")
	if err := os.WriteFile(notPEM, []byte("0\x82"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		certificate x509.Certificate
		config      *tls.Config
		trusted     bool
		file        string
		want        []string
	}{
		"unknown authority": {good, &tls.Config{}, false, "", []string{"Test Authority", "set SSL_CERT_FILE"}},
		"a missing file":    {good, &tls.Config{}, false, notPEM + ".gone", []string{"correct SSL_CERT_FILE", "ca.der.gone"}},
		"a file of no use":  {good, &tls.Config{}, false, notPEM, []string{"no certificate in PEM"}},
		"expired":           {expired, &tls.Config{}, true, "", []string{"expired on 2020-01-02", "clock"}},
		"another name":      {misnamed, &tls.Config{}, true, "", []string{"127.0.0.2", `"baseUrl"`}},
		"client's, TLS 1.3": {good, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, true, "", []string{"wants a client certificate"}},
		"client's, TLS 1.2": {good, &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12}, true, "", []string{"wants a client certificate"}},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t)
			t.Setenv("SSL_CERT_FILE", c.file)
			wantFailure(t, secureServer(t, c.certificate, c.config, c.trusted), false, c.want...)
		})
	}
}

func TestConnectionFailures(t *testing.T) {
	isolate(t)
	serve := func(handler http.HandlerFunc) *httptest.Server {
		s := httptest.NewServer(handler)
		t.Cleanup(s.Close)
		return s
	}
	plain := serve(http.NotFound)
	wantFailure(t, strings.Replace(plain.URL, "http", "https", 1), false, "does not speak HTTPS", "http://")
	wantFailure(t, plain.URL, false, "HTTP 404", "ends in /v1")
	plain.Close()
	wantFailure(t, plain.URL, true, "connection refused", "is running")
	wantFailure(t, serve(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }).URL, true, "reset or closed", "https://")
	wantFailure(t, serve(http.RedirectHandler("/login?state=hush", http.StatusFound).ServeHTTP).URL, false, `"/login"`, "sign in", "!hush")
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized, http.StatusForbidden} {
		wantFailure(t, serve(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "\n<!DOCTYPE html><title>Guest Wi-Fi</title><script>noise</script>")
		}).URL, false, "web page: Guest Wi-Fi", "sign in", "!noise", "!apiKeyEnv")
	}
	secure := secureServer(t, x509.Certificate{}, &tls.Config{}, false)
	wantFailure(t, strings.Replace(secure, "https", "http", 1), false, "speaks HTTPS", "https://")
}

func TestNetworkFailures(t *testing.T) {
	isolate(t)
	failWith := func(err error) {
		useTransport(t, func(*http.Request) (*http.Response, error) { return nil, &net.OpError{Op: "dial", Err: err} })
	}
	failWith(os.ErrDeadlineExceeded)
	wantFailure(t, "https://slow.invalid", true, "timed out", "HTTPS_PROXY")
	failWith(&net.DNSError{Err: "server misbehaving", IsTemporary: true})
	wantFailure(t, "https://typo.invalid", true, "could not be looked up")
	failWith(&net.DNSError{IsNotFound: true})
	wantFailure(t, "https://typo.invalid", false, "typo.invalid: no such host", `"baseUrl"`)

	// A name that has worked is not misspelt, so it is the network that has gone.
	fakeNetwork(t, map[string]string{"known.invalid/chat/completions": chatReply})
	if _, err := ask(t, router(t, server("https://known.invalid", "", "m")), "own/m", "hi"); err != nil {
		t.Fatal(err)
	}
	failWith(&net.DNSError{IsNotFound: true})
	wantFailure(t, "https://known.invalid", true, "no such host")
}
