package claude

import (
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// Blocks is a reply that arrives as numbered blocks, which may interleave.
type Blocks struct {
	*wire.Draft
	prefix uint32
	parts  map[place]*wire.Part
	seals  map[*wire.Part]*Seal
}

// A place has a kind because some servers give text the number of the thinking before it.
type place struct {
	index int
	kind  model.BlockType
}

// NewBlocks starts the reply to a request whose checksum is prefix.
func NewBlocks(draft *wire.Draft, prefix uint32) *Blocks {
	return &Blocks{Draft: draft, prefix: prefix, parts: map[place]*wire.Part{}, seals: map[*wire.Part]*Seal{}}
}

// Start opens a block. It takes over its number, since some servers give all blocks the same one.
func (b *Blocks) Start(index int, kind model.BlockType) *wire.Part {
	part := b.Open(model.Block{Type: kind})
	b.parts[place{index, kind}] = part
	return part
}

// StartCall opens a call, unless it is the one at that number, announced again before its arguments are whole.
func (b *Blocks) StartCall(index int, id, name string) *wire.Part {
	call := b.parts[place{index, model.ToolCall}]
	if call == nil || id == "" || call.ID != id || call.Name != name || call.IsWhole() {
		call = b.Start(index, model.ToolCall)
		call.ID = id
		call.Name = name
	}
	return call
}

// At returns a block, which it opens if it is new.
func (b *Blocks) At(index int, kind model.BlockType) *wire.Part {
	if !b.Has(index, kind) {
		return b.Start(index, kind)
	}
	return b.parts[place{index, kind}]
}

// Has reports whether a block was opened.
func (b *Blocks) Has(index int, kind model.BlockType) bool { return b.parts[place{index, kind}] != nil }

// Seal returns the seal of a thinking block, to be filled in.
func (b *Blocks) Seal(index int) *Seal {
	part := b.At(index, model.Thinking)
	if b.seals[part] == nil {
		b.seals[part] = &Seal{Prefix: b.prefix}
	}
	return b.seals[part]
}

// End is [wire.Draft.End], with each thought sealed.
func (b *Blocks) End() (*model.Reply, error) {
	for part, seal := range b.seals {
		part.Opaque = wire.Pack(seal)
	}
	return b.Draft.End()
}
