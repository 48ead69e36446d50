package changes

import "context"

// Net lists every path of the workspace and the added folders that the recorded calls left changed, with no
// diffs. It leaves out caches, build output and folders that hold nothing themselves. For a call that was cut
// short it looks at the files. Problems say why the list may be incomplete.
func Net(ctx context.Context, opts Options, records []Record) (files []FileSummary, problems []string, _ error) {
	opts.Added = addedIn(records)
	for _, name := range append([]string{""}, opts.Added...) {
		folder := Path(name)
		h := readHistory(newStore(opts), recordsOf(folder, records))
		if IsCutShort(records) {
			if err := h.findCutShortChanges(ctx, opts.forFolder(folder), func(Change) bool { return true }); err != nil {
				return nil, nil, err
			}
		}
		net, _ := h.net(others{})
		for _, c := range net {
			if !c.isOnlyOutput() && (c.unseen || c.isOfContent()) {
				files = append(files, FileSummary{Path: c.Path.in(folder), Kind: c.After.Kind, Status: c.status(), Ignored: c.Ignored})
			}
		}
		problems = append(problems, h.problems...)
	}
	return files, problems, nil
}

// isOfContent reports whether a file or a link has changed, or a folder whose contents have no changes of their own.
func (n *netChange) isOfContent() bool {
	isListed := func(v Version) bool { return v.Kind == Absent || v.Kind == Folder && v.Unsaved == "" }
	return !n.Before.same(n.After) && (!isListed(n.Before) || !isListed(n.After))
}

func (n *netChange) status() Status {
	switch {
	case n.After.Kind == Absent:
		return Deleted
	case n.Before.Kind == Absent:
		return Created
	}
	return Modified
}
