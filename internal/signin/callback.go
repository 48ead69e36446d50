package signin

import (
	"context"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// A Callback is the loopback page that the browser returns to.
type Callback struct {
	// URL is the page's address, at 127.0.0.1.
	URL string

	command string
	state   atomic.Pointer[string]
	server  *http.Server
	answers chan url.Values
}

// Listen serves the page at a path, on a free port if port is 0. Command is what
// the user runs to get a new link. The callback must be closed.
func Listen(port int, path, command string) (*Callback, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, err
	}
	cb := &Callback{URL: "http://" + listener.Addr().String() + path, command: command, answers: make(chan url.Values, 1)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+path, cb.serve)
	cb.server = &http.Server{Handler: mux, ReadHeaderTimeout: 30 * time.Second}
	go cb.server.Serve(listener) //nolint:errcheck // it ends when closed
	return cb, nil
}

// Expect sets the state that an answer must carry. Until then none is taken.
func (cb *Callback) Expect(state string) { cb.state.Store(&state) }

// Offer ends the wait with the query of a redirect, and reports whether it has the expected state.
// Any page can make a browser come here, so a stranger's request must not end the wait.
func (cb *Callback) Offer(query url.Values) bool {
	state := cb.state.Load()
	if state == nil || subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(*state)) != 1 {
		return false
	}
	select {
	case cb.answers <- query:
	default: // the page was reloaded
	}
	return true
}

func (cb *Callback) serve(w http.ResponseWriter, r *http.Request) {
	if !cb.Offer(r.URL.Query()) {
		http.Error(w, "This link is out of date. Use the one that `"+cb.command+"` printed last.", http.StatusBadRequest)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	fmt.Fprintln(w, "You can close this page. Astralis shows the outcome in your terminal.")
}

// Wait returns the query of an answer that holds a code. It gives up after five minutes.
func (cb *Callback) Wait(ctx context.Context) (url.Values, error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-time.After(5 * time.Minute):
		return nil, fmt.Errorf("the link was not used within five minutes; run `%s` for a new one", cb.command)
	case answer := <-cb.answers:
		if code := answer.Get("error"); code != "" {
			return nil, fmt.Errorf("the sign-in was refused: %q", strings.TrimSpace(code+" "+answer.Get("error_description")))
		}
		if answer.Get("code") == "" {
			return nil, fmt.Errorf("the sign-in gave no authorization code; run `%s` again", cb.command)
		}
		return answer, nil
	}
}

// Close lets the page reach the browser, but does not wait for the spare
// connections that browsers open.
func (cb *Callback) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	if cb.server.Shutdown(ctx) != nil {
		cb.server.Close()
	}
}
