package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"lurker/internal/fault"
)

const maxFrame = 1 << 20

// Stream is an open WebSocket.
type Stream struct {
	// UserID is the bot's own.
	UserID string
	// Events is closed when the socket is.
	Events <-chan Event
}

// Stream opens the WebSocket, asks for some types of events, and waits until Uproar is ready. It closes with ctx.
func (c *Client) Stream(ctx context.Context, types []string) (*Stream, error) {
	if err := c.Address.begin(ctx, 0, time.Time{}); err != nil {
		return nil, err
	}
	defer c.Address.end()
	opening, opened := context.WithTimeout(ctx, timeout)
	defer opened()
	socket, response, err := websocket.Dial(opening, c.url("stream"), &websocket.DialOptions{ //nolint:bodyclose // Dial closes it.
		HTTPClient: c.HTTP, HTTPHeader: http.Header{"Authorization": {"Bearer " + c.Token}, "User-Agent": {"lurker"}},
	})
	if err != nil && response != nil && response.StatusCode >= http.StatusMultipleChoices {
		body, _ := io.ReadAll(response.Body) // Dial has kept its start.
		refused := refusal(response.StatusCode, response.Header, c.redact(string(body)))
		if strings.Contains(refused.Text, "rate limit") { // A cap on sockets may be a 429 too, and binds nothing else.
			refused = c.heed(refused, c.Read)
		}
		return nil, refused
	} else if err != nil {
		return nil, c.unanswered(err, false)
	}
	socket.SetReadLimit(maxFrame)

	var ready Subject
	err = wsjson.Write(opening, socket, map[string]any{"type": "subscribe", "data": map[string]any{"events": types}})
	for err == nil && ready.UserID == "" {
		var event Event
		if event, err = c.next(opening, socket); event.Type == "ready" {
			err = json.Unmarshal(event.Data, &ready)
		}
	}
	if err != nil {
		_ = socket.CloseNow()
		return nil, c.unanswered(err, false)
	}

	ctx, stop := context.WithCancel(ctx)
	events := make(chan Event, 1024)
	untilStopped := func(work func() error) {
		defer stop()
		_ = fault.Contain(work) // Whatever has ended the socket, a pull fills the gap.
	}
	go untilStopped(func() error { return c.forward(ctx, socket, events) })
	go untilStopped(func() error { return watch(ctx, socket) })
	return &Stream{UserID: ready.UserID, Events: events}, nil
}

// forward hands on the socket's events until it breaks, or ctx ends.
func (c *Client) forward(ctx context.Context, socket *websocket.Conn, events chan<- Event) error {
	defer close(events)
	defer socket.CloseNow() //nolint:errcheck // It is broken or unwanted by now.
	for {
		event, err := c.next(ctx, socket)
		if err != nil {
			return err
		}
		select {
		case events <- event:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// next reads a frame. One that is no event gives an event without a type.
func (c *Client) next(ctx context.Context, socket *websocket.Conn) (event Event, err error) {
	_, frame, err := socket.Read(ctx)
	if err != nil || json.Unmarshal([]byte(c.redact(string(frame))), &event) != nil {
		return Event{}, err
	}
	return event, nil
}

// watch pings until the socket stops answering.
func watch(ctx context.Context, socket *websocket.Conn) (err error) {
	for err == nil && Sleep(ctx, Minute/2) == nil {
		ping, cancel := context.WithTimeout(ctx, timeout)
		err = socket.Ping(ping)
		cancel()
	}
	return err
}
