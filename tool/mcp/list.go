package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/tool"
)

const maxListed = 10_000 // of one kind on one server; it ends a list whose pages never do

// list returns the status of a server that is ready. It fails only if the tools can't be
// listed, or a login is needed. Whatever else is left out is named in the status.
func (k *keeper) list(ctx context.Context, s *session) (Status, error) {
	hello := s.client.InitializeResult()
	offers := cmp.Or(hello.Capabilities, &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}})
	status := Status{Name: k.name, State: Ready, Instructions: hello.Instructions}

	var remote []*sdk.Tool
	if offers.Tools != nil {
		var err error
		if remote, err = collect(s.client.Tools(ctx, nil)); err != nil {
			return Status{}, err
		}
	}
	var promptsErr error
	if offers.Prompts != nil {
		status.Prompts, promptsErr = listPrompts(ctx, s.client)
	}
	if errors.Is(promptsErr, ErrNeedsLogin) {
		return Status{}, promptsErr
	}
	var candidates []candidate
	for _, t := range remote {
		candidates = append(candidates, k.remoteTool(t))
	}
	if offers.Resources != nil && hasResources(ctx, s.client) {
		candidates = append(candidates, k.resourceTools()...)
	}
	status.Tools, status.Err = k.choose(candidates)
	if promptsErr != nil {
		status.Err = errors.Join(status.Err, k.named(fmt.Errorf("its prompts are left out: %w", s.explain(promptsErr))))
	}
	return status, nil
}

// relist reads the lists again if they have changed. If that fails, the old ones stay.
func (k *keeper) relist(ctx context.Context, s *session) {
	select {
	case s.listing <- struct{}{}:
		defer func() { <-s.listing }()
	case <-ctx.Done():
		return
	}
	if !s.stale.Swap(false) {
		return
	}
	bounded, cancel := context.WithTimeout(ctx, k.server.startTimeout())
	defer cancel()
	status, err := k.list(bounded, s)
	switch {
	case ctx.Err() != nil:
		s.markStale()
	case errors.Is(err, errUndelivered):
		s.end(err)
	case err != nil:
		err = k.named(fmt.Errorf("its tools have changed, but could not be listed: %w", s.explain(err)))
		k.update(s.ctx, func() { k.status.Err = err })
	default:
		k.update(s.ctx, func() { k.status = status })
	}
}

// A candidate is a tool that may be offered. Making it costs time, so a dropped one is not made.
type candidate struct {
	name string // the server's own
	make func() (tool.Tool, error)
}

// choose returns the tools that Keep and Drop let through, in order of name. Of two with one name,
// the first stands. The error names those that can't be used, and what Keep names in vain.
func (k *keeper) choose(candidates []candidate) ([]tool.Tool, error) {
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.name, b.name) })
	candidates = slices.CompactFunc(candidates, func(a, b candidate) bool { return a.name == b.name })
	keep := newNameFilter(k.server.Keep...)
	drop := newNameFilter(k.server.Drop...)

	var tools []tool.Tool
	var errs []error
	for _, c := range candidates {
		if len(keep) > 0 && !keep.matches(k.name, c.name) || drop.matches(k.name, c.name) {
			continue
		}
		t, err := c.make()
		if err != nil {
			errs = append(errs, k.named(fmt.Errorf("its tool %q is left out: %w", c.name, err)))
			continue
		}
		tools = append(tools, t)
	}
	for _, pattern := range k.server.Keep {
		one := newNameFilter(pattern)
		if !slices.ContainsFunc(candidates, func(c candidate) bool { return one.matches(k.name, c.name) }) {
			errs = append(errs, k.named(fmt.Errorf("it has no tool %q to keep", pattern)))
		}
	}
	return tools, errors.Join(errs...)
}

// collect returns all the pages of a list.
func collect[T any](list iter.Seq2[*T, error]) ([]*T, error) {
	var all []*T
	for item, err := range list {
		if err != nil {
			return nil, err
		}
		if len(all) == maxListed {
			return nil, fmt.Errorf("it lists more than %d items", maxListed)
		}
		if item != nil {
			all = append(all, item)
		}
	}
	return all, nil
}
