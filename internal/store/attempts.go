package store

import (
	"path/filepath"
	"regexp"
	"strconv"
)

// Attempts is the folder, beside the journal of a run that makes several attempts at a task, that holds their runs.
const Attempts = "attempts"

// AttemptsOf returns the folder for the attempts of the run whose journal is at path.
func AttemptsOf(path string) Dir { return Dir(filepath.Join(filepath.Dir(path), Attempts)) }

// AttemptJournals returns the paths of the journals in that folder.
func AttemptJournals(path string) (paths []string) {
	dir := AttemptsOf(path)
	ids, _ := dir.IDs() // most runs have none
	for _, id := range ids {
		paths = append(paths, dir.Path(id))
	}
	return paths
}

// AttemptID returns the id of a run's attempt. They count from 1.
func AttemptID(runID string, number int) string { return runID + "." + strconv.Itoa(number) }

var attemptID = regexp.MustCompile(`^(.+)\.(\d{1,3})$`)

// SplitAttemptID undoes [AttemptID]. The number is 0 for any other id.
func SplitAttemptID(id string) (runID string, number int) {
	parts := attemptID.FindStringSubmatch(id)
	if parts == nil {
		return id, 0
	}
	number, _ = strconv.Atoi(parts[2]) // it is a few digits
	return parts[1], number
}

// AttemptPath returns the path of an attempt's journal, given the folder that holds its run.
func AttemptPath(runsDir, id string) string {
	runID, _ := SplitAttemptID(id)
	return AttemptsOf(Dir(runsDir).Path(runID)).Path(id)
}

// IsAttempt reports whether a journal's path is that of an attempt.
func IsAttempt(path string) bool {
	folder := filepath.Dir(path)
	_, number := SplitAttemptID(filepath.Base(folder))
	return number > 0 && filepath.Base(filepath.Dir(folder)) == Attempts
}
