// Package mode names what the coding agent may do unasked.
package mode

import (
	"fmt"
	"slices"
	"strings"
)

// A Mode is a named set of [Permissions].
type Mode string

// The modes, from the least authority to the most.
const (
	ReadOnly  Mode = "read-only"
	Ask       Mode = "ask"
	Auto      Mode = "auto"
	Sandboxed Mode = "sandboxed"
	Unbound   Mode = "unbound"
)

// All lists the modes in that order.
func All() []Mode { return []Mode{ReadOnly, Ask, Auto, Sandboxed, Unbound} }

// Names lists their names.
func Names() []string { return namesOf(All()) }

// A Permission is what happens to a kind of tool call.
type Permission string

// The actions.
const (
	Allow    Permission = "allow"
	AskFirst Permission = "ask"
	Deny     Permission = "deny"
	// Inspect is for the shell alone. Commands run unasked, and can change none of the user's files.
	Inspect Permission = "read-only"
)

// Permissions give an action for each kind of call. MCP tools follow Shell,
// and are denied under Inspect.
type Permissions struct {
	Read, Write, Shell Permission
	// Unbound runs commands outside the sandbox.
	Unbound bool
}

// Permissions returns those of the mode.
func (m Mode) Permissions() Permissions {
	switch m {
	case ReadOnly:
		return Permissions{Read: Allow, Write: Deny, Shell: Inspect}
	case Ask:
		return Permissions{Read: Allow, Write: AskFirst, Shell: AskFirst}
	case Sandboxed, Unbound:
		return Permissions{Read: Allow, Write: Allow, Shell: Allow, Unbound: m == Unbound}
	}
	return Permissions{Read: Allow, Write: Allow, Shell: AskFirst}
}

// Name returns that of the mode with these permissions, or else spells them out.
// Mode read-only keeps its name where it has no shell.
func (p Permissions) Name() string {
	if p == (Permissions{Read: Allow, Write: Deny, Shell: Deny}) {
		return string(ReadOnly)
	}
	for _, m := range All() {
		if m.Permissions() == p {
			return string(m)
		}
	}
	name := fmt.Sprintf("custom (read %s, edit %s, shell %s", p.Read, p.Write, p.Shell)
	if p.Unbound {
		name += ", no sandbox"
	}
	return name + ")"
}

// LimitedTo returns the permissions, less whatever m does not allow. Anything that is
// not a mode sets no limit.
func (p Permissions) LimitedTo(m Mode) Permissions {
	if !slices.Contains(All(), m) {
		return p
	}
	limit := m.Permissions()
	return Permissions{
		Read:    stricter(p.Read, limit.Read),
		Write:   stricter(p.Write, limit.Write),
		Shell:   stricter(p.Shell, limit.Shell),
		Unbound: p.Unbound && limit.Unbound,
	}
}

func stricter(a, b Permission) Permission {
	order := []Permission{Deny, Inspect, AskFirst, Allow}
	if slices.Index(order, b) < slices.Index(order, a) {
		return b
	}
	return a
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (m *Mode) UnmarshalText(text []byte) error { return choose(m, text, All()) }

// MarshalText implements [encoding.TextMarshaler].
func (m Mode) MarshalText() ([]byte, error) { return []byte(m), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (a *Permission) UnmarshalText(text []byte) error {
	return choose(a, text, []Permission{Allow, AskFirst, Deny})
}

// MarshalText implements [encoding.TextMarshaler].
func (a Permission) MarshalText() ([]byte, error) { return []byte(a), nil }

// choose sets v to the choice that text names, in any letter case, or to nothing.
func choose[T ~string](v *T, text []byte, choices []T) error {
	choice := T(strings.ToLower(string(text)))
	if choice != "" && !slices.Contains(choices, choice) {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(namesOf(choices), ", "))
	}
	*v = choice
	return nil
}

func namesOf[T ~string](values []T) (names []string) {
	for _, v := range values {
		names = append(names, string(v))
	}
	return names
}
