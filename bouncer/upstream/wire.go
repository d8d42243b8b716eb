package upstream

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding"
	"gopkg.in/irc.v4"

	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const (
	maxUnwritten = 512
	// How long a closing socket may take to deliver its last lines.
	lingerTime = time.Second
)

// wire moves lines between a socket and the owner, so that the owner never waits on the network.
type wire struct {
	socket   net.Conn
	incoming chan []received
	writer   sync.WaitGroup            // runs only while there are lines, since most connections seldom send any
	writing  atomic.Pointer[time.Time] // since when; nil between writes

	mu        sync.Mutex
	outgoing  []string
	hasWriter bool
}

// received is a line, or why there is none.
type received struct {
	line *irc.Message
	err  error
}

func newWire(socket net.Conn, charset encoding.Encoding) *wire {
	w := &wire{socket: socket, incoming: make(chan []received, 1)}
	go func() {
		defer close(w.incoming)
		err := fault.Contain(func() error { return w.read(irctext.NewReader(socket, irctext.MaxLine, charset)) })
		w.incoming <- []received{{err: fmt.Errorf("connection lost: %w", err)}}
	}()
	return w
}

// read hands over all that each read of the socket brings, which under load is hundreds of lines.
func (w *wire) read(reader *irctext.Reader) error {
	var batch []received
	for {
		line, err := reader.Next()
		if err != nil && !irctext.IsBadLine(err) {
			if w.incoming <- batch; errors.Is(err, io.EOF) {
				return errors.New("closed by the server")
			}
			return err
		}
		if batch = append(batch, received{line, err}); err != nil || !reader.HasLine() {
			w.incoming <- batch
			batch = nil
		}
	}
}

func (w *wire) write() {
	for lines := w.take(); len(lines) > 0; lines = w.take() {
		w.writing.Store(new(time.Now()))
		if _, err := io.WriteString(w.socket, strings.Join(lines, "\r\n")+"\r\n"); err != nil {
			return // The reader reports the loss.
		}
		w.writing.Store(nil)
	}
}

// take returns the lines that wait. If there are none, the writer must end.
func (w *wire) take() (lines []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	lines, w.outgoing = w.outgoing, nil
	w.hasWriter = len(lines) > 0
	return lines
}

func (w *wire) unwritten() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.outgoing)
}

// stuckFor returns how long the server has taken nothing of what we are writing.
func (w *wire) stuckFor() time.Duration {
	if since := w.writing.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// send queues a line, unless too many are waiting.
func (w *wire) send(line string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.outgoing) >= maxUnwritten {
		return false
	}
	if w.outgoing = append(w.outgoing, line); !w.hasWriter {
		w.hasWriter = true
		w.writer.Go(w.write)
	}
	return true
}

// close delivers what is queued. It then lets the server close first, because closing a socket with
// unread data resets it, and the server might never see the QUIT.
func (w *wire) close() {
	_ = w.socket.SetDeadline(time.Now().Add(lingerTime))
	w.writer.Wait()
	if half, ok := w.socket.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
	for range w.incoming {
	}
	w.socket.Close()
}
