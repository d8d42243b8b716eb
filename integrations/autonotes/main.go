// Command autonotes has a model read a conversation in lurker and propose notes on the people in it, which the user
// then reviews in a browser.
//
// It reaches lurker only through /mcp and imports none of its packages, so it is also an example to start from:
// lurker.go is the MCP client, reader.go turns MCP tools into a model's tools, and model.go is the loop.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
)

const usage = `Usage: lurker-autonotes [flags]

Has a model propose nick notes from your IRC history, for you to review. Open the address that it prints.
The page asks for lurker's API token and for an Anthropic key, unless LURKER_TOKEN and ANTHROPIC_API_KEY hold them.

`

func main() {
	s := settings{Token: os.Getenv("LURKER_TOKEN"), Key: os.Getenv("ANTHROPIC_API_KEY")}
	fromEnv := func(value *string, name, variable, fallback, help string) {
		flag.StringVar(value, name, cmp.Or(os.Getenv(variable), fallback), help+", or "+variable)
	}
	fromEnv(&s.Endpoint, "mcp-url", "LURKER_MCP_URL", "http://127.0.0.1:8015/mcp", "lurker's MCP `URL`")
	fromEnv(&s.BaseURL, "base-url", "ANTHROPIC_BASE_URL", "https://api.anthropic.com", "the `URL` of the Messages API")
	fromEnv(&s.Model, "model", "ANTHROPIC_MODEL", anthropic.ModelClaudeSonnet5_5, "the model's `name`")
	listen := flag.String("listen", "127.0.0.1:5173", "the loopback `address` of the page")
	flag.Usage = func() {
		fmt.Fprint(flag.CommandLine.Output(), usage)
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*listen, s); err != nil {
		fmt.Fprintln(os.Stderr, "lurker-autonotes:", err)
		os.Exit(1)
	}
}

func run(address string, s settings) error {
	if err := s.tidy(); err != nil {
		return err
	}
	if !isLoopback(address) {
		return fmt.Errorf("--listen must be a loopback address such as 127.0.0.1:5173, not %q", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	app := newServer(s)
	server := &http.Server{Handler: app.handler(), ReadHeaderTimeout: 10 * time.Second}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() { server.Close() })

	fmt.Printf("http://%s%s/\n", listener.Addr(), app.root)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
