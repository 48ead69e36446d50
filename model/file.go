package model

// A File is an image, a PDF or a text for a model to read.
//
// As JSON it holds its bytes, in base64. A journal keeps them beside its events
// instead, wherever a File is in a step's result or a run's input.
type File struct {
	// Name, if set, is told to the model and shown in reports. It is not opened.
	Name string `json:"name,omitempty"`
	// MediaType, such as "application/pdf", is found from Data if it is empty.
	MediaType string `json:"mediaType"`
	Data      []byte `json:"data"`
}
