package chatgpt

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A callback is the loopback page that the browser returns to.
type callback struct {
	uri     string
	state   string
	server  *http.Server
	answers chan url.Values
}

func listen() (*callback, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0") // the issuer refuses "localhost"
	if err != nil {
		return nil, err
	}
	const path = "/auth/callback"
	cb := &callback{uri: "http://" + listener.Addr().String() + path, state: rand.Text(), answers: make(chan url.Values, 1)}
	mux := http.NewServeMux()
	mux.Handle("GET "+path, cb)
	cb.server = &http.Server{Handler: mux, ReadHeaderTimeout: requestTimeout}
	go cb.server.Serve(listener) //nolint:errcheck // it ends when closed
	return cb, nil
}

func (cb *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	// Any page can make a browser come here, so a stranger's request must not end the wait.
	if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(cb.state)) != 1 {
		http.Error(w, "This link is out of date. Use the one that `astralis login` printed last.", http.StatusBadRequest)
		return
	}
	select {
	case cb.answers <- query:
	default: // the page was reloaded
	}
	w.Header().Set("Cache-Control", "no-store")
	fmt.Fprintln(w, "You can close this page. Astralis shows the outcome in your terminal.")
}

// wait returns the query of an answer that holds a code.
func (cb *callback) wait(ctx context.Context) (url.Values, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(linkLifetime):
		return nil, errors.New("the link was not used within five minutes; run `astralis login` for a new one")
	case answer := <-cb.answers:
		if code := answer.Get("error"); code != "" {
			return nil, fmt.Errorf("the sign-in was refused: %q", strings.TrimSpace(code+" "+answer.Get("error_description")))
		}
		if answer.Get("code") == "" {
			return nil, errors.New("OpenAI sent no authorization code; run `astralis login` again")
		}
		return answer, nil
	}
}

// close lets the page reach the browser, but does not wait for the spare
// connections that browsers open.
func (cb *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	if cb.server.Shutdown(ctx) != nil {
		cb.server.Close()
	}
}
