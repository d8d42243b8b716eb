package webui

import (
	"github.com/a-h/templ"

	"lurker/internal/fault"
	"lurker/internal/inbound"
)

var accountSection = Section{
	Path: "/settings/account", Title: "Password and devices", Group: Account,
	Page: func(r *Request) (templ.Component, error) {
		sessions, err := r.Caller.Sessions()
		return accountPage(r, sessions), err
	},
	Actions: map[string]Action{
		"password": changePassword,
		"sign-out": func(r *Request) (string, error) { return "That device is signed out.", r.Caller.EndSession(r.ID("id")) },
	},
}

func changePassword(r *Request) (string, error) {
	_, err := r.server.Bouncer.PasswordCaller(r.Caller.Account().Name, r.PostFormValue("current"), inbound.Client(r.Request))
	if fault.Is(err, fault.Unauthorized) {
		return "", fault.Invalid("that is not your current password")
	} else if err != nil {
		return "", err
	}
	return "Your password is changed, and your other devices are signed out.", r.Caller.SetPassword(r.PostFormValue("password"))
}
