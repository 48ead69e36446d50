package dirs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// ProtectedNames lists what stays read-only in a workspace, because a change
// there would run code later or rewrite the record of a run.
func ProtectedNames() []string { return []string{".git", ".astralis", "astralis.config.json"} }

// CheckAdded returns why commands may not be allowed to change dir besides the workspace, or nil.
func CheckAdded(dir string) error {
	why := "is not the absolute path of a folder"
	if info, err := os.Stat(dir); err == nil && info.IsDir() && filepath.IsAbs(dir) {
		dir = realpath.Of(dir)
		why = WhyUnfit(dir)
		isProtected := func(name string) bool { return slices.Contains(ProtectedNames(), name) }
		if realpath.Within(dir, Own()...) || slices.ContainsFunc(strings.Split(dir, "/"), isProtected) {
			why = "is part of a repository's history or of Astralis's own files"
		}
	}
	if why == "" {
		return nil
	}
	return fmt.Errorf("commands can't be allowed to change %s, because it %s", dir, why)
}

// WhyUnfit says what is wrong with letting commands change a real path, or returns "".
// The text reads on from "it".
func WhyUnfit(dir string) string {
	if realpath.Within(Home(), dir) {
		return "is or holds your home folder"
	}
	if slices.Contains(Own(), dir) {
		return "holds Astralis's own settings or records"
	}
	for _, shared := range strings.Fields("/ /tmp /var /var/tmp /run /home /root /mnt /media /opt /private /Users /Volumes") {
		if dir == realpath.Of(shared) {
			return "is shared by the whole system"
		}
	}
	if realpath.Within(filepath.Dir(dir), "/usr/src", "/usr/local/src") { // where containers keep projects
		return ""
	}
	if realpath.Within(dir, strings.Fields("/usr /etc /dev /proc /sys /boot /bin /sbin /lib /lib64 /System /Library /private/etc")...) {
		return "belongs to the system"
	}
	return ""
}

// Home returns the real path of the home folder, or "" if there is none.
func Home() string {
	home, _ := os.UserHomeDir()
	if resolved := realpath.Of(home); filepath.IsAbs(home) && resolved != "/" {
		return resolved
	}
	return ""
}
