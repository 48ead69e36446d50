//go:build !unix

package pgtest

// chooseOwner leaves the server to the present user.
func (s *Server) chooseOwner() error { return nil }
