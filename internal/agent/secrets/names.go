package secrets

import (
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/redact"
)

// This file tells such values as bookstore and created_at from random keys and passphrases.

var (
	nameForm = lazyRegexp(`^[\pL_][\pL_.:/-]*(\d{1,4}[\pL_.:/-]*){0,2}$`)
	// usualCase matches lower case, UPPER CASE, camelCase and camelCaseWithID.
	usualCase  = lazyRegexp(`^([^A-Z]*|[^a-z]*|([^A-Z]{2,})?([A-Z][a-z][^A-Z]*)*([A-Z]{2,4})?)$`)
	manyDigits = lazyRegexp(`\d{3}|\d\D+\d`)
	unsayable  = lazyRegexp(`[b-df-hj-np-tv-xz]{6}`)
)

var (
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
