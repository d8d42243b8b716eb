package main

import (
	"fmt"
	"net/http"

	"lurker/bouncer"
	"lurker/integrations/uproar"
	"lurker/internal/inbound"
	"lurker/mcp"
	"lurker/oauth"
	"lurker/webui"
)

func (a *app) routes(b *bouncer.Bouncer, ircPage webui.Section) http.Handler {
	mux := http.NewServeMux()
	signIn := oauth.New(b, a.config.PublicURL)
	pages := &webui.Server{Bouncer: b, PublicURL: a.config.PublicURL, Sections: append([]webui.Section{ircPage, uproarDriver.Section()}, oauth.Sections...)}
	pages.Mount(mux)
	mux.Handle("/mcp", &mcp.Server{Version: version(), Tools: append(mcp.Tools(), uproar.Tools()...), PublicURL: a.config.PublicURL,
		Authenticate: signIn.Authenticate, Challenge: signIn.Challenge})
	signIn.Mount(mux, pages)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if err := b.Health(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return inbound.BehindProxies(a.config.TrustedProxies, mux)
}
