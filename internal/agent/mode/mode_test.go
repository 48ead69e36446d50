package mode_test

import (
	"testing"

	"github.com/astralis-go/astralis/internal/agent/mode"
)

func TestALimitNeverGrantsAnything(t *testing.T) {
	modes := mode.All()
	for i, m := range modes {
		for j, limit := range modes {
			if got, want := m.Permissions().LimitedTo(limit).Name(), modes[min(i, j)]; got != string(want) {
				t.Errorf("%s limited to %s is %s, want %s", m, limit, got, want)
			}
		}
		if got := m.Permissions().LimitedTo("custom"); got != m.Permissions() {
			t.Errorf("%s limited to no mode is %s", m, got.Name())
		}
	}
}
