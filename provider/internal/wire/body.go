package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// A Body is a request for [Server.Post]: its fields, and apart from them the
// list that holds the conversation. An agent sends that list again in every
// round, so each item is encoded once and its bytes are kept.
type Body struct {
	fields any
	// options are the step's own, for the provider.
	options json.RawMessage
	name    string
	items   [][]byte
	err     error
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
	return Body{fields: fields, options: req.Options.Provider, name: name, items: items}
}

// encode returns the JSON, with the model's parameters and then the step's laid over the fields.
func (b Body) encode(parameters json.RawMessage) ([]byte, error) {
	fields, err := jsonx.Marshal(b.fields)
	if err := errors.Join(b.err, err); err != nil {
		return nil, &model.Error{Message: "cannot encode the request: " + err.Error()}
	}
	if err := checkReplaceable(b.name, parameters, b.options); err != nil {
		return nil, err
	}
	if fields, err = Overlay(fields, parameters, b.options); err != nil {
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
