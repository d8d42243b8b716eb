package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"lurker/bouncer"
	"lurker/internal/control"
	"lurker/mcp"
)

// How long requests that are under way get to finish at shutdown.
const shutdownGrace = 3 * time.Second

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the bouncer", Args: arguments(0, 0),
		Long: "Connect every user's networks, log what is said, and serve MCP at /mcp.\nSIGTERM or Ctrl-C quits the networks and stores what is queued.",
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context()) },
	}
	cmd.Flags().String("listen", "", "`address` of the HTTP server (default 127.0.0.1:8015)")
	return cmd
}

func (a *app) serve(ctx context.Context) (err error) {
	folder, err := control.Claim(ctx, a.config.DataDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, folder.Release()) }()
	b, err := bouncer.Open(ctx, a.options())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.Close()) }()

	commands, err := folder.Listen()
	if err != nil {
		return err
	}
	defer commands.Close()
	requests, err := net.Listen("tcp", a.config.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	server := &http.Server{
		Handler: a.routes(b), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}

	b.Start()
	go control.Serve(ctx, b, commands)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(requests) }()
	slog.Info("lurker is running", "version", version(), "url", "http://"+requests.Addr().String(), "data", a.config.DataDir)
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	slog.Info("shutting down")
	grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	_ = server.Shutdown(grace) // Stragglers are cut off by the exit.
	return err
}

func (a *app) routes(b *bouncer.Bouncer) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/mcp", &mcp.Server{Version: version(), Tools: mcp.Tools(), PublicURL: a.config.PublicURL, Authenticate: b.TokenCaller})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if err := b.Health(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}
