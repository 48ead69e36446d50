// Package imagefile recognises the images that package picture takes, for code
// that only passes them on and needs no decoder.
package imagefile

import "bytes"

// MaxBytes is the size of the largest file that is taken.
const MaxBytes = 64 << 20

// MediaType returns the type of a PNG, JPEG, GIF or WebP image, or "" for anything
// else. The first sixteen bytes are enough.
func MediaType(data []byte) string {
	switch head := data[:min(len(data), 16)]; {
	case bytes.HasPrefix(head, []byte("\x89PNG\r\n\x1a\n")):
		return "image/png"
	case bytes.HasPrefix(head, []byte("\xff\xd8\xff")):
		return "image/jpeg"
	case bytes.HasPrefix(head, []byte("GIF87a")), bytes.HasPrefix(head, []byte("GIF89a")):
		return "image/gif"
	case bytes.HasPrefix(head, []byte("RIFF")) && bytes.Index(head, []byte("WEBPVP8")) == 8:
		return "image/webp"
	}
	return ""
}
