package picture

import (
	"image"

	"golang.org/x/image/draw"
)

// strip is how many rows or columns are scaled at once. The scaler takes 32 bytes
// for each pixel that it works on, which for a whole photo is hundreds of megabytes.
const strip = 32

// shrink returns a copy of an image, in the same proportions, with no side over
// maxSide. Every pixel counts towards the result, so thin strokes survive.
func shrink(img image.Image) *image.RGBA {
	from := img.Bounds().Size()
	longest := max(from.X, from.Y, maxSide)
	width := max(1, from.X*maxSide/longest)
	height := max(1, from.Y*maxSide/longest)
	return scaleHeight(scaleWidth(img, width), height)
}

func scaleWidth(img image.Image, width int) *image.RGBA {
	bounds := img.Bounds()
	out := image.NewRGBA(image.Rect(0, 0, width, bounds.Dy()))
	count := min(strip, bounds.Dy())
	rows := image.NewRGBA(image.Rect(0, 0, bounds.Dx(), count)) // the scaler is fastest on RGBA
	scaler := draw.CatmullRom.NewScaler(width, count, bounds.Dx(), count)
	for y := 0; y < bounds.Dy(); y += count {
		draw.Draw(rows, rows.Rect, img, bounds.Min.Add(image.Pt(0, y)), draw.Src)
		scaler.Scale(out, image.Rect(0, y, width, y+count), rows, rows.Rect, draw.Src, nil)
	}
	return out
}

func scaleHeight(img *image.RGBA, height int) *image.RGBA {
	size := img.Rect.Size()
	out := image.NewRGBA(image.Rect(0, 0, size.X, height))
	scaler := draw.CatmullRom.NewScaler(strip, height, strip, size.Y)
	for x := 0; x < size.X; x += strip {
		end := min(x+strip, size.X)
		scaler.Scale(out, image.Rect(x, 0, end, height), img, image.Rect(x, 0, end, size.Y), draw.Src, nil)
	}
	return out
}
