package astralis

import (
	"fmt"

	"github.com/astralis-go/astralis/internal/text/pdf"
	"github.com/astralis-go/astralis/internal/text/picture"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// This file fits the images and PDFs of a tool's result to the model that called the tool.

// fitFiles returns a result's files as they are recorded, and a line for each that was
// changed or left out. A tool step gets them as they are.
func (c *toolCall) fitFiles(result tool.Result, failed bool) (files model.Content, notes string) {
	add := func(shown model.Content, note string) {
		files = append(files, shown...)
		if note != "" {
			notes += "\n[" + note + "]"
		}
	}
	for _, image := range result.Images {
		add(c.fitImage(image, failed))
	}
	for _, file := range result.PDFs {
		add(c.fitPDF(file, failed))
	}
	return files, notes
}

func (c *toolCall) fitImage(image tool.Image, failed bool) (_ model.Content, note string) {
	switch {
	case !c.forModel():
		return model.Content{{Type: model.Image, MediaType: image.MediaType, Data: image.Data}}, ""
	case !c.takesImages:
		return nil, "The image was left out, since this model does not read images."
	case failed:
		return nil, "An image was left out, since providers refuse one in an error."
	}
	fitted, err := picture.Fit(image.Data)
	if err != nil {
		return nil, fmt.Sprintf("An image was left out: %v.", err)
	}
	return model.Content{{Type: model.Image, MediaType: fitted.MediaType, Data: fitted.Data}}, fitted.Note
}

func (c *toolCall) fitPDF(file model.File, failed bool) (_ model.Content, note string) {
	switch {
	case !c.forModel():
		return model.Content{{Type: model.PDF, Name: file.Name, MediaType: pdf.MediaType, Data: file.Data}}, ""
	case !c.takesPDFs:
		return nil, "The PDF was left out, since this model does not read PDFs."
	case failed:
		return nil, "A PDF was left out, since providers refuse one in an error."
	case !pdf.Is(file.Data):
		return nil, "A PDF was left out: it does not start as a PDF does."
	}
	block, err := blockOf(file)
	if err != nil {
		return nil, fmt.Sprintf("A PDF was left out: %v.", err)
	}
	return model.Content{block}, ""
}
