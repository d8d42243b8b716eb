package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/ory/fosite"

	"lurker/bouncer"
	"lurker/internal/accounts"
)

// storage presents apps, grants and tickets as fosite's clients, requests and sessions.
type storage struct{ bouncer *bouncer.Bouncer }

// session is what fosite carries from a code or a token to those that it is exchanged for.
type session struct {
	fosite.DefaultSession
	grant    accounts.Grant
	resource string
}

func (s *session) Clone() fosite.Session { return &session{grant: s.grant, resource: s.resource} }

// A request's id is all that fosite gives to revoke by, so it names the grant.
const requestID = "%d/%d"

func asClient(app *accounts.App) fosite.Client {
	return &fosite.DefaultClient{ID: app.ID, Secret: app.SecretHash, Public: app.SecretHash == nil, GrantTypes: grantTypes, Scopes: scopes}
}

func (s storage) GetClient(_ context.Context, id string) (fosite.Client, error) {
	app, err := s.bouncer.OAuth().App(id)
	if app == nil || err != nil {
		return nil, cmp.Or(err, error(fosite.ErrNotFound))
	}
	return asClient(app), nil
}

func (s storage) issue(kind accounts.TicketKind, as fosite.TokenType, secret string, request fosite.Requester) error {
	held, form := request.GetSession().(*session), request.GetRequestForm()
	return s.bouncer.OAuth().Issue(secret, accounts.Ticket{Kind: kind, Grant: held.grant, Resource: held.resource,
		RedirectURI: form.Get("redirect_uri"), Challenge: form.Get("code_challenge"), Expires: held.GetExpiresAt(as)})
}

func (s storage) find(kind accounts.TicketKind, secret string) (fosite.Requester, error) {
	ticket, err := s.bouncer.OAuth().Ticket(kind, secret)
	if ticket == nil || err != nil {
		return nil, cmp.Or(err, error(fosite.ErrNotFound))
	}
	grant := ticket.Grant
	if !ticket.Spent.IsZero() && time.Since(ticket.Spent) > refreshGrace {
		err = fosite.ErrInactiveToken // Somebody has kept a copy, so fosite ends the grant.
	}
	return &fosite.Request{
		ID: fmt.Sprintf(requestID, grant.UserID, grant.ID), Client: &fosite.DefaultClient{ID: grant.AppID, GrantTypes: grantTypes},
		GrantedScope: grantedScopes(grant.Scope), Session: &session{grant: grant, resource: ticket.Resource},
		Form: url.Values{"redirect_uri": {ticket.RedirectURI}, "code_challenge": {ticket.Challenge}, "code_challenge_method": {"S256"}},
	}, err
}

// grantedScopes spells out that read-write includes read, which a client that compares scopes cannot know.
func grantedScopes(scope accounts.Scope) []string {
	if scope == accounts.ReadWrite {
		return scopes
	}
	return []string{string(scope)}
}

func (s storage) CreateAuthorizeCodeSession(_ context.Context, secret string, request fosite.Requester) error {
	return s.issue(accounts.Code, fosite.AuthorizeCode, secret, request)
}

func (s storage) CreateAccessTokenSession(_ context.Context, secret string, request fosite.Requester) error {
	return s.issue(accounts.AccessToken, fosite.AccessToken, secret, request)
}

func (s storage) CreateRefreshTokenSession(_ context.Context, secret, _ string, request fosite.Requester) error {
	return s.issue(accounts.RefreshToken, fosite.RefreshToken, secret, request)
}

// GetAuthorizeCodeSession finds a spent code too: see [Server.checkCode].
func (s storage) GetAuthorizeCodeSession(_ context.Context, secret string, _ fosite.Session) (fosite.Requester, error) {
	return s.find(accounts.Code, secret)
}

func (s storage) GetPKCERequestSession(_ context.Context, secret string, _ fosite.Session) (fosite.Requester, error) {
	return s.find(accounts.Code, secret)
}

func (s storage) GetAccessTokenSession(_ context.Context, secret string, _ fosite.Session) (fosite.Requester, error) {
	return s.find(accounts.AccessToken, secret)
}

func (s storage) GetRefreshTokenSession(_ context.Context, secret string, _ fosite.Session) (fosite.Requester, error) {
	return s.find(accounts.RefreshToken, secret)
}

func (s storage) InvalidateAuthorizeCodeSession(_ context.Context, secret string) error {
	return s.bouncer.OAuth().Spend(secret)
}

// RotateRefreshToken leaves the earlier access tokens alive, since other copies of the app hold them.
func (s storage) RotateRefreshToken(_ context.Context, _, secret string) error {
	return s.bouncer.OAuth().Spend(secret)
}

func (s storage) RevokeRefreshToken(_ context.Context, id string) error {
	var user, grant int64
	if _, err := fmt.Sscanf(id, requestID, &user, &grant); err != nil {
		return err
	}
	return s.bouncer.EndGrant(user, grant)
}

func (s storage) RevokeAccessToken(ctx context.Context, id string) error {
	return s.RevokeRefreshToken(ctx, id)
}

// A challenge is stored with its code, and a token is deleted with its grant.

func (storage) CreatePKCERequestSession(context.Context, string, fosite.Requester) error { return nil }
func (storage) DeletePKCERequestSession(context.Context, string) error                   { return nil }
func (storage) DeleteAccessTokenSession(context.Context, string) error                   { return nil }
func (storage) DeleteRefreshTokenSession(context.Context, string) error                  { return nil }

// No app signs in with a JWT.

func (storage) ClientAssertionJWTValid(context.Context, string) error { return errors.ErrUnsupported }
func (storage) SetClientAssertionJWT(context.Context, string, time.Time) error {
	return errors.ErrUnsupported
}
