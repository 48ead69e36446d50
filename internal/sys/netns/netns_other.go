//go:build !linux

package netns

import (
	"context"
	"errors"
)

// A Namespace can't be made on this system.
type Namespace struct{}

// New always fails.
func New(context.Context, string, string) (*Namespace, error) { return nil, errors.ErrUnsupported }

// Enter returns nothing.
func (*Namespace) Enter() []string { return nil }

// Move always fails.
func (*Namespace) Move(context.Context, int) error { return errors.ErrUnsupported }

// Close does nothing.
func (*Namespace) Close() {}
