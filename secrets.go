package astralis

import (
	"slices"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
)

// This file keeps secrets out of the journal, and out of what a model is sent.

// A secretFinder is a provider that knows more of what is secret than a list of
// values can say, as the coding agent's does. What it finds is taken out of text
// that comes from outside, before a model or the journal has it. The journal
// itself goes by the list alone, so that it keeps a model's replies whole.
type secretFinder interface {
	Redactor() redact.Set
}

// redactor returns what is secret by now. A provider may learn more as it goes.
func (r *run) redactor() redact.Set {
	listed := r.listedSecrets()
	if r.finder != nil {
		return r.finder.Redactor()
	}
	return listed
}

// listedSecrets returns the values that the options and the provider have given, and tells the journal of them.
func (r *run) listedSecrets() redact.Set {
	secrets := r.opts.Secrets
	if r.opts.Provider != nil {
		secrets = append(slices.Clip(secrets), r.opts.Provider.Secrets()...)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Equal(secrets, r.lastReported) {
		return r.secrets
	}
	r.lastReported = slices.Clone(secrets)
	fresh := slices.DeleteFunc(slices.Clone(secrets), func(s string) bool { return slices.Contains(r.secretList, s) })
	if len(fresh) > 0 {
		r.secretList = append(r.secretList, fresh...)
		r.secrets = redact.New(r.secretList...)
		r.journal.Redact(r.secrets)
	}
	return r.secrets
}

// secretValues returns the values in listedSecrets, for a tool that must not cut one in half.
func (r *run) secretValues() []string {
	r.listedSecrets()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.secretList)
}

// withoutSecrets returns a copy of a stored error, with the secrets taken out of its strings.
func withoutSecrets[T any](failure T, secrets redact.Set) (clean T) {
	text, _ := jsonx.Marshal(failure) // plain data
	text, _ = secrets.JSON(text)
	_ = jsonx.Unmarshal(text, &clean)
	return clean
}
