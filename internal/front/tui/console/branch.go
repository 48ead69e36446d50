package console

import "github.com/astralis-go/astralis/internal/sys/git"

// readBranch brings the status line's branch up to date. Nothing polls for it: it is
// read at launch, after whatever may have changed it, and when the user comes back.
func (c *Console) readBranch() {
	if c.opts.Workspace == "" {
		return
	}
	branch := git.Branch(c.opts.Workspace)
	c.mu.Lock()
	defer c.mu.Unlock()
	if branch != c.branch {
		c.branch = branch
		c.redraw()
	}
}
