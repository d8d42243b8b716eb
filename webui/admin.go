package webui

import (
	"cmp"

	"github.com/a-h/templ"

	"lurker/bouncer"
)

var usersSection = Section{
	Path: "/settings/users", Title: "Users", Group: Admin,
	Page: func(r *Request) (templ.Component, error) {
		users, usersErr := r.Caller.Users()
		invites, err := r.Caller.Invites()
		return usersPage(r, users, invites), cmp.Or(usersErr, err)
	},
	Actions: map[string]Action{
		"invite": func(r *Request) (_ string, err error) {
			r.Secret, err = r.Caller.CreateInvite(r.Text("label"), r.Checked("admin"))
			return "The invite is ready. Its link is shown only now.", err
		},
		"revoke": func(r *Request) (string, error) {
			return "That link no longer works.", r.Caller.RevokeInvite(r.ID("id"))
		},
		"pause": func(r *Request) (string, error) {
			return r.Text("id") + " is paused.", r.Caller.SetPaused(r.Text("id"), true)
		},
		"resume": func(r *Request) (string, error) {
			return r.Text("id") + " is back.", r.Caller.SetPaused(r.Text("id"), false)
		},
		"delete": func(r *Request) (string, error) {
			return r.Text("id") + " is deleted.", r.Caller.DeleteUser(r.Text("id"))
		},
	},
}

var lockdownSection = Section{
	Path: "/settings/lockdown", Title: "Lock-down", Group: Admin,
	Page: func(r *Request) (templ.Component, error) { return lockdownPage(r, r.Caller.Lockdown()), nil },
	Actions: map[string]Action{"save": func(r *Request) (string, error) {
		return "Saved.", r.Caller.SetLockdown(bouncer.Lockdown{On: r.Checked("on"), Hosts: r.Lines("hosts")})
	}},
}
