package upstream

import (
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
)

// The writer ends whenever it runs out of lines, so many come just as it does.
func TestWireWritesEveryLineInOrder(t *testing.T) {
	near, far := net.Pipe()
	w := newWire(near, nil)
	defer w.close()
	var want strings.Builder
	const lines = 20_000
	for i := range lines {
		fmt.Fprint(&want, i, "\r\n")
	}
	go func() {
		defer near.Close()
		for i := range lines {
			for !w.send(fmt.Sprint(i)) {
				runtime.Gosched()
			}
			if i%3 == 0 {
				runtime.Gosched()
			}
		}
		w.writer.Wait()
	}()
	got, err := io.ReadAll(far)
	if string(got) != want.String() || err != nil {
		t.Fatalf("the %d bytes read differ from the %d sent: %v", len(got), want.Len(), err)
	}
}
