package changes

import (
	"fmt"
	"maps"
	"slices"
)

// attach puts changes in a record, and those that don't fit in the store.
func (s *store) attach(r *Record, changes []Change) (err error) {
	r.Changes, r.More = firstN(changes, maxInline)
	if r.More > 0 {
		r.Rest, err = s.putJSON(changes[maxInline:])
	}
	return err
}

// A history is what the records of a run say.
type history struct {
	calls       []*call // in order
	outside     []Path
	moreOutside int
	late        []Path // changed after a call that was cut short
	problems    []string
}

// A call is the last record of a call, with all of its changes.
type call struct {
	Record
	// command says that it named no files, so that whatever changed while it ran counts as its work.
	command bool
}

// readHistory joins the records of each call. What can't be read from the store is noted as a
// problem.
func readHistory(s *store, records []Record) *history {
	h := &history{}
	last := map[string]int{} // the index of each call's last record
	commands := map[string]bool{}
	for i, r := range records {
		last[r.Call] = i
		commands[r.Call] = commands[r.Call] || r.Snapshot != ""
	}
	for i, r := range records {
		h.outside = append(h.outside, r.Outside...)
		h.moreOutside += r.MoreOutside
		h.note(r.Problem)
		if _, compared := last[r.Survey]; r.Survey != "" && !compared {
			h.note("the run was killed before it could tell whether its commands had changed any packages")
		}
		if last[r.Call] != i {
			continue
		}
		if r.More > 0 {
			var rest []Change
			if err := s.getJSON(r.Rest, &rest); err != nil {
				h.note(fmt.Sprintf("a list of %d more changes is lost: %v", r.More, err))
			}
			r.Changes = slices.Concat(r.Changes, rest)
		}
		h.calls = append(h.calls, &call{Record: r, command: commands[r.Call]})
	}
	// Calls that end together can reach the caller's log in either order.
	slices.SortStableFunc(h.calls, func(a, b *call) int { return a.Time().Compare(b.Time()) })
	return h
}

func (h *history) note(problem string) {
	if problem != "" && !slices.Contains(h.problems, problem) {
		h.problems = append(h.problems, problem)
	}
}

// MayHaveChanged reports whether records show a change, or have a gap that could hide one.
func MayHaveChanged(records []Record) bool {
	calls := map[string]bool{"": true}
	for _, r := range records {
		calls[r.Call] = true
	}
	return IsCutShort(records) || slices.ContainsFunc(records, func(r Record) bool {
		return len(r.Changes) > 0 || r.Problem != "" || !calls[r.Survey]
	})
}

// IsCutShort reports whether records have a call whose changes are not known yet.
func IsCutShort(records []Record) bool {
	open := map[string]bool{}
	for _, r := range records {
		open[r.Call] = r.Open
	}
	return slices.Contains(slices.Collect(maps.Values(open)), true)
}
