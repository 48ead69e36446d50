package dirs

import "path/filepath"

// Repository returns the nearest folder at or above dir that has a .git, or else dir.
func Repository(dir string) string {
	for above := dir; ; above = filepath.Dir(above) {
		if Exists(filepath.Join(above, ".git")) {
			return above
		}
		if above == filepath.Dir(above) {
			return dir
		}
	}
}
