package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"sync"

	"lurker/bouncer"
	"lurker/bouncer/listener"
	"lurker/webui"
)

// serveIRC takes IRC clients, if it is configured to, until stop has returned. It also returns the page
// of Settings that says how to attach.
func (a *app) serveIRC(ctx context.Context, b *bouncer.Bouncer) (page webui.Section, stop func(), err error) {
	if a.config.IRCListen == nil {
		return webui.IRCClients(nil), func() {}, nil
	}
	port := webui.IRCPort{TLS: a.config.IRCListen.Scheme == "ircs"}
	var secure *tls.Config
	if port.TLS {
		if secure, port.Fingerprint, err = a.ircCertificate(); err != nil {
			return page, nil, err
		}
	}
	clients, err := net.Listen("tcp", a.config.IRCListen.Host)
	if err != nil {
		return page, nil, fmt.Errorf("%w; choose another address with --irc-listen", err)
	}
	port.Address = clients.Addr().(*net.TCPAddr).AddrPort()
	log := slog.With("url", a.config.IRCListen.Scheme+"://"+port.Address.String())
	if port.Fingerprint != "" {
		log = log.With("self_signed_sha256", port.Fingerprint)
	}
	if log.Info("IRC clients can attach"); port.TLS {
		clients = tls.NewListener(clients, secure)
	} else if !port.Address.Addr().IsLoopback() {
		log.Warn("IRC clients will send their passwords in the clear; ircs:// encrypts them")
	}

	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() { (&listener.Server{Bouncer: b, Version: version()}).Serve(ctx, clients) })
	return webui.IRCClients(&port), func() {
		cancel()
		serving.Wait()
	}, nil
}

// ircCertificate returns the configured certificate, or else the data folder's own and its fingerprint.
func (a *app) ircCertificate() (config *tls.Config, fingerprint string, err error) {
	if config, err = a.certificate(); config != nil || err != nil {
		return config, "", err
	}
	own, err := listener.SelfSigned(filepath.Join(a.config.DataDir, "irc.pem"))
	if err != nil {
		return nil, "", err
	}
	return &tls.Config{Certificates: []tls.Certificate{*own}}, listener.Fingerprint(own), nil
}
