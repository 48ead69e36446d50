package wire

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Client returns the client that all adapters share. It follows no redirect,
// since net/http would hand most key headers on to the new host.
var Client = sync.OnceValue(func() *http.Client { return newClient(true) })

func newClient(keepAlive bool) *http.Client {
	return &http.Client{
		CheckRedirect: followNone,
		Transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			OnProxyConnectResponse: checkTunnel,
			DialContext:            (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			TLSHandshakeTimeout:    30 * time.Second,
			TLSClientConfig:        &tls.Config{RootCAs: extraRoots(), GetClientCertificate: noteCertificateRequest},
			ForceAttemptHTTP2:      true,
			DisableCompression:     true,
			DisableKeepAlives:      !keepAlive,
			// Each worker of a wide fan-out keeps its connection.
			MaxIdleConnsPerHost: 1024,
			IdleConnTimeout:     90 * time.Second,
			// An ordinary request leaves in one write.
			WriteBufferSize: 16 << 10,
		},
	}
}

func followNone(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// withoutRedirects returns a copy of a caller's client that follows none, unless the caller has a rule for them.
func withoutRedirects(client *http.Client) *http.Client {
	if client == nil || client.CheckRedirect != nil {
		return client
	}
	careful := *client
	careful.CheckRedirect = followNone
	return &careful
}

var oneShotClient = sync.OnceValue(func() *http.Client { return newClient(false) })

// extraRoots returns the system's authorities and those in SSL_CERT_FILE, on the
// systems where Go does not read that file itself. Otherwise it returns nil.
func extraRoots() *x509.CertPool {
	if runtime.GOOS != "darwin" && runtime.GOOS != "windows" {
		return nil
	}
	data, err := os.ReadFile(os.Getenv("SSL_CERT_FILE"))
	if err != nil {
		return nil // fixAuthority reports it, if a certificate is refused
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil
	}
	roots.AppendCertsFromPEM(data)
	return roots
}

// A host is what this process has learned of a server.
type host struct {
	answered         atomic.Bool
	wantsCertificate atomic.Bool
	// hangsUp marks llama.cpp. It promises to keep a connection alive and then
	// closes it after each stream, which fails a call that follows at once.
	hangsUp atomic.Bool
}

// hosts maps a scheme, name and port to its *host.
var hosts sync.Map

// hostKey is that of a request's *host in its context.
type hostKey struct{}

// noteCertificateRequest presents no certificate, and notes that one was asked for.
// The server may then just close the connection, which would not tell why.
func noteCertificateRequest(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
	if to, ok := request.Context().Value(hostKey{}).(*host); ok {
		to.wantsCertificate.Store(true)
	}
	return new(tls.Certificate), nil
}

// send makes a request, on a connection of its own if the host needs that. Client is nil for
// the shared one. It returns a response of any status, a [*model.Error] or the context's error.
func send(client *http.Client, req *http.Request) (*http.Response, error) {
	known, _ := hosts.LoadOrStore(req.URL.Scheme+"://"+req.URL.Host, new(host))
	to := known.(*host)
	req.Close = to.hangsUp.Load()
	switch {
	case client != nil:
	case req.Close:
		client = oneShotClient()
	default:
		client = Client()
	}
	resp, err := client.Do(req.WithContext(context.WithValue(req.Context(), hostKey{}, to)))
	if err != nil {
		return nil, unreachable(req, to, err)
	}
	to.answered.Store(true)
	if resp.Header.Get("Server") == "llama.cpp" {
		to.hangsUp.Store(true)
	}
	resp.Request = req // not every transport sets it
	return resp, nil
}
