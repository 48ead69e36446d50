package wire

import (
	"slices"
	"sync"
	"time"
)

// The last request of a conversation is kept only if it is long enough to be worth it,
// and only until the conversation has been idle for a while or others crowd it out.
const (
	minKeptItems = 8
	maxKeptLists = 8
	keptFor      = time.Minute
)

// A conversation is named by the caller, in [model.Origin].
type conversation struct{ runID, id string }

// A sentList is the list of a conversation's last request, and each item's JSON.
type sentList struct {
	key    conversation
	list   any
	items  [][]byte
	expiry *time.Timer
}

var sent struct {
	sync.Mutex
	lists []*sentList // oldest first
}

// takeSent removes and returns what is kept of a conversation, which may be nothing.
func takeSent(key conversation) sentList {
	sent.Lock()
	defer sent.Unlock()
	i := slices.IndexFunc(sent.lists, func(kept *sentList) bool { return kept.key == key })
	if i < 0 {
		return sentList{}
	}
	return removeSent(i)
}

func keepSent(list *sentList) {
	sent.Lock()
	defer sent.Unlock()
	if len(sent.lists) == maxKeptLists {
		removeSent(0)
	}
	key := list.key
	list.expiry = time.AfterFunc(keptFor, func() { takeSent(key) })
	sent.lists = append(sent.lists, list)
}

// removeSent needs the lock.
func removeSent(i int) sentList {
	list := *sent.lists[i]
	list.expiry.Stop()
	sent.lists = slices.Delete(sent.lists, i, i+1)
	return list
}
