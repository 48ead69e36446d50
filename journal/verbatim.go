package journal

import (
	"slices"

	"github.com/astralis-go/astralis/internal/text/redact"
)

// A Verbatim payload has members that a program acts on later, such as paths and
// hashes. They are stored as they are, even if a secret happens to be part of one.
type Verbatim interface {
	Payload
	// IsVerbatim reports whether the member at a JSON Pointer is one of those.
	// The others are taken to quote text from outside, and are redacted.
	IsVerbatim(pointer string) bool
}

// engineMembers are the verbatim members of the engine's own events.
var engineMembers = []string{
	"/cwd", "/source", "/workflow", "/code", "/kind", "/model", "/named", "/api", "/tool", "/toolCallId",
	"/requestHash", "/conversationHash", "/sha256", "/hash",
}

// fileTools are the built-in tools whose details say where they worked.
var fileTools = []string{"read", "ls", "find", "grep", "edit", "write"}

// withoutSecrets returns the data of an event as it is stored, and whether that differs. P may be nil.
func (w *Writer) withoutSecrets(e Event, p Payload) ([]byte, bool) {
	record, isRecord := p.(Verbatim)
	switch {
	case !isRecord:
		return w.secrets.JSONExcept(e.Data, func(pointer string) bool { return isEngineMember(e.Type, p, pointer) })
	case w.hide == nil:
		return w.secrets.JSONExcept(e.Data, record.IsVerbatim)
	}
	return redact.Strings(e.Data, func(pointer, text string) string {
		if record.IsVerbatim(pointer) {
			return text
		}
		return w.hide(text)
	})
}

func isEngineMember(t Type, p Payload, pointer string) bool {
	result, isResult := p.(ToolResult)
	if isResult && pointer == "/details/path" {
		return slices.Contains(fileTools, result.Tool)
	}
	return t.Reserved() && slices.Contains(engineMembers, pointer)
}
