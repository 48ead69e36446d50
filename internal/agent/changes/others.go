package changes

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// Other is the work of another task or turn, or of an undo, in any folder.
type Other struct {
	Run       string
	Workspace string
	Records   []Record
	// Undo says that it is an undo of some of the calls in question, or a redo of one.
	Undo bool
}

// others is what other work did to the paths of one tree.
type others struct {
	claims  map[Path][]claim
	putBack map[Path][]Version // by undos
}

// A claim is a change in the records of another run.
type claim struct {
	Change
	run  string
	call *call
}

// readOthers finds the changes of other work that fall within the tree.
func (t *tree) readOthers(work []Other) others {
	o := others{claims: map[Path][]claim{}, putBack: map[Path][]Version{}}
	for _, other := range work {
		workspace := realpath.Of(other.Workspace)
		for _, call := range readHistory(t.store, other.Records).calls {
			for _, c := range call.Changes {
				path, inside := t.relative(filepath.Join(cmp.Or(string(call.Folder), workspace), string(c.Path)))
				if !inside {
					continue
				}
				o.claims[path] = append(o.claims[path], claim{Change: c, run: other.Run, call: call})
				if other.Undo {
					o.putBack[path] = append(o.putBack[path], c.After)
				}
			}
		}
	}
	return o
}

// dispute finds out whose a change in the record of a call is. A command's record has
// all that changed while it ran, so the call that was watched more narrowly has the
// better claim. It returns a run whose claim is as good as this call's, or "", and
// whether the change is that run's alone, since it named the file.
func (o others) dispute(ours *call, c Change) (rival string, theirsAlone bool) {
	var rivals []claim
	for _, claim := range o.claims[c.Path] {
		// The scans around a command see a little more than its own time.
		sameWrite := claim.After.Touched == c.After.Touched && claim.call.wasRunningAt(c.After.Touched)
		if (sameWrite || claim.call.overlaps(ours)) && !ours.isNarrower(claim.call) {
			rivals = append(rivals, claim)
		}
	}
	if len(rivals) == 0 {
		return "", false
	}
	first := slices.MinFunc(rivals, claim.compareEnds)
	last := slices.MaxFunc(rivals, claim.compareEnds)
	explained := first.Before.same(c.Before) && last.After.same(c.After)
	return last.run, explained && !last.call.command
}

func (c claim) compareEnds(d claim) int { return c.call.end().Compare(d.call.end()) }

// end returns when the call ended. For one that was cut short that is the present, since its
// changes are found by comparing with the present.
func (c *call) end() time.Time {
	if c.Open {
		return time.Now()
	}
	return c.Ended
}

func (c *call) overlaps(d *call) bool {
	return !c.Started.After(d.end()) && !d.Started.After(c.end())
}

// wasRunningAt takes a file's time, in nanoseconds.
func (c *call) wasRunningAt(touched int64) bool {
	return c.Started.UnixNano() <= touched && touched <= c.end().UnixNano()
}

// isNarrower reports whether a change that both calls saw is much more likely to be c's.
func (c *call) isNarrower(d *call) bool {
	if !c.command || !d.command {
		return !c.command
	}
	return 4*c.end().Sub(c.Started) < d.end().Sub(d.Started)
}
