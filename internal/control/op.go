package control

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"time"

	"lurker/bouncer"
	"lurker/internal/fault"
)

// A call is a line of JSON and then an upload, answered by a download and then a line of JSON. The upload
// and the download are chunked as in HTTP, and mostly empty. Files travel in them, and never by name: a
// server may run as another user and in another folder than the command.

// Op is an operation of the command line, from In to Out. Both travel as JSON.
type Op[In, Out any] struct{ name string }

type handler func(ctx context.Context, c *bouncer.Caller, in json.RawMessage, stream io.ReadWriter) (any, error)

var handlers = map[string]handler{}

// Define adds an operation. Its caller is the operator, acting for the user that the call names, if any.
func Define[In, Out any](name string, run func(context.Context, *bouncer.Caller, In) (Out, error)) Op[In, Out] {
	return DefineStream(name, func(ctx context.Context, c *bouncer.Caller, in In, _ io.ReadWriter) (Out, error) {
		return run(ctx, c, in)
	})
}

// DefineStream is [Define] for an operation that reads the command's upload, or writes its download.
func DefineStream[In, Out any](name string, run func(context.Context, *bouncer.Caller, In, io.ReadWriter) (Out, error)) Op[In, Out] {
	handlers[name] = func(ctx context.Context, c *bouncer.Caller, raw json.RawMessage, stream io.ReadWriter) (any, error) {
		var in In
		if err := json.Unmarshal(raw, &in); err != nil {
			return nil, err
		}
		return run(ctx, c, in, stream)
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

	// Upload and Download are the command's side of an operation's stream. Either may be nil.
	Upload   func(io.Writer) error
	Download func(io.Reader) error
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
	err = client.exchange(ctx, conn, request{op.name, client.User, raw}, &out)
	return out, err
}

func (client Client) exchange(ctx context.Context, conn net.Conn, asked request, out any) error {
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	sent := make(chan error, 1)
	go func() {
		err := client.send(conn, asked)
		if _, hungUp := errors.AsType[*net.OpError](err); hungUp || errors.Is(err, io.ErrClosedPipe) {
			err = nil // The answer, or its absence, says why.
		} else if err != nil {
			conn.Close()
		}
		sent <- err
	}()
	err := client.receive(bufio.NewReader(conn), out)
	conn.Close()
	return cmp.Or(<-sent, err)
}

func (client Client) send(conn net.Conn, asked request) error {
	if err := json.NewEncoder(conn).Encode(asked); err != nil {
		return err
	}
	upload := httputil.NewChunkedWriter(conn)
	if client.Upload != nil {
		if err := client.Upload(upload); err != nil {
			return err
		}
	}
	return upload.Close()
}

func (client Client) receive(from *bufio.Reader, out any) (err error) {
	download, answer := httputil.NewChunkedReader(from), response{Out: out}
	if client.Download != nil {
		// If the download has merely ended too soon, the answer has the cause.
		if err = client.Download(download); err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
	}
	_, _ = io.Copy(io.Discard, download)
	if cut := json.NewDecoder(from).Decode(&answer); cut != nil {
		return fmt.Errorf("the command was cut off before its answer: %w", cut)
	} else if answer.Error != nil {
		return answer.Error
	}
	return err
}

// Serve answers operations until the listener is closed.
func Serve(ctx context.Context, b *bouncer.Bouncer, listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // Out of file descriptors, most likely.
			time.Sleep(100 * time.Millisecond)
			continue
		}
		go serve(ctx, b, conn)
	}
}

func serve(ctx context.Context, b *bouncer.Bouncer, conn net.Conn) {
	defer fault.Survive()
	defer conn.Close()
	from := bufio.NewReader(conn)
	var asked request
	if line, err := from.ReadBytes('\n'); err != nil || json.Unmarshal(line, &asked) != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	upload, uploading := io.Pipe()
	go func() { // An interrupted command hangs up.
		_, err := io.Copy(uploading, httputil.NewChunkedReader(from))
		uploading.CloseWithError(err)
		_, _ = io.Copy(io.Discard, from)
		cancel()
	}()
	download := httputil.NewChunkedWriter(conn)
	out, err := run(ctx, b.Operator(), asked, struct {
		io.Reader
		io.Writer
	}{upload, download})
	upload.Close()
	answer := response{Out: out}
	if err != nil { // The operator may see any error whole.
		answer = response{Error: fault.New(fault.Internal, "%v", err)}
	}
	if download.Close() == nil && json.NewEncoder(conn).Encode(answer) == nil {
		<-ctx.Done() // Closing on an unread upload could lose the answer.
	}
}

func run(ctx context.Context, c *bouncer.Caller, asked request, stream io.ReadWriter) (out any, err error) {
	handle := handlers[asked.Op]
	if handle == nil {
		return nil, fmt.Errorf("the running server does not know %q; restart it with this version", asked.Op)
	}
	if asked.User != nil {
		if c, err = c.As(*asked.User); err != nil {
			return nil, err
		}
	}
	err = fault.Contain(func() (err error) {
		out, err = handle(ctx, c, asked.In, stream)
		return err
	})
	return out, err
}
