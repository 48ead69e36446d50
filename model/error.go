package model

import (
	"fmt"
	"time"
)

// An Error is a model call that failed or could not be made, sorted by what can
// be done about it. A provider returns it, and so does the step that made the call.
type Error struct {
	// Model is filled in by the engine. A provider leaves it empty.
	Model string    `json:"model,omitempty"`
	Kind  ErrorKind `json:"kind,omitempty"`
	// Message gives the cause. With Model, it is all that the provider's error
	// said, the status and the fix included.
	Message string `json:"message"`
	// Fix is the likely cure, where a provider gives one apart from the cause.
	Fix string `json:"fix,omitempty"`
	// Status is the HTTP status, if there was one.
	Status int `json:"status,omitempty"`
	// RetryAfter is the wait that the server asked for, if any.
	RetryAfter time.Duration `json:"retryAfter,omitempty"`
	// Raw is what the model had written, if its reply is the trouble.
	Raw string `json:"raw,omitempty"`
}

func (e *Error) Error() string {
	text := e.Message
	if e.Fix != "" {
		text += "; " + e.Fix
	}
	switch {
	case e.Model != "":
		return fmt.Sprintf("model %s: %s", e.Model, text)
	case e.Status != 0:
		return fmt.Sprintf("HTTP %d: %s", e.Status, text)
	}
	return text
}

// Transient reports whether the same request may succeed later.
func (e *Error) Transient() bool {
	return e.Kind == RateLimit || e.Kind == Outage || e.Kind == Stalled || e.Kind == Adapted
}

// Unavailable reports whether the model can't be had for now, whatever the request.
func (e *Error) Unavailable() bool {
	const notFound = 404
	switch e.Kind {
	case RateLimit, Quota, Auth, NoModel, Outage, Stalled:
		return true
	}
	return e.Status == notFound
}

// An ErrorKind is a class of failure. It is empty for one that fits no class,
// such as a request that the server finds invalid.
type ErrorKind string

// The classes of failure.
const (
	// Overflow is a prompt that does not fit the context window.
	Overflow ErrorKind = "overflow"
	// RateLimit is too many requests for now.
	RateLimit ErrorKind = "rate_limit"
	// Quota is a spent balance or plan, which waiting a little does not cure.
	Quota ErrorKind = "quota"
	// Auth is a missing or refused credential.
	Auth ErrorKind = "auth"
	// NoModel is a call by a user who has no key, sign-in or server yet.
	NoModel ErrorKind = "no_model"
	// Outage is a server that is unreachable, failing or that broke off its reply.
	Outage ErrorKind = "outage"
	// Stalled is a stream that sent nothing for too long.
	Stalled ErrorKind = "stalled"
	// Adapted is a refusal that showed the provider what the server needs. The same
	// call may be made again at once, and the engine does so even with no retries.
	Adapted ErrorKind = "adapted"
	// Refused is a reply that the model declined to give, or that was filtered.
	Refused ErrorKind = "refused"
	// CutOff is a reply that hit its output limit.
	CutOff ErrorKind = "cut_off"
	// Malformed is a reply that can't be used as it is: one that is empty, or has
	// a tool call that the server could not parse.
	Malformed ErrorKind = "malformed"
)
