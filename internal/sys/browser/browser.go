// Package browser opens a page in the user's browser.
package browser

import (
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// Open shows a file or a URL. It does not wait, since the opener may last as long as the
// browser. It passes over an opener in one of the writable folders.
func Open(page string, writable ...string) error {
	name := "xdg-open"
	if runtime.GOOS == "darwin" {
		name = "open"
	}
	opener, found := realpath.Program(name, writable...)
	if !found {
		return fmt.Errorf("%s is not installed", name)
	}
	if strings.HasPrefix(page, "-") {
		page = "./" + page
	}
	cmd := exec.Command(opener, page)
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // it is only reaped
	return nil
}
