package main

import (
	"crypto/sha256"
	"crypto/subtle"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"strconv"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/service"
)

//go:embed page.html
var page []byte

const (
	// minIDLength keeps a ticket's id from being guessed. It is all that a customer needs to follow the ticket.
	minIDLength = 32
	maxBody     = 64 << 10
)

type server struct {
	tickets *service.Service[Ticket, Refund]
	// managerToken is what a manager's requests carry. In your service, use its own sign-in.
	managerToken string
}

func (s server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) })
	mux.HandleFunc("PUT /tickets/{id}", s.open)
	mux.HandleFunc("GET /tickets/{id}/events", s.stream)
	mux.HandleFunc("GET /refunds", s.forManagers(s.pending))
	mux.HandleFunc("PUT /refunds/{id}", s.forManagers(s.decide))
	return mux
}

func (s server) forManagers(next http.HandlerFunc) http.HandlerFunc {
	want := sha256.Sum256([]byte("Bearer " + s.managerToken))
	return func(w http.ResponseWriter, r *http.Request) {
		got := sha256.Sum256([]byte(r.Header.Get("Authorization")))
		if s.managerToken == "" || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			http.Error(w, "only a manager may do this", http.StatusUnauthorized)
			return
		}
		next(w, r)
	}
}

// open starts a ticket's run. The browser chooses the id, so it can safely try again.
func (s server) open(w http.ResponseWriter, r *http.Request) {
	var ticket Ticket
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&ticket)
	if err != nil || len(r.PathValue("id")) < minIDLength {
		http.Error(w, "send a ticket as JSON, under a random id such as a UUID", http.StatusBadRequest)
		return
	}
	_, err = s.tickets.Start(r.Context(), r.PathValue("id"), ticket)
	respond(w, err)
}

// stream sends what a customer may see, as server-sent events. A browser that reconnects,
// to any replica, goes on from the last event that it had.
func (s server) stream(w http.ResponseWriter, r *http.Request) {
	after, _ := strconv.Atoi(r.Header.Get("Last-Event-ID"))
	w.Header().Set("Content-Type", "text/event-stream")
	for update, err := range s.tickets.Follow(r.Context(), r.PathValue("id"), after) {
		if errors.Is(err, service.ErrNotFound) {
			respond(w, err)
		}
		if err != nil {
			return
		}
		if update.Event != nil {
			fmt.Fprintf(w, "id: %d\n", update.Event.Seq)
		}
		if kind, data := forCustomer(update); kind != "" {
			text, _ := json.Marshal(data) // it is one line, whatever the model wrote
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, text)
			_ = http.NewResponseController(w).Flush() // a browser that has gone ends the context
		}
	}
	fmt.Fprint(w, "event: end\ndata: null\n\n")
}

// forCustomer picks out the reply and the verdict. The other events hold prompts and errors.
func forCustomer(u service.Update) (kind string, data any) {
	if u.Delta != nil {
		switch {
		case u.Delta.StepName != "reply":
		case u.Delta.Kind == astralis.DeltaText:
			return "more", u.Delta.Text
		case u.Delta.Kind == astralis.DeltaWithdrawn:
			return "reply", ""
		}
		return "", nil
	}
	switch u.Event.Type {
	case journal.TypeStepEnd:
		if end, err := journal.Decode[journal.StepEnd](u.Event); err == nil && end.Name == "reply" {
			return "reply", end.Output
		}
	case journal.TypeRunParked:
		return "status", "A manager is looking at your refund."
	case journal.TypeRunError, journal.TypeRunInterrupted:
		return "status", "We could not finish this. Please write to us."
	case journal.TypeRunEnd:
		end, _ := journal.Decode[journal.RunEnd](u.Event)
		return "refund", end.Output
	}
	return "", nil
}

// pending lists a page of the tickets that wait for a manager, with their questions.
func (s server) pending(w http.ResponseWriter, r *http.Request) {
	parked, err := s.tickets.List(r.Context(), service.Filter{Status: []journal.Status{journal.StatusParked}, After: r.FormValue("after")})
	runs := make([]service.Run[Ticket, Refund], len(parked))
	for i := 0; i < len(parked) && err == nil; i++ {
		runs[i], err = s.tickets.Get(r.Context(), parked[i].ID)
	}
	if err != nil {
		respond(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(runs)
}

// decide passes on a manager's answer, which is checked against the type that the run waits for.
func (s server) decide(w http.ResponseWriter, r *http.Request) {
	answer, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	respond(w, s.tickets.Answer(r.Context(), r.PathValue("id"), "refund", json.RawMessage(answer)))
}

func respond(w http.ResponseWriter, err error) {
	switch {
	case err == nil:
		w.WriteHeader(http.StatusAccepted)
	case errors.Is(err, service.ErrNotFound):
		http.Error(w, err.Error(), http.StatusNotFound)
	case is[*service.IDConflictError](err), is[*astralis.AnswerConflictError](err), is[*astralis.NotWaitingError](err):
		http.Error(w, err.Error(), http.StatusConflict)
	case is[*astralis.SchemaValidationError](err), is[*astralis.InvalidAnswerError](err), is[*astralis.ConfigError](err):
		http.Error(w, err.Error(), http.StatusBadRequest)
	default:
		log.Print(err)
		http.Error(w, "try again later", http.StatusServiceUnavailable)
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
