package secrets

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/astralis-go/astralis/internal/sys/walk"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/tool"
)

// outputExtensions has the extensions of the files that output is sent to. One that holds a password proves nothing.
const outputExtensions = ".txt .log .out .err .tmp .bak .old .orig .save .dump .csv .jsonl .diff .patch .tfstate .tfvars"

// A wordSearch finds whether the project uses a secret's value as a name. That may
// mean reading all its source, so it is done only for a value that is about to be shown.
type wordSearch struct {
	tree *tree

	mu      sync.Mutex
	answers map[string]bool
}

// has reports whether the value is in a path or in the source, outside what is ignored.
func (w *wordSearch) has(value string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, known := w.answers[value]; !known {
		w.answers[value] = w.inPaths(value) || w.inSource(value)
	}
	return w.answers[value]
}

// expire has the values that were not found looked for again, since files may have changed.
func (w *wordSearch) expire() {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.answers, func(_ string, found bool) bool { return !found })
}

func (w *wordSearch) inPaths(value string) bool {
	hasValue := func(path string) bool { return strings.Contains(path, value) }
	return slices.ContainsFunc(w.tree.roots, hasValue) || w.anyEntry(func(e walk.Entry) bool { return hasValue(e.Path) })
}

func (w *wordSearch) inSource(value string) bool {
	return readsAsWords(value) && w.anyEntry(func(e walk.Entry) bool { return isSource(e.Path) && usesAsName(textOf(e), value) })
}

// anyEntry reports whether test, which is called concurrently, is true of an entry that is not ignored.
func (w *wordSearch) anyEntry(test func(walk.Entry) bool) bool {
	var found atomic.Bool
	w.tree.visit(walk.Options{}, func(e walk.Entry) error {
		switch {
		case found.Load() || test(e):
			found.Store(true)
			return fs.SkipAll
		case e.Type.IsDir() && oneOf(e.Name(), packageFolders): // with no git, nothing need ignore it
			return fs.SkipDir
		}
		return nil
	})
	return found.Load()
}

// isSource reports whether a file's name suggests code or settings, and not output or secrets.
func isSource(name string) bool {
	base := path.Base(name)
	if extension := path.Ext(base); extension != "" && extension != base {
		return !oneOf(extension, outputExtensions) && !tool.IsSecret(name) || oneOf(base, "requirements.txt CMakeLists.txt")
	}
	return strings.HasSuffix(base, "file") // Makefile, Dockerfile
}

// usesAsName reports whether text has the value other than as a secret that was pasted there.
func usesAsName(text, value string) bool {
	for at := range redact.Occurrences(text, value) {
		label := redact.LabelBefore(text, at)
		pasted := namesSecret(label) || oneOf(label, "Bearer Basic") || redact.IsURLPassword(text, at, at+len(value))
		if !pasted {
			return true
		}
	}
	return false
}

// What follows tells such values as bookstore and created_at from random keys and passphrases.

var (
	nameForm = lazyRegexp(`^[\pL_][\pL_.:/-]*(\d{1,4}[\pL_.:/-]*){0,2}$`)
	// usualCase matches lower case, UPPER CASE, camelCase and camelCaseWithID.
	usualCase  = lazyRegexp(`^([^A-Z]*|[^a-z]*|([^A-Z]{2,})?([A-Z][a-z][^A-Z]*)*([A-Z]{2,4})?)$`)
	manyDigits = lazyRegexp(`\d{3}|\d\D+\d`)
	unsayable  = lazyRegexp(`[b-df-hj-np-tv-xz]{6}`)

	roundNumber  = lazyRegexp(`^\d{1,6}0{3,}$`)
	localAddress = lazyRegexp(`^(\w+://)?(localhost|127\.0\.0\.1|0\.0\.0\.0)(:\d+)?/?$`)
)

// isCommonplace reports whether any project's code may have a value by chance, as 12345678 is in 0123456789abcdef.
func isCommonplace(value string) bool {
	const sequences = "01234567890 9876543210 0123456789abcdefghijklmnopqrstuvwxyz"
	inSequence := len(value) >= redact.MinLength && strings.Contains(sequences, value)
	return inSequence || roundNumber().MatchString(value) || localAddress().MatchString(value)
}

// couldBeName reports whether a value has the form of one that a person made up for a file or a field.
func couldBeName(value string) bool {
	const longest, mostWords, mostLongWords = 40, 5, 3
	if len(value) > longest || !nameForm().MatchString(value) || !usualCase().MatchString(value) || isHex(value) {
		return false
	}
	parts := words(value)
	if len(parts) > mostWords || slices.ContainsFunc(parts, unsayable().MatchString) {
		return false
	}
	long := slices.DeleteFunc(parts, func(word string) bool { return len(word) <= 3 })
	return len(long) <= mostLongWords
}

func isHex(value string) bool { return strings.Trim(strings.ToLower(value), "0123456789abcdef") == "" }

// readsAsWords is the stricter test for a name inside a file, where a password such
// as Summer2026 may have been pasted. Words are mostly made of the common letters.
func readsAsWords(value string) bool {
	const byFrequency = "etaoinsrlcdhumpfgbywvkxjqz"
	letters := strings.Join(words(value), "")
	rarity := 0 // 12.5 for each random letter, on average, and about 7 in English
	for _, letter := range letters {
		rarity += strings.IndexRune(byFrequency, letter)
	}
	const leeway = 24 // for a short name with a few rare letters, such as rabbitmq
	return rarity <= 8*len(letters)+leeway && !manyDigits().MatchString(value)
}
