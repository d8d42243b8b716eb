package oauth

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/ory/fosite"

	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/webui"
)

//go:generate go tool templ generate -log-level warn

const maxState = 1024

var validChallenge = regexp.MustCompile(`^[\w-]{43}$`)

// petition is an app's request for access. It lives in the consent page's address, so that nothing
// is stored until the user agrees.
type petition struct {
	query    url.Values
	issuer   issuer
	app      *accounts.App
	redirect *url.URL // nil until it is known to be the app's
	resource string
}

// readPetition stands in for fosite's reader, which demands a state, refuses unknown scopes, matches
// localhost only with its port, and leaves PKCE until after the consent.
func (s *Server) readPetition(r *http.Request) (p petition, err error) {
	q := r.URL.Query()
	p.query = q
	if p.issuer, err = s.issuer(r); err != nil {
		return p, err
	} else if err = cmp.Or(refuseRepeats(q), require(q, "client_id")); err != nil {
		return p, err
	} else if len(q.Get("state")) > maxState {
		return p, badRequest("invalid_request", "The state is over %d characters long.", maxState)
	}
	if p.app, err = s.findApp(r.Context(), q.Get("client_id")); err != nil {
		return p, err
	}
	p.redirect = matchRedirect(p.app.RedirectURIs, q.Get("redirect_uri"))
	switch {
	case p.redirect == nil:
		return p, badRequest("invalid_request", "The redirect_uri is not one that the app has registered.")
	case q.Get("response_type") != "code":
		return p, cmp.Or(require(q, "response_type"), error(badRequest("unsupported_response_type", "The response_type must be code.")))
	case cmp.Or(q.Get("response_mode"), "query") != "query":
		return p, badRequest("invalid_request", "The response_mode must be query.")
	case q.Get("code_challenge_method") != "S256" || !validChallenge.MatchString(q.Get("code_challenge")):
		return p, badRequest("invalid_request", "PKCE is required: a code_challenge of 43 characters, and the code_challenge_method S256.")
	}
	p.resource, err = p.issuer.audience(q["resource"])
	return p, err
}

// reply returns the address that takes an answer to the app, or "" if there is none.
func (p petition) reply(answer url.Values) string {
	if p.redirect == nil || p.redirect.String() == outOfBand {
		return ""
	}
	answer.Set("iss", p.issuer.String())
	if state := p.query.Get("state"); state != "" {
		answer.Set("state", state)
	}
	to := *p.redirect
	to.RawQuery = strings.TrimPrefix(to.RawQuery+"&"+answer.Encode(), "&")
	return to.String()
}

// authorize asks for consent. Anybody can register an address, so only a click ever leads to one.
func (s *Server) authorize(r *webui.Request) error {
	// Browsers hold form-action against every redirect that follows the form, the app's own included.
	r.Writer.Header().Set("Content-Security-Policy", webui.ContentPolicy)

	p, err := s.readPetition(r.Request)
	if err != nil {
		refusal := public(err)
		r.Refuse(fault.Invalid("%s", refusal.GetDescription()))
		return r.Render(webui.Dialog(r, "The app cannot sign in", refusalPage(p, refusal)))
	}
	switch r.PostFormValue("decision") {
	case "deny":
		if to := p.reply(badRequest("access_denied", "The user said no.").ToValues()); to != "" {
			return r.Redirect(to)
		}
		return r.Render(webui.Dialog(r, "Access denied", deniedPage(p)))
	case "allow":
		code, err := s.approve(r, p)
		if err != nil {
			r.Refuse(err)
		} else if to := p.reply(url.Values{"code": {code}}); to != "" {
			return r.Redirect(to)
		} else {
			return r.Render(webui.Dialog(r, "Access granted", codePage(p, code)))
		}
	}
	return r.Render(webui.Dialog(r, "Authorize an app", consentPage(r, p)))
}

func (s *Server) approve(r *webui.Request, p petition) (code string, err error) {
	grant := accounts.Grant{Resource: p.resource, Destination: p.redirect.String()}
	if grant.Rights, err = webui.ParseRights(r); err != nil {
		return "", err
	}
	if err := r.Caller.Authorize(p.app, &grant); err != nil {
		return "", err
	}
	request := fosite.NewAuthorizeRequest()
	request.Client, request.Form, request.RedirectURI, request.ResponseTypes = asClient(p.app), p.query, p.redirect, fosite.Arguments{"code"}
	response, err := s.provider.NewAuthorizeResponse(r.Context(), request, &session{grant: grant, resource: p.resource})
	if err != nil {
		return "", public(err)
	}
	return response.GetCode(), nil
}
