package proxy

import (
	"bufio"
	"net"
)

// A bufferedConn is a connection from which a reader may have taken more than a header.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// CloseWrite tells the other end that nothing more will come and, if it can, lets that go on sending.
func (c bufferedConn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return c.Close()
}
