package webui

import (
	"cmp"
	"slices"

	"github.com/a-h/templ"

	"lurker/history"
	"lurker/internal/accounts"
)

var notificationsSection = Section{
	Path: "/settings/notifications", Title: "Notifications",
	Page: func(r *Request) (templ.Component, error) {
		key, keyErr := r.server.pushKey()
		target, targetErr := r.Caller.PushTarget()
		buffers, err := r.Caller.Buffers(0)
		muted := slices.DeleteFunc(buffers, func(b *history.Buffer) bool { return !b.Muted })
		return notificationsPage(r, key.public, target != nil, muted), cmp.Or(keyErr, targetErr, err)
	},
	Actions: map[string]Action{
		"push-on": func(r *Request) (string, error) {
			err := r.Caller.SetPushTarget(&accounts.PushTarget{Endpoint: r.Text("endpoint"), Auth: r.Text("auth"), P256dh: r.Text("p256dh"), Origin: r.Origin().String()})
			if err == nil {
				err = r.server.startNotifying(r.Caller)
			}
			return "This device gets notifications.", err
		},
		"push-off": func(r *Request) (string, error) {
			return "This device gets no notifications.", r.Caller.SetPushTarget(nil)
		},
		"push-test": func(r *Request) (string, error) {
			return "A notification is on its way.", r.server.push(r.Context(), r.Caller, notification{"lurker", "Notifications work on this device.", "/", "test"})
		},
		"rules": func(r *Request) (string, error) {
			return "Saved.", r.Caller.ChangePreferences(func(p *accounts.Preferences) { p.Highlights, p.Ignores = r.Lines("highlights"), r.Lines("ignores") })
		},
		"unmute": func(r *Request) (string, error) { return "Unmuted.", r.Caller.SetMuted(r.Context(), r.ID("id"), false) },
	},
}
