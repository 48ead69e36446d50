package journal

// A Verbatim payload has members that a program acts on later, such as paths and
// hashes. They are stored as they are, even if a secret happens to be part of one.
type Verbatim interface {
	Payload
	// IsVerbatim reports whether the member at a JSON Pointer is one of those.
	// The others are taken to quote text from outside, and are redacted.
	IsVerbatim(pointer string) bool
}
