package wire_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// events returns the data of each event in a stream.
func events(t *testing.T, body io.Reader) (got []string, err error) {
	s := wire.NewServer(endpoint.Endpoint{}, "", "")
	resp := &http.Response{
		Request: httptest.NewRequest(http.MethodPost, "/", nil),
		Header:  http.Header{"Content-Type": {"text/event-stream"}},
		Body:    io.NopCloser(body),
	}
	err = s.NewDraft(new(model.Request), resp, func(model.Delta) {}).Read(t.Context(), resp, func(_ string, data []byte) (bool, error) {
		got = append(got, string(data))
		return false, nil
	})
	return got, err
}

func TestEvents(t *testing.T) {
	for stream, want := range map[string][]string{
		"data: a\n\ndata:b\n\n":                        {"a", "b"},
		"event: x\r\ndata: a\r\ndata:  b\r\n\r\n":      {"a\n b"},
		": ping\n\n\nid: 1\nretry: 5\n\ndata: a\n\n":   {"a"},
		"data: a\n\ndata: half of an event\n":          {"a"},
		"data: {\"a\":\ndata: {}\ndata: }\n\n":         {"{\"a\":\n{}\n}"},
		"data: " + strings.Repeat("x", 1<<20) + "\n\n": {strings.Repeat("x", 1<<20)},
	} {
		got, err := events(t, iotest.HalfReader(strings.NewReader(stream)))
		if !errors.Is(err, wire.ErrCut) || !slices.Equal(got, want) {
			t.Errorf("%.40q: got %.40q, %v", stream, got, err)
		}
	}
}

func TestEachPingIsASignOfLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		body, server := io.Pipe()
		go func() {
			defer server.Close()
			for range 10 {
				time.Sleep(25 * time.Minute)
				_, _ = io.WriteString(server, ": ping\n\n")
			}
		}()
		resp := &http.Response{Request: httptest.NewRequest(http.MethodPost, "/", nil), Body: body}
		pings := 0
		draft := new(wire.Server).NewDraft(new(model.Request), resp, func(model.Delta) { pings++ })
		if err := draft.Read(t.Context(), resp, nil); !errors.Is(err, wire.ErrCut) || pings != 10 {
			t.Errorf("got %d pings, %v", pings, err)
		}
	})
}

func TestAnEventIsBounded(t *testing.T) {
	line := "data: " + strings.Repeat("x", wire.MaxLine/8) + "\n"
	for _, stream := range []string{strings.Repeat(line, 9) + "\n", `{"a":"` + strings.Repeat("x", wire.MaxLine) + `"}`} {
		got, err := events(t, strings.NewReader(stream))
		if len(got) > 0 || err == nil || !strings.Contains(err.Error(), "more than 32 MiB") {
			t.Errorf("%.10s: got %d events, %v", stream, len(got), err)
		}
	}
}
