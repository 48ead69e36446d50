package store

import (
	"slices"

	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
)

// Redact sets the values to keep out of later events.
func (r *Recorder) Redact(secrets []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.secrets = redact.New(secrets...)
}

// RedactQuotes has the text that later [journal.Verbatim] events quote go through hide,
// in place of the values given to [Recorder.Redact]. It must not write to the journal.
func (r *Recorder) RedactQuotes(hide func(text string) string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hide = hide
}

// withoutSecrets returns the data of a payload as it is stored, and whether that differs.
func (r *Recorder) withoutSecrets(p journal.Payload, data []byte) ([]byte, bool) {
	record, isVerbatim := p.(journal.Verbatim)
	switch {
	case !isVerbatim:
		return r.secrets.JSONExcept(data, func(pointer string) bool { return isEngineMember(p, pointer) })
	case r.hide == nil:
		return r.secrets.JSONExcept(data, record.IsVerbatim)
	}
	return redact.Strings(data, func(pointer, text string) string {
		if record.IsVerbatim(pointer) {
			return text
		}
		return r.hide(text)
	})
}

// engineMembers are the verbatim members of the engine's own events.
var engineMembers = []string{
	"/cwd", "/source", "/workflow", "/code", "/kind", "/model", "/named", "/api", "/tool", "/toolCallId",
	"/requestHash", "/conversationHash", "/sha256", "/hash",
}

func isEngineMember(p journal.Payload, pointer string) bool {
	result, isResult := p.(journal.ToolResult)
	if isResult && pointer == "/details/path" {
		return result.BuiltIn
	}
	return p.EventType().Reserved() && slices.Contains(engineMembers, pointer)
}
