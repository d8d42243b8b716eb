package webui

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"golang.org/x/sync/errgroup"

	"lurker/bouncer"
	"lurker/history"
	"lurker/internal/fault"
)

const (
	maxCall      = 128 << 10
	maxOpenCalls = 32
	pingInterval = 25 * time.Second
	sendPatience = 15 * time.Second
)

// socket is one tab's connection. The tab makes calls, and is sent an [update] whenever something happens.
type socket struct {
	conn    *websocket.Conn
	caller  *bouncer.Caller
	viewing atomic.Pointer[history.Buffer] // whose rows the tab is sent; never nil
	inView  atomic.Bool

	directory directory
}

type call struct {
	ID   int64  `json:"id"`
	Op   string `json:"op"`
	Args args   `json:"args"`
}

type args map[string]string

func (a args) id(name string) int64 {
	id, _ := strconv.ParseInt(a[name], 10, 64)
	return id
}

func (a args) is(name string) bool { return a[name] == "true" }

type answer struct {
	ID     int64        `json:"id"`
	Result any          `json:"result,omitempty"`
	Error  *fault.Error `json:"error,omitempty"`
}

// socketCaller admits a browser's session, or an app that the user has given full chat access.
func socketCaller(r *Request) (*bouncer.Caller, error) {
	if secret, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		caller, fullChat, err := r.server.Bouncer.BearerCaller(secret)
		if err == nil && (!fullChat || caller.HasLimits()) {
			return nil, fault.New(fault.Forbidden, "this token is for /mcp only")
		}
		return caller, err
	} else if r.Caller == nil {
		return nil, fault.New(fault.Unauthorized, "sign in first")
	}
	return r.Caller, nil
}

func openSocket(r *Request) error {
	caller, err := socketCaller(r)
	if err != nil {
		return err
	} else if r.Header.Get("Upgrade") == "" { // A tab that was cut off asks whether it is still signed in.
		r.Writer.WriteHeader(http.StatusNoContent)
		return nil
	}
	events, err := caller.Subscribe()
	if err != nil {
		return err
	}
	defer events.Close()
	s := &socket{caller: caller}
	s.viewing.Store(new(history.Buffer))
	if !r.server.tabs.add(s) {
		return fault.New(fault.Throttled, "an account can have %d tabs open", maxTabs)
	}
	defer r.server.tabs.remove(s)
	if s.conn, err = websocket.Accept(r.Writer, r.Request, &websocket.AcceptOptions{OriginPatterns: []string{r.Origin().String()}}); err != nil {
		return nil // Accept has answered.
	}
	defer s.conn.CloseNow() //nolint:errcheck // Whatever ended the connection, the tab opens another.
	s.conn.SetReadLimit(maxCall)
	defer caller.Attend(0)()

	all, ctx := errgroup.WithContext(r.Context())
	start := func(work func() error) { all.Go(func() error { return fault.Contain(work) }) }
	start(func() error { return s.follow(ctx, events) })
	start(func() error { return s.answerCalls(ctx) })
	start(func() error { return s.ping(ctx) })
	_ = all.Wait()
	return nil
}

func (s *socket) send(ctx context.Context, value any) error {
	ctx, cancel := context.WithTimeout(ctx, sendPatience)
	defer cancel()
	return wsjson.Write(ctx, s.conn, value)
}

// ping finds a tab that has gone without a word, which would otherwise hold back notifications.
func (s *socket) ping(ctx context.Context) (err error) {
	for err == nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pingInterval):
		}
		patient, cancel := context.WithTimeout(ctx, sendPatience)
		err = s.conn.Ping(patient)
		cancel()
	}
	return err
}

func (s *socket) answerCalls(ctx context.Context) error {
	open := make(chan struct{}, maxOpenCalls)
	for {
		var c call
		if err := wsjson.Read(ctx, s.conn, &c); err != nil {
			return err
		}
		if c.Op == "view" { // It must take effect before the calls behind it.
			if err := s.answer(ctx, c); err != nil {
				return err
			}
			continue
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case open <- struct{}{}:
		}
		go func() {
			defer func() { <-open }()
			if fault.Contain(func() error { return s.answer(ctx, c) }) != nil {
				_ = s.conn.CloseNow() // The tab must not wait for this answer.
			}
		}()
	}
}

func (s *socket) answer(ctx context.Context, c call) error {
	a := answer{ID: c.ID}
	err := fault.Contain(func() (err error) {
		run := ops[c.Op]
		if run == nil {
			return fault.Invalid("there is no such op")
		}
		a.Result, err = run(s, ctx, c.Args)
		return err
	})
	if err != nil {
		problem := *fault.Public(err)
		problem.Message = sentence(problem.Message)
		a.Result, a.Error = nil, &problem
	}
	return s.send(ctx, a)
}
