package wire

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/astralis-go/astralis/model"
)

// unreachable explains a request that got no response. Only what may pass by itself is an outage.
func unreachable(req *http.Request, to *host, err error) error {
	if req.Context().Err() != nil {
		return req.Context().Err()
	}
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err // the URL may hold a credential
	}
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		return refusal
	}
	name := req.URL.Host
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cause, fix := certificateFault(untrusted)
		return &model.Error{Message: fmt.Sprintf("cannot trust %s: %s", name, cause), Fix: fix}
	}
	proxy, _ := http.ProxyFromEnvironment(req) // one that is malformed is in err
	dial, _ := errors.AsType[*net.OpError](err)
	atProxy := proxy != nil && dial != nil && (dial.Op == "proxyconnect" || strings.HasPrefix(dial.Op, "socks"))
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case atProxy:
		name = fmt.Sprintf("the proxy %s, on the way to %s", proxy.Host, name)
	case notTLS, errors.Is(err, http.ErrSchemeMismatch):
		return &model.Error{Message: name + " does not speak HTTPS", Fix: `start the provider's "baseUrl" with http://, or correct its port`}
	case strings.Contains(err.Error(), `malformed HTTP response "\x15\x03`): // a TLS alert
		return wantsTLS(0, name)
	case to.wantsCertificate.Load() && !to.answered.Load():
		return &model.Error{Message: name + " wants a client certificate", Fix: fixClientCertificate}
	}
	failure := networkFault(err, req.URL.Scheme)
	failure.Message = fmt.Sprintf("cannot reach %s: %s", name, failure.Message)
	if to.answered.Load() { // the settings were right, so it is the network that has gone
		failure.Kind = model.Outage
	}
	if proxy != nil {
		failure.Fix = throughProxy(proxy, req.URL.Scheme)
	}
	return failure
}

// networkFault explains a connection that failed.
func networkFault(err error, scheme string) *model.Error {
	const address = `the provider's "baseUrl"`
	proxy := proxyVariable(scheme)
	outage := func(cause, fix string) *model.Error {
		return &model.Error{Kind: model.Outage, Message: cause, Fix: fix}
	}
	lookup, _ := errors.AsType[*net.DNSError](err)
	late, _ := errors.AsType[net.Error](err)
	// Systems differ in their numbers for these errors, and agree more in their words.
	switch text := err.Error(); {
	case lookup != nil && lookup.IsNotFound:
		return &model.Error{Message: "no such host", Fix: "check the spelling of " + address + ", and your network or VPN; behind a proxy, set " + proxy}
	case lookup != nil:
		return outage("its name could not be looked up: "+lookup.Err, "check your network and its DNS; behind a proxy, set "+proxy)
	case strings.Contains(text, "refused"):
		return outage("connection refused", "check that the server is running, and the port in "+address)
	case late != nil && late.Timeout():
		return outage("the connection timed out", "check "+address+", and your firewall or VPN; behind a proxy, set "+proxy)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), containsAny(text, "reset", "forcibly closed", "broken pipe", "closed idle connection"):
		fix := "check the server's log, and any firewall on the way"
		if scheme == "http" {
			fix += "; if the server speaks HTTPS, start " + address + " with https://"
		}
		return outage("the connection was reset or closed before an answer", fix)
	case containsAny(text, "malformed HTTP", "unsupported protocol scheme", "invalid port", "invalid header", "tls: protocol version", "tls: handshake failure"):
		return &model.Error{Message: excerpt(text), Fix: "check " + address + ` and its "headers"`}
	}
	return outage(excerpt(err.Error()), "check your network, and "+address)
}

// certificateFault explains a certificate that was not accepted.
func certificateFault(err *tls.CertificateVerificationError) (cause, fix string) {
	if wrong, ok := errors.AsType[x509.HostnameError](err); ok {
		return "its certificate is for another name (" + excerpt(wrong.Error()) + ")", `use a name that the certificate has in the provider's "baseUrl"`
	}
	now := time.Now()
	for _, c := range err.UnverifiedCertificates[:min(1, len(err.UnverifiedCertificates))] {
		const fix = "check this machine's clock, and have the server's certificate renewed"
		if now.After(c.NotAfter) {
			return "its certificate expired on " + c.NotAfter.Format(time.DateOnly), fix
		}
		if now.Before(c.NotBefore) {
			return "its certificate is not valid until " + c.NotBefore.Format(time.DateOnly), fix
		}
	}
	cause = excerpt(strings.TrimPrefix(err.Err.Error(), "x509: "))
	if n := len(err.UnverifiedCertificates); n > 0 {
		cause += fmt.Sprintf(" (issued by %q)", err.UnverifiedCertificates[n-1].Issuer)
	}
	return cause, fixAuthority()
}

// fixAuthority says how to trust an authority, or what is wrong with the file that was meant to.
func fixAuthority() string {
	file := os.Getenv("SSL_CERT_FILE")
	if file == "" {
		return "if that is your server's or your company's authority, set SSL_CERT_FILE to a PEM file with its certificate"
	}
	data, err := os.ReadFile(file)
	switch {
	case err != nil:
		return "correct SSL_CERT_FILE: " + err.Error()
	case !x509.NewCertPool().AppendCertsFromPEM(data):
		return fmt.Sprintf("SSL_CERT_FILE names %s, which holds no certificate in PEM form; `openssl x509 -inform der` converts one", file)
	}
	return fmt.Sprintf("add that authority's certificate to %s, which SSL_CERT_FILE names", file)
}

// checkTunnel keeps a proxy's refusal from passing for an outage of the server.
func checkTunnel(_ context.Context, proxy *url.URL, connect *http.Request, resp *http.Response) error {
	if resp.StatusCode == http.StatusOK {
		return nil
	}
	failure := &model.Error{
		Status:  resp.StatusCode,
		Message: fmt.Sprintf("no tunnel to %s: %s", connect.Host, http.StatusText(resp.StatusCode)),
		Fix:     throughProxy(proxy, "https"),
	}
	if resp.StatusCode == http.StatusProxyAuthRequired {
		failure.Message = fmt.Sprintf("no tunnel to %s: the proxy %s wants a name and password", connect.Host, proxy.Host)
		failure.Fix = fixProxyPassword("HTTPS_PROXY")
	}
	if kindOf(resp.StatusCode) == model.Outage {
		failure.Kind = model.Outage
	}
	return failure
}

func proxyVariable(scheme string) string { return strings.ToUpper(scheme) + "_PROXY" }

func throughProxy(proxy *url.URL, scheme string) string {
	return fmt.Sprintf("the call goes through the proxy %s, so check %s, or list the host in NO_PROXY", proxy.Host, proxyVariable(scheme))
}

func fixProxyPassword(variable string) string {
	return "give the right ones in " + variable + ", as in http://NAME:PASSWORD@HOST:PORT"
}
