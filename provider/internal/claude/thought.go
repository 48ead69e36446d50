package claude

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// A Seal is the opaque data of a thinking block.
type Seal struct {
	Signature string `json:"signature,omitempty"`
	// Redacted is thinking that came encrypted.
	Redacted string `json:"redacted,omitempty"`
	// Prefix is the checksum of the request that the thought answered.
	Prefix uint32 `json:"prefix,omitempty"`
}

// History is [wire.Server.History] less the thinking that the model would
// refuse, and the [Seal.Prefix] for the reply.
//
// Claude refuses a thought that it did not sign. The newest also refuse one if
// anything before it has changed: the system prompt, a tool or, as after a
// context cut, a message. Checking that here works with every host.
func (v Version) History(s *wire.Server, req *model.Request) (history []model.Message, prefix uint32) {
	history = s.History(req)
	if v == 0 {
		return history, 0
	}
	sum := checksum{on: v >= alwaysThinks}
	sum.add(req.System)
	for _, t := range req.Tools {
		sum.add(t.Name, t.Description, string(t.Parameters))
	}
	for i, m := range history {
		history[i].Content = slices.DeleteFunc(m.Content, func(b model.Block) bool {
			if b.Type != model.Thinking {
				return false
			}
			seal := wire.Unpack[Seal](b)
			return seal.Signature == "" && seal.Redacted == "" || seal.Prefix != sum.value
		})
		sum.add(string(m.Role), m.CallID)
		for _, b := range history[i].Content {
			sum.add(b.Text, b.ID, b.Name, b.Arguments, string(b.Data))
		}
	}
	return history, sum.value
}

// A checksum finds accidents only. The server checks a signature of its own.
type checksum struct {
	on    bool
	value uint32
	buf   []byte
}

func (c *checksum) add(texts ...string) {
	if !c.on {
		return
	}
	c.buf = c.buf[:0]
	for _, text := range texts {
		c.buf = append(binary.AppendUvarint(c.buf, uint64(len(text))), text...)
	}
	c.value = crc32.Update(c.value, crc32.IEEETable, c.buf)
}
