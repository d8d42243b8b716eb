package inbound

import (
	"net"
	"slices"
	"time"
)

// StallTimeout is how long a client may take to send a request, or to read the next piece of an answer.
const StallTimeout = 30 * time.Second

// DropStalled makes a TCP listener's connections fail once their client has stopped reading. The HTTP server's own
// WriteTimeout would also cut off long waits and downloads.
func DropStalled(listener net.Listener) net.Listener { return stallListener{listener} }

type stallListener struct{ net.Listener }

func (l stallListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return stallConn{conn.(*net.TCPConn)}, nil
}

type stallConn struct{ *net.TCPConn }

func (c stallConn) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, 64<<10) {
		_ = c.SetWriteDeadline(time.Now().Add(StallTimeout)) // If this fails, so does the write.
		n, err := c.TCPConn.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
