package model

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
)

// A Vector is the embedding of one text. Its text form is its numbers as little-endian
// bytes in base64, which is exact and half as long as digits would be.
type Vector []float32

const bytesPerNumber = 4

// MarshalText implements [encoding.TextMarshaler].
func (v Vector) MarshalText() ([]byte, error) {
	data, err := binary.Append(nil, binary.LittleEndian, []float32(v))
	return base64.StdEncoding.AppendEncode(nil, data), err
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (v *Vector) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	if len(data)%bytesPerNumber != 0 {
		return fmt.Errorf("%d bytes are no vector of 32-bit numbers", len(data))
	}
	*v = make(Vector, len(data)/bytesPerNumber)
	_, err = binary.Decode(data, binary.LittleEndian, []float32(*v))
	return err
}
