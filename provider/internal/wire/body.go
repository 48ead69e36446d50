package wire

import (
	"bytes"
	"reflect"
	"slices"
	"sync"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// A Body is a request for [Server.Post]: its fields, and apart from them the
// list that holds the conversation. An agent sends that list again on every
// turn, so each item is encoded once and its bytes are kept.
type Body struct {
	fields any
	name   string
	items  [][]byte
	err    error
}

// NewBody returns the object fields, with list as its last member. Neither may be changed afterwards.
func NewBody[T any](req *model.Request, fields any, name string, list []T) Body {
	body := Body{fields: fields, name: name, items: make([][]byte, len(list))}
	worthKeeping := req.Origin.RunID != "" && len(list) >= minKept
	var before []T
	if worthKeeping {
		var items [][]byte
		before, items = takeSent(req.Origin.RunID, list)
		copy(body.items, items)
	}
	for i := range list {
		if i < len(before) && reflect.DeepEqual(&before[i], &list[i]) {
			continue
		}
		if body.items[i], body.err = jsonx.Marshal(&list[i]); body.err != nil {
			return body
		}
	}
	if worthKeeping {
		keepSent(sentList{req.Origin.RunID, list, body.items})
	}
	return body
}

// encode returns the JSON, with the members of extra laid over the fields.
func (b Body) encode(extra []byte) ([]byte, error) {
	if b.err != nil {
		return nil, b.err
	}
	fields, err := jsonx.Marshal(b.fields)
	if err == nil && len(extra) > 0 {
		fields, err = Merge(fields, extra)
	}
	if err != nil {
		return nil, err
	}
	head := fields[:len(fields)-1]
	if len(head) > len("{") {
		head = append(head, ',')
	}
	parts := append(make([][]byte, 0, 2*len(b.items)+2), append(jsonx.AppendString(head, b.name), ":["...))
	comma := []byte(",")
	for i, item := range b.items {
		parts = append(parts, comma[:min(i, 1)], item)
	}
	return bytes.Join(append(parts, []byte("]}")), nil), nil
}

const (
	minKept  = 8 // items in a list
	maxLists = 8
)

// A sentList is the last request of a conversation.
type sentList struct {
	runID string
	list  any
	items [][]byte
}

var sent struct {
	sync.Mutex
	lists []sentList // newest first
}

// takeSent removes and returns the kept list that this one most likely continues.
func takeSent[T any](runID string, list []T) (before []T, items [][]byte) {
	sent.Lock()
	defer sent.Unlock()
	for i, kept := range sent.lists {
		// Conversations may begin alike, and some protocols move a mark along the end.
		before, sameType := kept.list.([]T)
		if middle := len(before) / 2; sameType && kept.runID == runID && middle < len(list) && reflect.DeepEqual(&before[middle], &list[middle]) {
			sent.lists = slices.Delete(sent.lists, i, i+1)
			return before, kept.items
		}
	}
	return nil, nil
}

func keepSent(list sentList) {
	sent.Lock()
	defer sent.Unlock()
	sent.lists = slices.Insert(sent.lists[:min(len(sent.lists), maxLists-1)], 0, list)
}
