package oauth

import (
	"github.com/a-h/templ"

	"lurker/webui"
)

const settingsPath = "/settings/authorized-apps"

// Sections are the Settings pages on which users see, change and revoke their grants.
var Sections = []webui.Section{{
	Path: settingsPath, Title: "Authorized apps", Group: webui.Agents,
	Page: func(r *webui.Request) (templ.Component, error) {
		grants, err := r.Caller.Grants()
		return grantsPage(r, grants), err
	},
	Actions: map[string]webui.Action{
		"revoke": func(r *webui.Request) (string, error) {
			return "The app's access is revoked.", r.Caller.RevokeGrant(r.ID("id"))
		},
	},
}, {
	Path: settingsPath + "/{id}", Title: "Change an app's access", Group: webui.Agents,
	Page: func(r *webui.Request) (templ.Component, error) {
		grant, err := r.Caller.Grant(r.ID("id"))
		return grantPage(r, grant), err
	},
	Actions: map[string]webui.Action{"save": saveGrant},
}}

func saveGrant(r *webui.Request) (string, error) {
	rights, err := webui.ParseRights(r)
	if err != nil {
		return "", err
	}
	r.Then(settingsPath)
	return "The app's access is changed. It may need a restart to see new tools.", r.Caller.SetGrantRights(r.ID("id"), rights)
}
