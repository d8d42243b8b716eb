package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"

	"lurker/bouncer"
	"lurker/internal/fault"
)

// Op is an operation of the command line, from In to Out. Both travel as JSON.
type Op[In, Out any] struct{ name string }

type handler func(ctx context.Context, c *bouncer.Caller, in json.RawMessage) (any, error)

var handlers = map[string]handler{}

// Define adds an operation. Its caller is the operator, acting for the user that the call names, if any.
func Define[In, Out any](name string, run func(context.Context, *bouncer.Caller, In) (Out, error)) Op[In, Out] {
	handlers[name] = func(ctx context.Context, c *bouncer.Caller, raw json.RawMessage) (any, error) {
		var in In
		if err := json.Unmarshal(raw, &in); err != nil {
			return nil, err
		}
		return run(ctx, c, in)
	}
	return Op[In, Out]{name}
}

type request struct {
	Op   string
	User *string
	In   json.RawMessage
}

type response struct {
	Out   any
	Error *fault.Error
}

// Client calls operations on a data folder.
type Client struct {
	Options bouncer.Options
	User    *string // for whom the operator acts
}

// Call runs the operation wherever the folder is owned.
func (op Op[In, Out]) Call(ctx context.Context, client Client, in In) (out Out, err error) {
	raw, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	folder, conn, err := reach(ctx, client.Options.DataDir)
	if err != nil {
		return out, err
	}
	if folder != nil { // No server is running, so this process serves itself.
		defer func() { err = errors.Join(err, folder.Release()) }()
		b, openErr := bouncer.Open(ctx, client.Options)
		if openErr != nil {
			return out, openErr
		}
		var far net.Conn
		conn, far = net.Pipe()
		served := make(chan struct{})
		go func() {
			defer close(served)
			serve(ctx, b, far)
		}()
		defer func() {
			<-served
			err = errors.Join(err, b.Close())
		}()
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	answer := response{Out: &out}
	if err = json.NewEncoder(conn).Encode(request{op.name, client.User, raw}); err == nil {
		err = json.NewDecoder(conn).Decode(&answer)
	}
	if err != nil {
		return out, fmt.Errorf("the command was cut off before its answer: %w", err)
	} else if answer.Error != nil {
		return out, answer.Error
	}
	return out, nil
}

// Serve answers operations until the listener is closed.
func Serve(ctx context.Context, b *bouncer.Bouncer, listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err == nil {
			go serve(ctx, b, conn)
		}
	}
}

func serve(ctx context.Context, b *bouncer.Bouncer, conn net.Conn) {
	defer conn.Close()
	var asked request
	if json.NewDecoder(conn).Decode(&asked) != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { // An interrupted command hangs up.
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	out, err := run(ctx, b.Operator(), asked)
	answer := response{Out: out}
	if err != nil { // The operator may see any error whole.
		answer = response{Error: fault.New(fault.Internal, "%v", err)}
	}
	_ = json.NewEncoder(conn).Encode(answer)
}

func run(ctx context.Context, c *bouncer.Caller, asked request) (out any, err error) {
	handle := handlers[asked.Op]
	if handle == nil {
		return nil, fmt.Errorf("the running server does not know %q; restart it with this version", asked.Op)
	}
	if asked.User != nil {
		if c, err = c.As(*asked.User); err != nil {
			return nil, err
		}
	}
	return handle(ctx, c, asked.In)
}
