package webui

import (
	"slices"
	"strconv"
	"time"

	"lurker/bouncer"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

// FirstRights returns what a new token or grant starts with: the scope, and Uproar's tools if a bot is linked.
func FirstRights(r *Request, scope accounts.Scope) accounts.Rights {
	rights := accounts.Rights{Scope: scope}
	if hasUproar(r) {
		rights.Toolsets = []accounts.Toolset{accounts.Uproar}
	}
	return rights
}

func hasUproar(r *Request) bool {
	networks, _ := r.Caller.Networks()
	return slices.ContainsFunc(networks, func(n bouncer.Network) bool { return n.Scheme == "uproar" })
}

// ParseRights reads and checks the fields of [RightsFields].
func ParseRights(r *Request) (rights accounts.Rights, err error) {
	rights = accounts.Rights{Scope: accounts.Scope(r.PostFormValue("scope")), NoRaw: r.Checked("no-raw"), Ask: r.Checked("ask")}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(r.PostForm["toolset"]))) {
		rights.Toolsets = append(rights.Toolsets, accounts.Toolset(name))
	}
	if rights.Only, err = r.Caller.ParsePlaces(r.Lines("only")); err != nil {
		return rights, fault.Invalid("under “Only these places”, %v", err)
	}
	if rights.Expires, err = bouncer.ParseExpiry(r.Text("expires"), time.Now()); err != nil {
		return rights, err
	}
	if text := r.Text("writes-per-minute"); text != "" {
		if rights.WritesPerMinute, err = strconv.Atoi(text); err != nil || rights.WritesPerMinute < 1 {
			return rights, fault.Invalid("the writes per minute must be a whole number, 1 or more")
		}
	}
	return rights, rights.Check()
}

// expiryChoices start with the present expiry, if there is one.
func expiryChoices(present time.Time) []Choice {
	choices := []Choice{{"never", "Never"}, {"1h", "In an hour"}, {"1d", "In a day"}, {"7d", "In a week"},
		{"30d", "In 30 days"}, {"90d", "In 90 days"}, {"1y", "In a year"}}
	if present.IsZero() {
		return choices
	}
	return slices.Insert(choices, 0, Choice{present.Format(time.RFC3339Nano), present.UTC().Format("2 Jan 2006, 15:04 MST")})
}

func placesExample(r *Request) string {
	name := "libera"
	if networks, _ := r.Caller.Networks(); len(networks) > 0 {
		name = networks[0].Name
	}
	return name + "/#channel\n" + name + "/nick\n" + name
}
