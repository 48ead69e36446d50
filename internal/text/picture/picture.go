// Package picture makes an image fit to send to any model.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for image.Decode

	"github.com/astralis-go/astralis/internal/text/picture/imagefile"
)

// What Fit returns is within these bounds, which every provider takes.
const (
	maxSide      = 2000
	maxSentBytes = 3_000_000 // 4 MB in base64
)

// maxPixels bounds the memory that a small file can claim. It is above a photo of
// 108 megapixels, and a screenshot of 2,880 by 40,000.
const maxPixels = 120_000_000

// A Picture is an encoded image that a provider will accept.
type Picture struct {
	MediaType string
	Data      []byte
	// Note tells a model how the image was changed. It is empty if it was not.
	Note string
}

// Fit checks that data is a PNG, JPEG, GIF or WebP image, and makes it smaller if
// a side is over 2,000 pixels or the file is over 3 MB. Any other image comes back
// byte for byte. The same data always gives the same picture. An error says why
// the image can't be shown.
func Fit(data []byte) (Picture, error) {
	mediaType := imagefile.MediaType(data)
	if mediaType == "" {
		return Picture{}, errors.New("it is not a PNG, JPEG, GIF or WebP image")
	}
	img, size, err := load(data, mediaType)
	if err != nil {
		return Picture{}, err
	}
	if max(size.X, size.Y) <= maxSide && len(data) <= maxSentBytes {
		return Picture{MediaType: mediaType, Data: data}, nil
	}

	small := shrink(img)
	isPhoto := mediaType == "image/jpeg"
	if isPhoto {
		// The new file has no EXIF data to say which way is up.
		upright := orientationOf(data)
		small = upright.apply(small)
		size = upright.size(size)
	}
	fitted, err := encode(small, isPhoto)
	if err != nil {
		return Picture{}, err
	}
	fitted.Note = note(size, small.Rect.Size(), len(data), len(fitted.Data))
	return fitted, nil
}

// load decodes an image, or the first frame of a GIF, and returns the size that
// its header states. One that is too large is refused before it takes any memory.
func load(data []byte, mediaType string) (img image.Image, size image.Point, err error) {
	if len(data) > imagefile.MaxBytes {
		return nil, size, fmt.Errorf("an image may have at most %d MiB", imagefile.MaxBytes>>20)
	}
	header, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, size, fmt.Errorf("it can't be decoded as %s: %w", mediaType, err)
	}
	size = image.Pt(header.Width, header.Height)
	if int64(size.X)*int64(size.Y) > maxPixels {
		return nil, size, fmt.Errorf("it has %dx%d pixels, and an image may have at most %d million", size.X, size.Y, maxPixels/1_000_000)
	}
	img, _, err = image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, size, fmt.Errorf("it can't be decoded as %s: %w", mediaType, err)
	}
	if img.Bounds().Empty() {
		return nil, size, errors.New("it has no pixels")
	}
	return img, size, nil
}

// encode stores an image in at most maxSentBytes. It prefers PNG, which keeps text
// sharp, unless the image is a photo.
func encode(img *image.RGBA, isPhoto bool) (Picture, error) {
	var out bytes.Buffer
	if !isPhoto {
		_ = png.Encode(&out, img) // to memory, and of a size that it takes
		if out.Len() <= maxSentBytes {
			return Picture{MediaType: "image/png", Data: out.Bytes()}, nil
		}
	}

	// JPEG has no transparency, and would show black in its place.
	opaque := image.NewRGBA(img.Rect)
	draw.Draw(opaque, opaque.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Rect, img, img.Rect.Min, draw.Over)
	for _, quality := range []int{90, 70, 40} {
		out.Reset()
		_ = jpeg.Encode(&out, opaque, &jpeg.Options{Quality: quality}) // likewise
		if out.Len() <= maxSentBytes {
			return Picture{MediaType: "image/jpeg", Data: out.Bytes()}, nil
		}
	}
	return Picture{}, errors.New("it can't be compressed enough to send")
}

func note(from, to image.Point, fromBytes, toBytes int) string {
	if from == to {
		return fmt.Sprintf("The image of %dx%d pixels was compressed from %d to %d bytes.", to.X, to.Y, fromBytes, toBytes)
	}
	return fmt.Sprintf("The image was scaled down from %dx%d to %dx%d pixels; to see finer detail, look at a cropped copy.", from.X, from.Y, to.X, to.Y)
}

// Still returns an image, or the first frame of an animation, as a PNG or JPEG.
func Still(data []byte) (Picture, error) {
	img, _, err := load(data, imagefile.MediaType(data))
	if err != nil {
		return Picture{}, err
	}
	return encode(shrink(img), false)
}
