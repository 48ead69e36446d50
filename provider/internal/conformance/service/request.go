package service

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
)

// A request is what a client sent, in the terms that the rules of all protocols share.
type request struct {
	body   []byte
	system string
	tools  []function
	turns  []turn
	// budgeted is set if thinking was asked for with a budget of tokens.
	budgeted bool
}

type function struct{ name, schema string }

// A turn is a message. Its role is user, assistant or, where results have a role of their own, tool.
type turn struct {
	role   string
	blocks []*block
	// reasoningField is set if it has reasoning_content, even an empty one.
	reasoningField bool
}

const (
	user      = "user"
	assistant = "assistant"
	toolRole  = "tool"
)

// A block's kind decides which fields are set.
type block struct {
	kind kind
	// text is also a call's arguments.
	text string
	// id pairs a call and its result. On Gemini and Ollama it is the tool's name.
	id, name string
	// item is the id that Responses gave the block.
	item      string
	signature string

	mediaType string
	data      []byte

	failed  bool
	content []*block // of a result
}

type kind int

const (
	text kind = iota
	picture
	call
	result
	thinking
)

func only(k kind, blocks []*block) []*block {
	return slices.DeleteFunc(slices.Clone(blocks), func(b *block) bool { return b.kind != k })
}

func (t turn) has(k kind) bool { return len(only(k, t.blocks)) > 0 }

// all returns the blocks of a kind, with those inside results.
func (r *request) all(k kind) (blocks []*block) {
	for _, t := range r.turns {
		for _, b := range t.blocks {
			if b.kind == k {
				blocks = append(blocks, b)
			}
			blocks = append(blocks, only(k, b.content)...)
		}
	}
	return blocks
}

// add appends a turn, and returns it.
func (r *request) add(role string, blocks ...*block) *turn {
	r.turns = append(r.turns, turn{role: role, blocks: blocks})
	return &r.turns[len(r.turns)-1]
}

// currentReplies returns the assistant's turns since the user last said something.
func (r *request) currentReplies() (replies []turn) {
	for _, t := range r.turns {
		switch {
		case t.role == assistant:
			replies = append(replies, t)
		case t.has(text):
			replies = nil
		}
	}
	return replies
}

// fingerprint stands for all that precedes a turn.
func (r *request) fingerprint(turns int) string {
	sum := sha256.New()
	fmt.Fprintln(sum, r.system, r.tools)
	var write func([]*block)
	write = func(blocks []*block) {
		for _, b := range blocks {
			fmt.Fprintln(sum, b.kind, b.text, b.id, b.name, b.signature, len(b.data), b.failed)
			write(b.content)
		}
	}
	for _, t := range r.turns[:min(turns, len(r.turns))] {
		fmt.Fprintln(sum, t.role)
		write(t.blocks)
	}
	return base64.StdEncoding.EncodeToString(sum.Sum(nil)[:9])
}

// signer starts each signature that a model makes. The fingerprint of the request follows it.
func signer(model string) string {
	sum := sha256.Sum256([]byte(model))
	return base64.StdEncoding.EncodeToString(sum[:6])
}
