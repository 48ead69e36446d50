package service

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	_ "image/jpeg" // for image.Decode
	"image/png"
	"net/http"
	"slices"
)

// blankPNG returns an image of the given size.
func blankPNG(width, height int) []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height))) // to memory
	return out.Bytes()
}

// blankGIF returns a small image with the given number of frames.
func blankGIF(frames int) []byte {
	frame := image.NewPaletted(image.Rect(0, 0, 16, 16), color.Palette{color.Black, color.White})
	var out bytes.Buffer
	_ = gif.EncodeAll(&out, &gif.GIF{Image: slices.Repeat([]*image.Paletted{frame}, frames), Delay: slices.Repeat([]int{10}, frames)}) // to memory
	return out.Bytes()
}

// withImage returns an example in which the first image has other data.
func withImage(data func() []byte) func(*request) {
	return func(r *request) { r.all(picture)[0].data = data() }
}

var (
	undecodable = rule{
		"an image that does not decode",
		anyBlock(picture, func(b *block) bool {
			_, _, err := image.Decode(bytes.NewReader(b.data))
			return err != nil
		}),
		withImage(func() []byte { return blankPNG(16, 16)[:50] }),
	}
	wrongMediaType = rule{
		"an image that is not of the type stated",
		anyBlock(picture, func(b *block) bool { return http.DetectContentType(b.data) != b.mediaType }),
		func(r *request) { r.all(picture)[0].mediaType = "image/jpeg" },
	}
	anyGIF = rule{
		"a GIF",
		anyBlock(picture, func(b *block) bool { return http.DetectContentType(b.data) == "image/gif" }),
		withImage(func() []byte { return blankGIF(1) }),
	}
	animation = rule{
		"an animated GIF",
		anyBlock(picture, func(b *block) bool {
			decoded, err := gif.DecodeAll(bytes.NewReader(b.data))
			return err == nil && len(decoded.Image) > 1
		}),
		withImage(func() []byte { return blankGIF(2) }),
	}
	anyImage = rule{
		"an image, for a model that reads none",
		anyBlock(picture, func(*block) bool { return true }),
		func(r *request) { r.add(user, &block{kind: picture}) },
	}
	imageInResult = rule{
		"an image inside a result",
		anyBlock(result, func(b *block) bool { return len(only(picture, b.content)) > 0 }),
		func(r *request) { r.all(result)[0].content = r.all(picture) },
	}
	imageInError = rule{
		"an image inside the result of a call that failed",
		anyBlock(result, func(b *block) bool { return b.failed && len(only(picture, b.content)) > 0 }),
		func(r *request) { r.all(result)[1].content = r.all(picture) },
	}
)

func imagesOver(count int) rule {
	return rule{
		fmt.Sprintf("over %d images", count),
		func(r *request) bool { return len(r.all(picture)) > count },
		func(r *request) { r.add(user, slices.Repeat(r.all(picture), count)...) },
	}
}

func imageBytesOver(limit int) rule {
	return rule{
		fmt.Sprintf("an image of over %d bytes", limit),
		anyBlock(picture, func(b *block) bool { return len(b.data) > limit }),
		withImage(func() []byte { return make([]byte, limit+1) }),
	}
}

// imageSideOver holds for a request with more than the given number of images.
func imageSideOver(pixels, images int) rule {
	tooLarge := anyBlock(picture, func(b *block) bool {
		size, _, _ := image.DecodeConfig(bytes.NewReader(b.data)) // undecodable is the rule for an error
		return max(size.Width, size.Height) > pixels
	})
	return rule{
		fmt.Sprintf("a side of over %d pixels, among over %d images", pixels, images),
		func(r *request) bool { return len(r.all(picture)) > images && tooLarge(r) },
		func(r *request) {
			r.all(picture)[0].data = blankPNG(pixels+1, 1)
			imagesOver(images).example(r)
		},
	}
}
