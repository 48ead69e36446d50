package pdf

import (
	"bytes"
	"compress/zlib"
	"encoding/ascii85"
	"io"
	"strconv"
)

// This file finds the objects and pages of a PDF. It reads the file from start to end and
// ignores the table of offsets, which is often wrong. A later object replaces an earlier one.

type document struct {
	objects map[reference]any
	catalog dict
	fonts   map[reference]*font
	// room is how much work is left, in bytes unpacked or read. It bounds what a small file can claim.
	room int
	// memory is what its objects may still take.
	memory int
}

// stepCost is the room that a step takes which reads no bytes, such as to follow a reference.
// A list that many objects share would otherwise cost time without end.
const stepCost = 32

func parse(data []byte) *document {
	d := &document{objects: map[reference]any{}, fonts: map[reference]*font{}, room: maxUnpacked, memory: maxObjectMemory}
	for {
		before, after, found := bytes.Cut(data, []byte("obj"))
		if !found || d.isSpent() {
			return d
		}
		data = after
		if id, ok := objectNumber(before); ok {
			s := scanner{rest: after, memory: d.memory}
			value := s.object()
			d.memory = s.memory
			d.add(id, value)
			data = s.rest
		}
	}
}

// isSpent reports whether the file has claimed all the work or memory that it may.
func (d *document) isSpent() bool { return d.room <= 0 || d.memory <= 0 }

// objectNumber returns the first of the two numbers that text ends with.
func objectNumber(text []byte) (reference, bool) {
	words := bytes.Fields(text[max(0, len(text)-32):])
	if len(words) < 2 {
		return 0, false
	}
	id, err := strconv.Atoi(string(words[len(words)-2]))
	return reference(id), err == nil
}

// object reads a value, and the stream that may follow it.
func (s *scanner) object() any {
	value, _ := s.next()
	s.skipSpace()
	head, isDict := value.(dict)
	if !isDict || !s.skip("stream") {
		return value
	}
	s.skip("\r")
	s.skip("\n")
	head[streamKey], s.rest, _ = bytes.Cut(s.rest, []byte("endstream"))
	return head
}

// maxPacked is the most objects that are taken from one stream.
const maxPacked = 1 << 17

func (d *document) add(id reference, value any) {
	d.put(id, value)
	packed, _ := value.(dict)
	if packed["Type"] != name("ObjStm") {
		return
	}
	// It has each object's number and offset, and then the objects in that order.
	s := scanner{rest: d.unpack(packed), memory: d.memory}
	var ids []reference
	for range min(int(get[float64](d, packed["N"])), len(s.rest)/4, maxPacked) {
		number, _ := s.next()
		ids = append(ids, reference(get[float64](d, number)))
		s.next()
	}
	for _, id := range ids {
		s.memory = d.memory
		object, _ := s.next()
		d.memory = s.memory
		d.put(id, object)
	}
}

func (d *document) put(id reference, value any) {
	d.memory -= 2 * valueBytes
	d.objects[id] = value
	if object, ok := value.(dict); ok && object["Type"] == name("Catalog") {
		d.catalog = object
	}
}

// get returns a value, or the object that it refers to. If that is no T, it returns the zero one.
func get[T any](d *document, value any) T {
	if id, ok := value.(reference); ok {
		value = d.objects[id]
	}
	typed, _ := value.(T)
	return typed
}

// listOf is for a value that may be a list, or else stands for a list of itself.
func (d *document) listOf(value any) []any {
	if list := get[[]any](d, value); list != nil || value == nil {
		return list
	}
	return []any{value}
}

// unpack returns the bytes of a stream, as far as they can be read.
func (d *document) unpack(stream dict) []byte {
	data := get[[]byte](d, stream[streamKey])
	d.room -= len(data) + stepCost
	for _, filter := range d.listOf(stream["Filter"]) {
		d.room -= decoderCost
		r := decoder(get[name](d, filter), data)
		if r == nil || d.isSpent() {
			return nil
		}
		data, _ = io.ReadAll(io.LimitReader(r, int64(d.room))) // what came before any damage still counts
		d.room -= len(data)
	}
	if d.room <= 0 {
		return nil
	}
	return data
}

// decoderCost is the room that it takes to start a decoder.
const decoderCost = 1 << 10

// decoder returns a reader that undoes a filter, or nil if it can't.
func decoder(filter name, data []byte) io.Reader {
	switch filter {
	case "FlateDecode":
		if r, err := zlib.NewReader(bytes.NewReader(data)); err == nil {
			return r
		}
	case "ASCII85Decode":
		data, _, _ = bytes.Cut(data, []byte("~>"))
		return ascii85.NewDecoder(bytes.NewReader(data))
	case "ASCIIHexDecode":
		data, _, _ = bytes.Cut(data, []byte(">"))
		return bytes.NewReader(fromHex(data))
	}
	return nil
}

// pages returns the pages in order, each with the resources that it inherits.
func (d *document) pages() (pages []dict) {
	seen := map[reference]bool{}
	var walk func(node, resources any, depth int)
	walk = func(node, resources any, depth int) {
		d.room -= stepCost
		id, _ := node.(reference)
		page := get[dict](d, node)
		if page == nil || seen[id] || depth > maxDepth || d.isSpent() {
			return
		}
		seen[id] = true
		if page["Resources"] == nil {
			page["Resources"] = resources
		}
		if page["Kids"] == nil {
			pages = append(pages, page)
		}
		for _, kid := range get[[]any](d, page["Kids"]) {
			walk(kid, page["Resources"], depth+1)
		}
	}
	walk(d.catalog["Pages"], nil, 0)
	return pages
}
