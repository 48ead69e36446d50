package console

import (
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/astralis-go/astralis/internal/view/activity"
)

// teaModel is the console as Bubble Tea sees it.
type teaModel struct{ *Console }

// staleMsg says that the state has changed from outside.
type staleMsg struct{}

// wheelRows is how far a notch of the mouse wheel scrolls.
var wheelRows = map[tea.MouseButton]int{tea.MouseWheelUp: 3, tea.MouseWheelDown: -3}

// Init asks for the background's colour. Nothing waits for the answer.
func (teaModel) Init() tea.Cmd { return tea.RequestBackgroundColor }

func (m teaModel) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch msg := msg.(type) {
	case staleMsg:
		m.renderDelta()
		cmd, m.errand = m.errand, nil
	case tea.KeyPressMsg:
		cmd = m.key(msg)
		m.screen.Hurry()
	case tea.PasteMsg:
		cmd = m.paste(msg.Content)
	case tea.WindowSizeMsg:
		m.screen.Resize(msg.Width, msg.Height)
	case tea.ModeReportMsg:
		if msg.Mode == ansi.ModeUnicodeCore && (msg.Value.IsSet() || msg.Value == ansi.ModeReset) {
			m.page.Cells = ansi.GraphemeWidth // as Bubble Tea does
		}
	case tea.BackgroundColorMsg:
		m.dark = new(msg.IsDark())
		_ = m.setTheme(m.opts.Theme) // it has been set before
	case tea.MouseWheelMsg:
		m.screen.Scroll(wheelRows[msg.Button])
	case tea.FocusMsg:
		m.setFocus(true)
	case tea.BlurMsg:
		m.setFocus(false)
	case earlierMsg:
		msg.search.add(msg.items)
	case foundMsg:
		cmd = m.found(msg)
	}
	m.steerer.noteWaiting(m.queue)
	if m.ended && m.screen.AllPrinted() {
		return m, tea.Quit
	}
	m.setAlarm(time.Now())
	return m, tea.Batch(cmd, m.takeNotification(), m.screen.Flush())
}

// setAlarm has the view redrawn when it next changes by itself. An idle one never does.
func (c *Console) setAlarm(now time.Time) {
	if wait := c.arm(now); wait > 0 {
		c.alarm.Reset(wait)
	} else if c.busy != nil && c.dialog == nil {
		c.alarm.Reset(activity.SpinEvery - now.Sub(c.busy.began)%activity.SpinEvery)
	}
}

func (m teaModel) View() tea.View {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ended {
		return m.screen.View(nil, nil)
	}
	m.screen.Title = m.title()
	view := m.screen.View(m.live())
	view.WindowTitle = m.windowTitle()
	view.ReportFocus = true
	return view
}

func (c *Console) filter(m tea.Model, msg tea.Msg) tea.Msg {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.screen.Filter(m, msg)
}
