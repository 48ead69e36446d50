package instructions

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// News returns what a user who has not yet chosen should know about their files for other
// agents. It returns each sentence only once, whichever process asks, so the caller must show it.
func (found *Found) News() (news []string) {
	f := found.finder
	if f == nil || f.choice != "" {
		return nil
	}
	var offered []string
	for _, entry := range found.Entries {
		if entry.Status == Offered {
			offered = append(offered, entry.Path)
		}
	}
	if offered != nil {
		news = append(news, fmt.Sprintf("Your instructions for other agents (%s) are not sent to the model. To use them here too, run `%s`.", strings.Join(offered, ", "), accept))
	}
	dir := filepath.Join(f.claudeFolder(), "skills")
	if slices.ContainsFunc(found.skills, func(s Skill) bool { return s.ForModel && realpath.Within(s.Path, dir) }) {
		news = append(news, fmt.Sprintf("The model is given the names and descriptions of your skills in %s, and can read them. To stop that, run `%s`.", f.forUser(dir), decline))
	}
	return slices.DeleteFunc(news, wasTold)
}

// wasTold reports whether the user has been told a sentence, and notes that they now are.
func wasTold(sentence string) bool {
	marker, err := dirs.State("told", fmt.Sprintf("%x", sha256.Sum256([]byte(sentence))))
	if err != nil {
		return false
	}
	_ = os.MkdirAll(filepath.Dir(marker), 0o700) // if it can't be noted, it is told again
	return errors.Is(os.Mkdir(marker, 0o700), fs.ErrExist)
}
