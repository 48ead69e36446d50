package tui

import (
	"cmp"
	"context"
	"fmt"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/front/slash"
	"github.com/astralis-go/astralis/internal/front/tui/menu"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/settings"
)

func (a *app) pickMode(ctx context.Context, name string) (err error) {
	if name == "" {
		var items []menu.Item
		for _, m := range mode.All() {
			items = append(items, menu.Item{Label: string(m), Detail: modeHelp[m], Value: string(m), Current: string(m) == a.agent.Permissions().Name()})
		}
		if name, err = a.ui.Pick(ctx, "Choose what the model may do", items); err != nil {
			return err
		}
	}
	var m mode.Mode
	if err := m.UnmarshalText([]byte(name)); err != nil {
		return err
	}
	if err := setMode(a.ui, a.agent, m); err != nil || m == mode.ReadOnly {
		return err
	}
	a.only.Store(new([]string)) // the user has asked for more than a fence allows
	return nil
}

// settings changes a setting. With no value it offers those of a setting that has few,
// and describes any other.
func (a *app) settings(ctx context.Context, args string) error {
	current, err := settings.Load()
	if err != nil {
		return err
	}
	name, value := slash.CutWord(args)
	if name == "" {
		var items []menu.Item
		for _, key := range current.Keys(a.Session.Dir) {
			items = append(items, menu.Item{Label: key.Name, Detail: cmp.Or(key.String(), "not set"), Value: key.Name})
		}
		if name, err = a.ui.Pick(ctx, "Choose a setting", items); err != nil {
			return err
		}
	}
	key, err := current.Key(a.Session.Dir, name)
	if err != nil {
		return err
	}
	title := key.Name + ": " + key.Help
	if value == "" && key.Choices == nil {
		a.table(title, [][2]string{{"now", cmp.Or(key.String(), "not set")}, {"to change", "/settings " + key.Name + " VALUE"}})
		return nil
	}
	if value == "" {
		if value, err = a.ui.Pick(ctx, title, itemsOf(key.Choices, key.String())); err != nil {
			return err
		}
	}
	return a.changeSetting(key.Name, value)
}

// itemsOf returns a menu's items for some plain values.
func itemsOf[T ~string](values []T, current T) (items []menu.Item) {
	for _, value := range values {
		items = append(items, menu.Item{Label: string(value), Value: string(value), Current: value == current})
	}
	return items
}

// changeSetting sets a value or, for a list, adds it. Those that the chat can follow
// take effect at once.
func (a *app) changeSetting(name, value string) error {
	var now *settings.Settings
	var key settings.Key
	err := settings.Update(func(saved *settings.Settings) (err error) {
		now = saved
		key, err = saved.Key(a.Session.Dir, name)
		switch {
		case err != nil:
			return err
		case key.IsList():
			return key.Add(value)
		}
		return key.Set(value)
	})
	if err != nil {
		return err
	}
	news := fmt.Sprintf("%s is %s", name, key)
	switch key.Field {
	case &now.Theme:
		err = a.ui.SetTheme(now.Theme)
	case &now.ExpandedToolCalls:
		a.ui.Show(func(t *transcript.Transcript) { t.Expanded = now.ExpandedToolCalls })
	default:
		news += ", from the next launch"
	}
	a.ui.Done(news)
	return err
}
