package main

import (
	"fmt"
	"net/http"

	"lurker/bouncer"
	"lurker/internal/inbound"
	"lurker/mcp"
	"lurker/webui"
)

func (a *app) routes(b *bouncer.Bouncer) http.Handler {
	mux := http.NewServeMux()
	pages := &webui.Server{Bouncer: b, PublicURL: a.config.PublicURL}
	pages.Mount(mux)
	mux.Handle("/mcp", &mcp.Server{Version: version(), Tools: mcp.Tools(), PublicURL: a.config.PublicURL, Authenticate: b.TokenCaller})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if err := b.Health(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return inbound.BehindProxies(a.config.TrustedProxies, mux)
}
