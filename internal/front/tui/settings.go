package tui

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/front/tui/menu"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/settings/theme"
)

func (s *session) pickMode(ctx context.Context, name string) (err error) {
	if name == "" {
		var items []menu.Item
		for _, m := range mode.All() {
			items = append(items, menu.Item{Label: string(m), Detail: modeHelp(m), Value: string(m), Current: m.Permissions() == s.agent.Permissions()})
		}
		if name, err = s.ui.Pick(ctx, "Choose what the model may do", items); err != nil {
			return err
		}
	}
	var m mode.Mode
	if err := m.UnmarshalText([]byte(name)); err != nil {
		return err
	}
	if err := setMode(s.ui, s.agent, m); err != nil || m == mode.ReadOnly {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.only = nil // the user has asked for more than a fence allows
	return nil
}

func (s *session) settings(ctx context.Context, args string) error {
	current, err := settings.Load()
	if err != nil {
		return err
	}
	name, value, _ := strings.Cut(args, " ")
	if name == "" {
		var items []menu.Item
		for _, key := range current.Keys() {
			items = append(items, menu.Item{Label: key.Name, Detail: cmp.Or(key.String(), "not set"), Value: key.Name})
		}
		if name, err = s.ui.Pick(ctx, "Choose a setting", items); err != nil {
			return err
		}
	}
	key, err := current.Key(name)
	if err != nil {
		return err
	}
	if value = strings.TrimSpace(value); value == "" {
		if value, err = s.pickValue(ctx, key); value == "" {
			return err
		}
	}
	return s.changeSetting(key.Name, value)
}

// pickValue offers the values of a setting that has few, and describes any other.
func (s *session) pickValue(ctx context.Context, key settings.Key) (string, error) {
	var values []string
	switch now := key.String(); {
	case key.Name == "theme":
		values = theme.Names()
	case key.Name == "mode":
		for _, m := range mode.All() {
			values = append(values, string(m))
		}
	case now == "on" || now == "off":
		values = []string{"on", "off"}
	default:
		s.table(key.Name+": "+key.Help, [][2]string{{"now", cmp.Or(now, "not set")}, {"to change", "/settings " + key.Name + " VALUE"}})
		return "", nil
	}
	var items []menu.Item
	for _, value := range values {
		items = append(items, menu.Item{Label: value, Value: value, Current: value == key.String()})
	}
	return s.ui.Pick(ctx, key.Name+": "+key.Help, items)
}

// changeSetting sets a value or, for a list, adds it.
func (s *session) changeSetting(name, value string) error {
	var now settings.Settings
	if err := settings.Update(func(saved *settings.Settings) error {
		key, err := saved.Key(name)
		if err != nil {
			return err
		}
		if key.IsList() {
			err = key.Add(value)
		} else {
			err = key.Set(value)
		}
		now = *saved
		return err
	}); err != nil {
		return err
	}
	key, err := now.Key(name)
	news := fmt.Sprintf("%s is %s", name, key)
	switch name {
	case "theme":
		err = s.ui.SetTheme(now.Theme)
	case "expanded-tool-calls":
		s.ui.Show(func(t *transcript.Transcript) { t.Expanded = now.ExpandedToolCalls })
	default:
		news += ", from the next launch"
	}
	s.ui.Done(news)
	return err
}
