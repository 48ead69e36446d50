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
