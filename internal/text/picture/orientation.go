package picture

import (
	"bytes"
	"encoding/binary"
	"image"
)

// An orientation is the EXIF tag, from 1 to 8, by which a camera says how to turn
// or mirror what it stored. Any other value leaves an image as it is.
type orientation uint16

// size returns the size that an image has once it is upright.
func (o orientation) size(stored image.Point) image.Point {
	if 5 <= o && o <= 8 {
		return image.Pt(stored.Y, stored.X)
	}
	return stored
}

// apply returns an image upright.
func (o orientation) apply(img *image.RGBA) *image.RGBA {
	size := o.size(img.Rect.Size())
	out := image.NewRGBA(image.Rectangle{Max: size})
	for y := range img.Rect.Dy() {
		for x := range img.Rect.Dx() {
			to := o.size(image.Pt(x, y))
			if o == 2 || o == 3 || o == 6 || o == 7 {
				to.X = size.X - 1 - to.X
			}
			if o == 3 || o == 4 || o == 7 || o == 8 {
				to.Y = size.Y - 1 - to.Y
			}
			out.SetRGBA(to.X, to.Y, img.RGBAAt(x, y))
		}
	}
	return out
}

// orientationOf returns the orientation of a JPEG file, or zero if it states none.
func orientationOf(jpeg []byte) orientation {
	const (
		orientationTag = 0x0112
		entryBytes     = 12 // a tag, a type, a count and a value
	)
	exif := exifOf(jpeg)
	if len(exif) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if exif[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := int64(order.Uint32(exif[4:]))
	if directory+2 > int64(len(exif)) {
		return 0
	}
	entries := exif[directory+2:]
	for left := order.Uint16(exif[directory:]); left > 0 && len(entries) >= entryBytes; left-- {
		if order.Uint16(entries) == orientationTag {
			return orientation(order.Uint16(entries[8:]))
		}
		entries = entries[entryBytes:]
	}
	return 0
}

// exifOf returns the EXIF data among the segments that start a JPEG file, or nil.
func exifOf(jpeg []byte) []byte {
	const (
		exifSegment = 0xe1
		startOfScan = 0xda
	)
	rest := jpeg[2:]
	for len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfScan {
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			return nil
		}
		exif, isExif := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00"))
		if isExif && rest[1] == exifSegment {
			return exif
		}
		rest = rest[end:]
	}
	return nil
}
