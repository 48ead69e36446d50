// Package keys names what keys do in the chat, and lets the user rebind them.
package keys

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// An Action is what a key does. Its value is its name in the settings.
type Action string

// The actions.
const (
	Send         Action = "send"
	Newline      Action = "newline"
	Queue        Action = "queue"
	Complete     Action = "complete"
	Cancel       Action = "cancel"
	Interrupt    Action = "interrupt"
	Exit         Action = "exit"
	Previous     Action = "previous"
	Next         Action = "next"
	Search       Action = "search"
	Editor       Action = "editor"
	PasteImage   Action = "paste-image"
	Model        Action = "model"
	Reasoning    Action = "reasoning"
	ExpandTools  Action = "expand-tools"
	ShowThinking Action = "show-thinking"
	PageUp       Action = "page-up"
	PageDown     Action = "page-down"
	Suspend      Action = "suspend"
)

// A Binding gives an action its keys.
type Binding struct {
	Action Action
	Keys   []string
	Help   string
}

// A Map has a binding for every action.
type Map []Binding

func defaults() Map {
	return Map{
		{Send, []string{"enter"}, "send the message; during a turn, the model gets it at its next call"},
		{Newline, []string{"ctrl+j", "shift+enter"}, "start a new line"},
		{Queue, []string{"alt+enter"}, "queue the message until the turn is over"},
		{Complete, []string{"tab"}, "complete a command or a file"},
		{Cancel, []string{"esc"}, "close a menu, or stop the run"},
		{Interrupt, []string{"ctrl+c"}, "stop the run, or clear the message; twice to exit"},
		{Exit, []string{"ctrl+d"}, "exit, if the message is empty"},
		{Previous, []string{"up", "ctrl+p"}, "go up, or to an earlier message"},
		{Next, []string{"down", "ctrl+n"}, "go down, or to a later message"},
		{Search, []string{"ctrl+r"}, "search the messages that you have sent in this folder"},
		{Editor, []string{"ctrl+g"}, "edit the message in $VISUAL or $EDITOR"},
		{PasteImage, []string{"ctrl+v", "alt+v"}, "attach the image on the clipboard"},
		{Model, []string{"ctrl+l"}, "choose a model"},
		{Reasoning, []string{"shift+tab"}, "change how hard the model thinks"},
		{ExpandTools, []string{"ctrl+o"}, "expand or collapse tool results"},
		{ShowThinking, []string{"ctrl+t"}, "show or hide the model's thinking"},
		{PageUp, []string{"pgup"}, "scroll the fixed viewport up"},
		{PageDown, []string{"pgdown"}, "scroll the fixed viewport down"},
		{Suspend, []string{"ctrl+z"}, "suspend, until the shell's fg"},
	}
}

// New returns the default keys, changed by the user's, each of which is ACTION=KEY.
// An action that is named has only the keys given, and takes them from any other.
func New(bindings []string) (Map, error) {
	rebound := map[string][]string{}
	for _, binding := range bindings {
		action, key, _ := strings.Cut(strings.ToLower(binding), "=")
		action = strings.TrimSpace(action)
		rebound[action] = append(rebound[action], key)
	}
	m := defaults()
	given := map[string]string{}
	for _, action := range slices.Sorted(maps.Keys(rebound)) {
		at := slices.IndexFunc(m, func(b Binding) bool { return string(b.Action) == action })
		if at < 0 {
			return nil, fmt.Errorf("keys: there is no action %q: choose from %s", action, m.actions())
		}
		m[at].Keys = nil
		for _, name := range rebound[action] {
			key, ok := canonical(name)
			if !ok {
				return nil, fmt.Errorf("keys: %q, for %s, is not a key: write it like ctrl+g, alt+enter or f2", name, action)
			}
			if other, taken := given[key]; taken && other != action {
				return nil, fmt.Errorf("keys: %s is given to both %s and %s", key, other, action)
			}
			given[key] = action
			for i := range m {
				m[i].Keys = slices.DeleteFunc(m[i].Keys, func(k string) bool { return k == key })
			}
			m[at].Keys = append(m[at].Keys, key)
		}
	}
	if m.Key(Send) == "" {
		return nil, fmt.Errorf("keys: no key is left for %s: give it one", Send)
	}
	return m, nil
}

const namedKeys = " enter tab esc space backspace delete insert up down left right home end pgup pgdown f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 "

// canonical spells a key as the terminal library does.
func canonical(name string) (key string, ok bool) {
	parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '+' || r == '-' || r == ' ' })
	if len(parts) == 0 {
		return "", false
	}
	base := strings.Replace(parts[len(parts)-1], "escape", "esc", 1)
	held := parts[:len(parts)-1]
	for _, modifier := range []string{"ctrl", "alt", "shift", "super"} {
		if slices.Contains(held, modifier) {
			key += modifier + "+"
		}
	}
	known := strings.Contains(namedKeys, " "+base+" ") || utf8.RuneCountInString(base) == 1 && key != ""
	return key + base, known && strings.Count(key, "+") == len(held)
}

// Action returns what a key does, which may be nothing.
func (m Map) Action(key string) Action {
	for _, b := range m {
		if slices.Contains(b.Keys, key) {
			return b.Action
		}
	}
	return ""
}

// Key returns the first key of an action, which may have none.
func (m Map) Key(action Action) string {
	for _, b := range m {
		if b.Action == action && len(b.Keys) > 0 {
			return b.Keys[0]
		}
	}
	return ""
}

func (m Map) actions() string {
	names := make([]string, len(m))
	for i, b := range m {
		names[i] = string(b.Action)
	}
	return strings.Join(names, ", ")
}
