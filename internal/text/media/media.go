// Package media tells the files that a model is shown as they look from those that it reads as text.
package media

import (
	"github.com/astralis-go/astralis/internal/text/pdf"
	"github.com/astralis-go/astralis/internal/text/picture/imagefile"
)

// Is reports whether data is an image or a PDF.
func Is(data []byte) bool { return pdf.Is(data) || imagefile.MediaType(data) != "" }
