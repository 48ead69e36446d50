package wire

import "sync"

// A memo keeps what was worked out from bytes that come again in every round.
// When it has limit entries it starts afresh.
type memo[V any] struct {
	limit  int
	mu     sync.Mutex
	values map[string]func() V
}

// get returns work(data), which must depend on nothing else.
func (m *memo[V]) get(data []byte, work func([]byte) V) V {
	m.mu.Lock()
	value := m.values[string(data)]
	if value == nil {
		if m.values == nil || len(m.values) == m.limit {
			m.values = map[string]func() V{}
		}
		key := string(data)
		value = sync.OnceValue(func() V { return work([]byte(key)) })
		m.values[key] = value
	}
	m.mu.Unlock()
	return value()
}
