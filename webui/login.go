package webui

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"lurker/bouncer"
	"lurker/internal/inbound"
)

// The longest that browsers keep a cookie. The server ends an unused session sooner.
const cookieLifetime = 400 * 24 * time.Hour

// InviteURL returns the link of an invite.
func InviteURL(origin *url.URL, secret string) string {
	return origin.JoinPath("invite", secret).String()
}

func login(r *Request) error {
	next := r.FormValue("next")
	if !localPath.MatchString(next) {
		next = "/"
	}
	if r.Method == http.MethodPost {
		err := r.signIn(r.server.Bouncer.PasswordCaller(r.Text("name"), r.PostFormValue("password"), inbound.Client(r.Request)))
		if err == nil {
			return r.Redirect(next)
		}
		r.Refuse(err)
	} else if r.Caller != nil {
		return r.Redirect(next)
	}
	return r.Render(Dialog(r, "Sign in", loginForm(r, r.server.Bouncer.FirstInvite() != "")))
}

// localPath leaves out all that a browser, or the cleaning of a path, could turn into another host.
var localPath = regexp.MustCompile(`^(/[\w-]+)+(\?[[:graph:]]*)?$`)

func logout(r *Request) error {
	if err := r.Caller.EndSession(r.Caller.Credential().ID); err != nil {
		return err
	}
	r.setCookie(sessionCookie, "", -time.Second)
	r.Writer.Header().Set("Clear-Site-Data", `"storage"`) // Drafts are kept there.
	return r.Redirect("/login")
}

func redeemInvite(r *Request) error {
	b, secret := r.server.Bouncer, r.PathValue("secret")
	invite, err := b.Invite(secret)
	if err != nil {
		return err
	}
	if r.Method == http.MethodPost {
		err := r.signIn(b.Redeem(secret, r.Text("name"), r.PostFormValue("password")))
		if err == nil {
			return r.Redirect("/settings/networks/new")
		}
		r.Refuse(err)
	}
	return r.Render(Dialog(r, "Create your account", inviteForm(r, invite)))
}

func (r *Request) signIn(caller *bouncer.Caller, err error) error {
	if err != nil {
		return err
	}
	secret, err := caller.StartSession(deviceName(r.UserAgent()), inbound.Client(r.Request))
	if err == nil {
		r.setCookie(sessionCookie, secret, cookieLifetime)
	}
	return err
}

// deviceName says just enough for users to tell their browsers apart.
func deviceName(userAgent string) string {
	first := func(otherwise string, marksAndNames ...string) string {
		for i := 0; i < len(marksAndNames); i += 2 {
			if strings.Contains(userAgent, marksAndNames[i]) {
				return marksAndNames[i+1]
			}
		}
		return otherwise
	}
	return first("A browser", "Firefox/", "Firefox", "Edg/", "Edge", "Chrome/", "Chrome", "Safari/", "Safari") + " on " +
		first("an unknown system", "Android", "Android", "iPhone", "iPhone", "iPad", "iPad", "Mac OS", "macOS", "Windows", "Windows", "Linux", "Linux")
}
