package tool

import (
	"fmt"
	"slices"
	"strings"
)

// droppedNotes tells a model of the changes in .git that the sandbox did not keep.
func droppedNotes(dropped []string) []string {
	switch {
	case len(dropped) == 0:
		return nil
	case slices.Contains(dropped, ".git"):
		return []string{"The sandbox removed the empty repository that the command made."}
	}
	listed := strings.Join(dropped[:min(len(dropped), maxLocksListed)], ", ")
	return []string{fmt.Sprintf("The sandbox did not keep what could run code later or redirect git, in %s. All else was stored.", listed)}
}
