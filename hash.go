package astralis

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// This file says which requests are the same. A change to it needs a new journal.HashVersion.

type digest = [sha256.Size]byte

// hash covers all that decides the reply. It costs only what is new since the last.
func (c *Conversation) hash(info model.Info, o model.Options) string {
	for ; c.chained < len(c.messages); c.chained++ {
		m := &c.messages[c.chained]
		h := newHasher().bytes(c.chain[:]).text(string(m.Role), m.Model, m.CallID, m.Tool).flag(m.IsError)
		for _, b := range m.Content {
			h.text(string(b.Type), b.Text, b.ID, b.Name, b.Arguments, b.MediaType).bytes(b.Data).json(b.Opaque)
		}
		c.chain = h.sum()
	}
	h := newHasher().bytes(c.chain[:]).bytes(c.head[:]).text(info.Name, info.API, string(o.Reasoning))
	h.json(info.SamplingParams).json(o.Format).flag(o.RequireTool).number(uint64(o.MaxTokens))
	if o.Temperature != nil {
		h.number(math.Float64bits(*o.Temperature))
	}
	// A request with none of these has the hash that it had before they existed.
	if len(o.Provider) > 0 || o.Embed {
		h.text("more options").json(o.Provider).flag(o.Embed).number(uint64(o.Dimensions))
	}
	sum := h.sum()
	return hex.EncodeToString(sum[:])
}

func hashHead(system string, tools []model.Tool) digest {
	h := newHasher().text(system)
	for _, t := range tools {
		h.text(t.Name, t.Description).json(t.Parameters)
	}
	return h.sum()
}

// A hasher takes values as they come back from a journal, each with its length.
type hasher struct{ buf []byte }

var hashers = sync.Pool{New: func() any { return new(hasher) }}

func newHasher() *hasher { return hashers.Get().(*hasher) }

// sum is the last use of h.
func (h *hasher) sum() digest {
	sum := sha256.Sum256(h.buf)
	h.buf = h.buf[:0]
	hashers.Put(h)
	return sum
}

func (h *hasher) number(n uint64) *hasher {
	h.buf = binary.AppendUvarint(h.buf, n)
	return h
}

func (h *hasher) flag(set bool) *hasher {
	if set {
		return h.number(1)
	}
	return h.number(0)
}

func (h *hasher) bytes(data []byte) *hasher {
	h.buf = append(h.number(uint64(len(data))).buf, data...)
	return h
}

func (h *hasher) text(texts ...string) *hasher {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			text = string([]rune(text)) // each bad byte is replaced, as in JSON
		}
		h.buf = append(h.number(uint64(len(text))).buf, text...)
	}
	return h
}

// json ends a value with a zero byte, which no JSON text holds.
func (h *hasher) json(value json.RawMessage) *hasher {
	if len(value) > 0 {
		h.buf, _ = jsontext.AppendFormat(h.buf, value, jsonx.Options) // what is not JSON fails when it is journaled
	}
	return h.number(0)
}
