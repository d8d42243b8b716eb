package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"lurker/bouncer"
	"lurker/internal/control"
	"lurker/internal/inbound"
	"lurker/webui"
)

// How long requests that are under way get to finish at shutdown.
const shutdownGrace = 3 * time.Second

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the bouncer", Args: arguments(0, 0),
		Long: "Connect every user's networks, log what is said, and serve the browser client, and MCP at /mcp.\nSIGTERM or Ctrl-C quits the networks and stores what is queued.",
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context()) },
	}
	return withAddressFlags(cmd)
}

func withAddressFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().String("listen", "", "`address` of the HTTP server (default 127.0.0.1:8015)")
	cmd.Flags().String("irc-listen", "", "`URL` at which IRC clients attach: irc://HOST:PORT or ircs://HOST:PORT")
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
	requests, address, err := a.listenHTTP()
	if err != nil {
		return err
	}
	ircPage, stopIRC, err := a.serveIRC(ctx, b)
	if err != nil {
		return err
	}
	defer stopIRC()
	server := &http.Server{
		Handler: a.routes(b, ircPage), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: inbound.StallTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}

	b.Start()
	go b.KeepRetention(ctx)
	go b.ExpireMessages(ctx)
	go control.Serve(ctx, b, commands)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(requests) }()
	slog.Info("lurker is running", "version", version(), "url", address, "data", a.config.DataDir)
	_, _ = daemon.SdNotify(false, daemon.SdNotifyReady) // `systemctl start` returns on this, so that a command can follow it.
	if invite := b.FirstInvite(); invite != "" {
		fmt.Printf("\nThere is no account yet. Open this link to create the admin; it works once:\n\n    %s\n\n",
			webui.InviteURL(cmp.Or(a.config.PublicURL, address), invite))
	}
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

// certificate returns the configured certificate, or nil if there is none.
func (a *app) certificate() (*tls.Config, error) {
	if a.config.TLSCert == "" {
		return nil, nil
	}
	return inbound.Certificate(a.config.TLSCert, a.config.TLSKey)
}

func (a *app) listenHTTP() (net.Listener, *url.URL, error) {
	certificate, err := a.certificate()
	if err != nil {
		return nil, nil, err
	}
	listener, err := net.Listen("tcp", a.config.Listen)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	listener = inbound.DropStalled(listener)
	address := &url.URL{Scheme: "http", Host: listener.Addr().String()}
	if bound := listener.Addr().(*net.TCPAddr); bound.IP.IsUnspecified() {
		address.Host = "localhost:" + strconv.Itoa(bound.Port)
	}
	if a.config.ServesTLS() {
		certificate.NextProtos = []string{"h2", "http/1.1"}
		listener, address.Scheme = tls.NewListener(listener, certificate), "https"
	}
	return listener, address, nil
}
