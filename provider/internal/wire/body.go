package wire

import (
	"bytes"
	"reflect"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// A Body is a request for [Server.Post]: its fields, and apart from them the
// list that holds the conversation. An agent sends that list again in every
// round, so each item is encoded once and its bytes are kept.
type Body struct {
	fields any
	name   string
	items  [][]byte
	err    error
}

// NewBody returns the object fields, with list as its last member. Neither may be changed afterwards.
func NewBody[T any](req *model.Request, fields any, name string, list []T) Body {
	key := conversation{req.Origin.RunID, req.Origin.Conversation}
	last := takeSent(key)
	before, _ := last.list.([]T) // it may have been sent under another protocol

	items := make([][]byte, len(list))
	for i := range list {
		if i < len(before) && reflect.DeepEqual(&before[i], &list[i]) {
			items[i] = last.items[i]
			continue
		}
		var err error
		if items[i], err = jsonx.Marshal(&list[i]); err != nil {
			return Body{err: err}
		}
	}
	if key.id != "" && len(list) >= minKeptItems {
		keepSent(&sentList{key: key, list: list, items: items})
	}
	return Body{fields: fields, name: name, items: items}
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
	head := bytes.TrimSuffix(fields, []byte("}"))
	if len(head) > len("{") {
		head = append(head, ',')
	}
	head = jsonx.AppendString(head, b.name)

	// The parts are joined once, since a history may be megabytes long.
	parts := [][]byte{head, []byte(":[")}
	comma := []byte(",")
	for i, item := range b.items {
		if i > 0 {
			parts = append(parts, comma)
		}
		parts = append(parts, item)
	}
	parts = append(parts, []byte("]}"))
	return bytes.Join(parts, nil), nil
}
