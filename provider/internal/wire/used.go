package wire

import (
	"slices"
	"strings"
	"sync"
)

// Used collects credentials that change over time, since a replaced one may
// still be valid. It is safe for concurrent use.
type Used struct {
	mu      sync.Mutex
	secrets []string
}

// Add notes the secrets that are new and not empty.
func (u *Used) Add(secrets ...string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, secret := range secrets {
		if secret != "" && !slices.Contains(u.secrets, secret) {
			u.secrets = append(u.secrets, secret)
		}
	}
}

// All returns the secrets so far.
func (u *Used) All() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.secrets)
}

// IsLabel reports whether a region's name can go into a host name without
// changing whose host that is.
func IsLabel(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}
