package oauth

import (
	"cmp"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"net/url"
	"slices"

	"github.com/ory/fosite"

	"lurker/internal/accounts"
)

// readParameters fills r.PostForm from a form or a JSON object, before fosite reads it.
func readParameters(r *http.Request) error {
	err := r.ParseForm()
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "application/json" && err == nil {
		var object map[string]string
		err = json.NewDecoder(r.Body).Decode(&object)
		for name, value := range object {
			r.PostForm.Set(name, value)
		}
	}
	if err != nil || len(r.PostForm) == 0 {
		return badRequest("invalid_request", "The body must be a form or a JSON object of strings, of up to %d KB.", maxBody>>10)
	}
	// An app that has a key may offer it, though its proof here is PKCE.
	r.PostForm.Del("client_assertion_type")
	return refuseRepeats(r.PostForm)
}

func refuseRepeats(parameters url.Values) error {
	for name, values := range parameters {
		if len(values) > 1 && name != "resource" {
			return badRequest("invalid_request", "No parameter but resource may be given twice.")
		}
	}
	return nil
}

func require(parameters url.Values, names ...string) error {
	for _, name := range names {
		if parameters.Get(name) == "" {
			return badRequest("invalid_request", "The parameter %s is missing.", name)
		}
	}
	return nil
}

var neededFor = map[string][]string{"authorization_code": {"code", "code_verifier"}, "refresh_token": {"refresh_token"}}

func (s *Server) token(w http.ResponseWriter, r *http.Request, iss issuer) error {
	if err := readParameters(r); err != nil {
		return err
	}
	form := r.PostForm
	resource, err := iss.audience(form["resource"])
	if err := cmp.Or(require(form, "grant_type"), require(form, neededFor[form.Get("grant_type")]...), err); err != nil {
		return err
	} else if !slices.Contains(grantTypes, form.Get("grant_type")) {
		return fosite.ErrUnsupportedGrantType
	}
	response, err := s.exchange(r, resource)
	if err != nil {
		return err
	}
	response.SetTokenType("Bearer")
	w.Header().Set("Pragma", "no-cache")
	respond(w, http.StatusOK, response.ToMap())
	return nil
}

func (s *Server) exchange(r *http.Request, resource string) (fosite.AccessResponder, error) {
	s.exchanging.Lock()
	defer s.exchanging.Unlock()
	request, err := s.provider.NewAccessRequest(r.Context(), r, new(session))
	if r.PostForm.Get("grant_type") == "authorization_code" {
		err = s.checkCode(r.PostForm.Get("code"), err)
	}
	if err != nil {
		return nil, err
	}
	held := request.GetSession().(*session)
	if held.grant.Expired() {
		return nil, badRequest("invalid_grant", "The access that the user gave has expired.")
	}
	held.resource = cmp.Or(resource, held.resource) // A request can narrow the audience, and never widen it.
	return s.provider.NewAccessResponse(r.Context(), request)
}

// checkCode gives a code one try, whose verdict from fosite it takes. A second use ends the grant, but
// only with the right verifier: otherwise anybody who saw the code in a log could sign the app out.
func (s *Server) checkCode(secret string, verdict error) error {
	code, err := s.bouncer.OAuth().Ticket(accounts.Code, secret)
	switch {
	case code == nil || err != nil:
		return cmp.Or(err, verdict)
	case verdict == nil && !code.Spent.IsZero():
		verdict = badRequest("invalid_grant", "The code has been used before, so its tokens are revoked.")
	case !errors.Is(verdict, fosite.ErrInvalidGrant) || !code.Spent.IsZero():
		return verdict
	}
	return cmp.Or(s.bouncer.EndGrant(code.Grant.UserID, code.Grant.ID), verdict)
}

// revoke answers by RFC 7009. Either token of a grant ends all of it.
func (s *Server) revoke(_ http.ResponseWriter, r *http.Request, _ issuer) error {
	if err := readParameters(r); err != nil {
		return err
	} else if err := require(r.PostForm, "token"); err != nil {
		return err
	}
	// Another app's token is answered like an unknown one.
	if err := s.provider.NewRevocationRequest(r.Context(), r); !errors.Is(err, fosite.ErrUnauthorizedClient) {
		return err
	}
	return nil
}
