package journal

import (
	"bytes"
	"maps"
)

// Pins are the texts that tools have pinned to a conversation, by name.
type Pins map[string]string

// With returns the pins after some changes, in which an empty text takes a pin away. P stays as it is.
func (p Pins) With(changes Pins) Pins {
	if len(changes) == 0 {
		return p
	}
	changed := Pins{}
	maps.Copy(changed, p)
	maps.Copy(changed, changes)
	maps.DeleteFunc(changed, func(_, text string) bool { return text == "" })
	return changed
}

// Pins returns those of an agent step's conversation, as the step left them. A damaged event has none.
func (s *Step) Pins() Pins {
	var pins Pins
	for _, e := range s.Events {
		if e.Type == TypePinsCarried {
			carried, _ := Decode[PinsCarried](e)
			pins = carried.Pins
		}
	}
	for _, action := range s.Actions {
		if end := action.End; end != nil && end.Type == TypeToolResult && bytes.Contains(end.Data, []byte(`"pins"`)) {
			result, _ := Decode[ToolResult](end)
			pins = pins.With(result.Pins)
		}
	}
	return pins
}
