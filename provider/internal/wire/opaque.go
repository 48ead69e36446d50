package wire

import (
	"encoding/json"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// Pack encodes a value whose type always can be, such as a block's opaque data.
func Pack(v any) json.RawMessage {
	data, err := jsonx.Marshal(v)
	if err != nil {
		panic(err) // only a type can be at fault
	}
	return data
}

// Unpack returns a block's opaque data. That is zero if there is none, or if it
// was written under another protocol.
func Unpack[T any](b model.Block) (v T) {
	if b.Opaque == nil || jsonx.Unmarshal(b.Opaque, &v) != nil {
		return *new(T)
	}
	return v
}
