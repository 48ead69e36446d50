package picture_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/text/picture"
)

func white(width, height int) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	paint(img, img.Rect, color.White)
	return img
}

func paint(img draw.Image, area image.Rectangle, c color.Color) {
	draw.Draw(img, area, image.NewUniform(c), image.Point{}, draw.Src)
}

func encoded(t *testing.T, format string, img image.Image) []byte {
	t.Helper()
	var out bytes.Buffer
	var err error
	switch format {
	case "png":
		err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img)
	case "jpeg":
		err = jpeg.Encode(&out, img, nil)
	case "gif":
		err = gif.Encode(&out, img, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// fit returns what Fit makes of data, once it is known to be what it claims.
func fit(t *testing.T, data []byte) (picture.Picture, image.Image) {
	t.Helper()
	p, err := picture.Fit(data)
	if err != nil {
		t.Fatal(err)
	}
	img, format, err := image.Decode(bytes.NewReader(p.Data))
	if err != nil || p.MediaType != "image/"+format {
		t.Fatalf("got %s, which decodes as %q: %v", p.MediaType, format, err)
	}
	if size := base64.StdEncoding.EncodedLen(len(p.Data)); size > 4_000_000 {
		t.Errorf("got %d bytes of base64", size)
	}
	return p, img
}

func brightness(img image.Image, x, y int) uint8 {
	return color.GrayModel.Convert(img.At(x, y)).(color.Gray).Y
}

func TestAnImageThatFitsIsUntouched(t *testing.T) {
	webp, _ := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	img := white(2000, 3)
	for _, data := range [][]byte{encoded(t, "png", img), encoded(t, "jpeg", img), encoded(t, "gif", img), webp} {
		if p, _ := fit(t, data); !bytes.Equal(p.Data, data) || p.Note != "" {
			t.Errorf("%s was changed: %s", p.MediaType, p.Note)
		}
	}
}

func TestALargeImageIsScaled(t *testing.T) {
	for _, c := range []struct {
		format   string
		from, to image.Point
		wantType string
		wantNote string
	}{
		{"png", image.Pt(1280, 9000), image.Pt(284, 2000), "image/png", "from 1280x9000 to 284x2000"},
		{"jpeg", image.Pt(2001, 70), image.Pt(2000, 69), "image/jpeg", "from 2001x70 to 2000x69"},
		{"gif", image.Pt(9000, 1), image.Pt(2000, 1), "image/png", "from 9000x1 to 2000x1"},
	} {
		p, img := fit(t, encoded(t, c.format, white(c.from.X, c.from.Y)))
		if img.Bounds().Size() != c.to || p.MediaType != c.wantType || !strings.Contains(p.Note, c.wantNote) {
			t.Errorf("%s of %v became %s of %v: %s", c.format, c.from, p.MediaType, img.Bounds().Size(), p.Note)
		}
		if got := brightness(img, c.to.X-1, c.to.Y-1); got < 250 {
			t.Errorf("%s of %v: the last pixel has brightness %d", c.format, c.from, got)
		}
	}
}

func TestThinStrokesSurvive(t *testing.T) {
	img := white(4000, 100)
	strokes := []int{100, 201, 302, 403}
	for _, x := range strokes {
		paint(img, image.Rect(x, 0, x+1, 100), color.Black)
	}
	data := encoded(t, "png", img)
	first, small := fit(t, data)
	for _, x := range strokes {
		for y := range small.Bounds().Dy() {
			if brightness(small, x/2, y) > 160 || brightness(small, x/2+3, y) != 255 {
				t.Fatalf("the stroke at %d is lost or blurred in row %d", x, y)
			}
		}
	}
	if second, _ := fit(t, data); !bytes.Equal(first.Data, second.Data) {
		t.Error("the same data gave two pictures")
	}
}

func TestAHeavyImageIsCompressed(t *testing.T) {
	noise := image.NewNRGBA(image.Rect(0, 0, 2000, 2000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	paint(noise, image.Rect(0, 0, 64, 64), color.Transparent)
	p, img := fit(t, encoded(t, "png", noise))
	if img.Bounds() != noise.Rect || !strings.Contains(p.Note, "compressed") {
		t.Errorf("got %v: %s", img.Bounds(), p.Note)
	}
	if got := brightness(img, 10, 10); got < 250 {
		t.Errorf("a transparent pixel has brightness %d", got)
	}
}

func TestAPhotoIsTurnedUpright(t *testing.T) {
	img := white(2400, 60)
	paint(img, image.Rect(0, 0, 20, 20), color.Black)
	stored := encoded(t, "jpeg", img)
	// Where the first stored corner belongs, by the value of the tag.
	corners := []image.Point{1: {0, 0}, 2: {1999, 0}, 3: {1999, 49}, 4: {0, 49}, 5: {0, 0}, 6: {49, 0}, 7: {49, 1999}, 8: {0, 1999}}
	for tag := byte(1); tag <= 8; tag++ {
		exif := "MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(tag) + "\x00\x00"
		if tag%2 == 0 {
			exif = "II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00" + string(tag) + "\x00\x00\x00"
		}
		p, upright := fit(t, slices.Concat(stored[:2], []byte("\xff\xe1\x00\x1eExif\x00\x00"+exif), stored[2:]))
		want := "from 2400x60 to 2000x50"
		if tag >= 5 {
			want = "from 60x2400 to 50x2000"
		}
		corner := corners[tag]
		if !strings.Contains(p.Note, want) || !corner.In(upright.Bounds()) || brightness(upright, corner.X, corner.Y) > 30 {
			t.Errorf("orientation %d: the mark is not at %v: %s", tag, corner, p.Note)
		}
	}
}

func TestRefusals(t *testing.T) {
	small := encoded(t, "png", white(40, 40))
	bomb := bytes.Clone(small)
	binary.BigEndian.PutUint32(bomb[16:], 50_000)
	binary.BigEndian.PutUint32(bomb[20:], 50_000)
	binary.BigEndian.PutUint32(bomb[29:], crc32.ChecksumIEEE(bomb[12:29]))
	for _, c := range []struct {
		data []byte
		want string
	}{
		{nil, "not a PNG"},
		{[]byte("<svg></svg>"), "not a PNG"},
		{small[:12], "can't be decoded as image/png"},
		{small[:len(small)-20], "can't be decoded as image/png"},
		{bomb, "50000x50000 pixels"},
		{append(small, make([]byte, 64<<20)...), "at most 64 MiB"},
	} {
		if _, err := picture.Fit(c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
