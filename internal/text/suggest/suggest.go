// Package suggest finds what a mistyped name was meant to be.
package suggest

import "strings"

// Nearest returns the choice that is closest to name, or nothing if none is close.
func Nearest(name string, choices []string) string {
	name = strings.ToLower(name)
	best, least := "", len(name)/3+2
	for _, choice := range choices {
		if max(len(name)-len(choice), len(choice)-len(name)) >= least {
			continue
		}
		if d := distance(name, strings.ToLower(choice)); d < least {
			best, least = choice, d
		}
	}
	return best
}

// IsSlip reports whether typed is what the fingers might make of name: two neighbours
// swapped, or one letter added, dropped or wrong. Short words that differ by a wrong
// letter are often just other words, so those must be longer, and all must start alike.
func IsSlip(typed, name string) bool {
	if len(typed) < 3 || len(name) < 3 {
		return false
	}
	for i := range len(name) - 1 {
		if typed == name[:i]+name[i+1:i+2]+name[i:i+1]+name[i+2:] {
			return true
		}
	}
	if typed[0] != name[0] || len(typed) == len(name) && len(name) < 6 || max(len(typed)-len(name), len(name)-len(typed)) > 1 {
		return false
	}
	return distance(typed, name) == 1
}

// distance is Levenshtein's, over bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
