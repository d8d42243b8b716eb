package oauth

import (
	"context"
	"crypto/subtle"
	"errors"
	"time"

	"github.com/ory/fosite"
	"github.com/ory/fosite/handler/oauth2"
	"github.com/ory/fosite/handler/pkce"

	"lurker/bouncer"
	"lurker/internal/accounts"
)

const (
	codeLifetime = 10 * time.Minute
	// Every use of an access token is looked up, so its long life does not delay a revocation.
	accessLifetime  = 7 * 24 * time.Hour
	refreshLifetime = 90 * 24 * time.Hour
	// refreshGrace is how long a spent refresh token still works, for other running copies of its app.
	refreshGrace = 24 * time.Hour
)

func newProvider(b *bouncer.Bouncer) fosite.OAuth2Provider {
	config := &fosite.Config{
		AuthorizeCodeLifespan: codeLifetime, AccessTokenLifespan: accessLifetime, RefreshTokenLifespan: refreshLifetime,
		EnforcePKCE:         true,
		RefreshTokenScopes:  []string{}, // Nil would ask for the scope "offline".
		SanitationWhiteList: []string{"redirect_uri", "code_challenge"},
		ClientSecretsHasher: secrets{},
		// fosite would fill these in on first use, in a race.
		ScopeStrategy: fosite.ExactScopeStrategy, AudienceMatchingStrategy: fosite.ExactAudienceMatchingStrategy,
	}
	store := storage{b}
	codes := &oauth2.AuthorizeExplicitGrantHandler{
		AccessTokenStrategy: secrets{}, RefreshTokenStrategy: secrets{}, AuthorizeCodeStrategy: secrets{},
		CoreStorage: store, TokenRevocationStorage: store, Config: config,
	}
	proofs := &pkce.Handler{AuthorizeCodeStrategy: secrets{}, Storage: store, Config: config}
	config.AuthorizeEndpointHandlers = fosite.AuthorizeEndpointHandlers{codes, proofs}
	config.TokenEndpointHandlers = fosite.TokenEndpointHandlers{codes, proofs, &oauth2.RefreshTokenGrantHandler{
		AccessTokenStrategy: secrets{}, RefreshTokenStrategy: secrets{}, TokenRevocationStorage: store, Config: config,
	}}
	config.RevocationHandlers = fosite.RevocationHandlers{&oauth2.TokenRevocationHandler{
		AccessTokenStrategy: secrets{}, RefreshTokenStrategy: secrets{}, TokenRevocationStorage: store,
	}}
	return fosite.NewOAuth2Provider(store, config)
}

// secrets gives fosite random strings like those of API tokens. Each is its own "signature", which
// the store hashes; and since the store finds only live ones, nothing is left to validate.
type secrets struct{}

func newSecret(prefix string) (secret, signature string, err error) {
	secret = prefix + accounts.NewSecret()
	return secret, secret, nil
}

func (secrets) GenerateAuthorizeCode(context.Context, fosite.Requester) (string, string, error) {
	return newSecret("")
}

func (secrets) GenerateAccessToken(context.Context, fosite.Requester) (string, string, error) {
	return newSecret(accounts.AccessPrefix)
}

func (secrets) GenerateRefreshToken(context.Context, fosite.Requester) (string, string, error) {
	return newSecret("")
}

func (secrets) AuthorizeCodeSignature(_ context.Context, secret string) string { return secret }
func (secrets) AccessTokenSignature(_ context.Context, secret string) string   { return secret }
func (secrets) RefreshTokenSignature(_ context.Context, secret string) string  { return secret }

func (secrets) ValidateAuthorizeCode(context.Context, fosite.Requester, string) error { return nil }
func (secrets) ValidateAccessToken(context.Context, fosite.Requester, string) error   { return nil }
func (secrets) ValidateRefreshToken(context.Context, fosite.Requester, string) error  { return nil }

func (secrets) Hash(_ context.Context, secret []byte) ([]byte, error) {
	return accounts.HashAppSecret(string(secret)), nil
}

func (secrets) Compare(_ context.Context, hash, secret []byte) error {
	if subtle.ConstantTimeCompare(hash, accounts.HashAppSecret(string(secret))) != 1 {
		return errors.New("wrong client secret")
	}
	return nil
}
