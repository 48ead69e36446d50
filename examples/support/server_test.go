package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/service"
)

const (
	id     = "0b9c7f0e-5d1a-4c59-9a43-7d2f6e8b1c34"
	ticket = `{"order":"A-7","message":"It arrived broken."}`
	token  = "the-manager's-token"
)

// A site is one replica, with a shop that notes what is done.
type site struct {
	t    *testing.T
	url  string
	stop func()
	done chan string
}

func newSite(t *testing.T, dir string, remindAfter time.Duration) site {
	done := make(chan string, 10)
	shop := Shop{
		RemindAfter: remindAfter,
		Remind:      func(context.Context, string) error { done <- "reminded"; return nil },
		Refund: func(_ context.Context, _, order string, cents int) error {
			done <- fmt.Sprint("paid ", cents, " for ", order)
			return nil
		},
	}
	script := astralistest.Script{
		"reply":  {astralistest.Text("Sorry!\n\nevent: refund\n<b>")},
		"triage": {astralistest.Answer(Triage{WantsRefund: true})},
	}
	tickets := service.New(service.Folder(dir), shop.workflow(), service.Options{Run: astralistest.Options(t, script)})
	web := httptest.NewServer(server{tickets, token}.routes())
	ctx, cancel := context.WithCancel(t.Context())
	var served sync.WaitGroup
	served.Go(func() { _ = tickets.Serve(ctx) })
	stop := func() {
		cancel()
		served.Wait()
		web.CloseClientConnections()
		web.Close()
	}
	t.Cleanup(stop)
	return site{t, web.URL, stop, done}
}

func (s site) request(method, path, body string, header ...string) *http.Response {
	s.t.Helper()
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	if header != nil {
		r.Header.Set(header[0], header[1])
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	return response
}

// expect returns the body of a response that has the status.
func (s site) expect(status int, method, path, body, token string) string {
	s.t.Helper()
	response := s.request(method, path, body, "Authorization", "Bearer "+token)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		s.t.Fatalf("%s %s gave %s: %s", method, path, response.Status, text)
	}
	return string(text)
}

// read follows the ticket as a browser does, up to an event of the given kind. It leaves out deltas.
func (s site) read(lastID, until string) (events []string, _ string) {
	response := s.request(http.MethodGet, "/tickets/"+id+"/events", "", "Last-Event-ID", lastID)
	defer response.Body.Close()
	kind := ""
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		switch field, value, _ := strings.Cut(lines.Text(), ": "); {
		case field == "id":
			lastID = value
		case field == "event":
			kind = value
		case field == "data" && kind == until:
			return events, lastID
		case field == "data" && kind != "more":
			events = append(events, kind+" "+value)
		}
	}
	s.t.Fatalf("the stream ended after %q", events)
	return nil, ""
}

func TestAnApprovalOnAnotherReplicaPaysAndCallsOffTheReminder(t *testing.T) {
	dir := t.TempDir()
	first := newSite(t, dir, time.Hour)
	first.expect(http.StatusAccepted, http.MethodPut, "/tickets/"+id, ticket, "")
	events, lastID := first.read("", "status")
	if want := []string{`reply "Sorry!\n\nevent: refund\n\u003cb\u003e"`}; !slices.Equal(events, want) {
		t.Errorf("the browser got %q", events)
	}
	first.stop()

	s := newSite(t, dir, time.Hour)
	s.expect(http.StatusAccepted, http.MethodPut, "/tickets/"+id, ticket, "")
	s.expect(http.StatusConflict, http.MethodPut, "/tickets/"+id, `{"order":"B","message":"Hi"}`, "")
	s.expect(http.StatusBadRequest, http.MethodPut, "/tickets/1", ticket, "")
	s.expect(http.StatusBadRequest, http.MethodPut, "/tickets/x"+id, `{"order":"B"}`, "")
	s.expect(http.StatusNotFound, http.MethodGet, "/tickets/x"+id+"/events", "", "")
	s.expect(http.StatusUnauthorized, http.MethodGet, "/refunds", "", "")
	s.expect(http.StatusUnauthorized, http.MethodPut, "/refunds/"+id, `{"cents":100}`, "a guess")
	if list := s.expect(http.StatusOK, http.MethodGet, "/refunds", "", token); !strings.Contains(list, "How much of order") {
		t.Errorf("the manager sees %s", list)
	}
	s.expect(http.StatusBadRequest, http.MethodPut, "/refunds/"+id, `{"cents":1000000}`, token)
	s.expect(http.StatusAccepted, http.MethodPut, "/refunds/"+id, `{"cents":1250}`, token)
	s.expect(http.StatusAccepted, http.MethodPut, "/refunds/"+id, `{"cents":1250}`, token)
	s.expect(http.StatusConflict, http.MethodPut, "/refunds/"+id, `{"cents":1}`, token)
	if events, _ := s.read(lastID, "end"); !slices.Equal(events, []string{`refund {"cents":1250}`}) {
		t.Errorf("the browser then got %q", events)
	}
	if done := <-s.done; done != "paid 1250 for A-7" || len(s.done)+len(first.done) > 0 {
		t.Errorf("the shop %s, and did %d more", done, len(s.done)+len(first.done))
	}
}

func TestASlowManagerIsRemindedOnce(t *testing.T) {
	s := newSite(t, t.TempDir(), 1100*time.Millisecond)
	s.expect(http.StatusAccepted, http.MethodPut, "/tickets/"+id, ticket, "")
	if done := <-s.done; done != "reminded" {
		t.Fatal(done)
	}
	s.expect(http.StatusAccepted, http.MethodPut, "/refunds/"+id, `{"cents":0}`, token)
	if events, _ := s.read("", "end"); events[len(events)-1] != `refund {"cents":0}` || len(s.done) > 0 {
		t.Errorf("the browser got %q, and the shop did %d more", events, len(s.done))
	}
}
