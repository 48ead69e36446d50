package dirs

import (
	"path/filepath"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// UpToProjectRoot returns dir and the folders above it, as far as the root of its repository.
// A repository that is the home folder, or one that all users share, is no project.
func UpToProjectRoot(dir string) []string {
	folders := []string{dir}
	root := Repository(dir)
	if root == dir || WhyUnfit(realpath.Of(root)) != "" {
		return folders
	}
	for dir != root {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	return folders
}
