package coder

import "github.com/astralis-go/astralis/internal/sys/realpath"

// Writable returns the real paths of the folders that a sandboxed command can change.
// No program from them should be run outside the sandbox unasked.
func (c *Coder) Writable() []string {
	folders := append([]string{c.workspace}, c.addedFolders()...)
	if c.box != nil {
		for _, path := range c.box.Config().Writable {
			folders = append(folders, realpath.Of(path))
		}
	}
	return folders
}
