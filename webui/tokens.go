package webui

import (
	"encoding/json"
	"slices"

	"github.com/a-h/templ"

	"lurker/internal/accounts"
)

const tokensPath = "/settings/api-tokens"

var tokensSection = Section{
	Path: tokensPath, Title: "API tokens", Group: Agents,
	Page: func(r *Request) (templ.Component, error) {
		tokens, err := r.Caller.Tokens()
		slices.Reverse(tokens)
		isRevoked := func(t *accounts.Token) bool { return !t.Revoked.IsZero() }
		live := slices.DeleteFunc(slices.Clone(tokens), isRevoked)
		return tokensPage(r, live, slices.DeleteFunc(tokens, func(t *accounts.Token) bool { return !isRevoked(t) })), err
	},
	Actions: map[string]Action{
		"create": func(r *Request) (string, error) {
			rights, err := ParseRights(r)
			if err != nil {
				return "", err
			}
			secret, err := r.Caller.CreateToken(r.Text("label"), rights)
			if err == nil {
				r.Secret = secret
			}
			return "The token is made. Copy it now: it will not be shown again.", err
		},
		"revoke": func(r *Request) (string, error) { return "The token is revoked.", r.Caller.RevokeToken(r.ID("id")) },
	},
}

var tokenSection = Section{
	Path: tokensPath + "/{id}", Title: "Edit a token", Group: Agents,
	Page: func(r *Request) (templ.Component, error) {
		token, err := r.Caller.Token(r.ID("id"))
		return tokenPage(r, token), err
	},
	Actions: map[string]Action{
		"save": func(r *Request) (string, error) {
			rights, err := ParseRights(r)
			if err != nil {
				return "", err
			}
			r.Then(tokensPath)
			return "The token’s rights are changed.", r.Caller.EditToken(r.ID("id"), rights)
		},
	},
}

func endpoint(r *Request) string { return r.Origin().JoinPath("mcp").String() }

func claudeCodeLine(r *Request) string {
	return "claude mcp add --transport http lurker '" + endpoint(r) + "' --header 'Authorization: Bearer " + r.Secret + "'"
}

// claudeDesktopConfig passes the header through a variable, because Windows splits arguments at spaces.
func claudeDesktopConfig(r *Request) string {
	type server struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env"`
	}
	lurker := server{"npx", []string{"-y", "mcp-remote", endpoint(r), "--header", "Authorization:${LURKER_AUTH}"},
		map[string]string{"LURKER_AUTH": "Bearer " + r.Secret}}
	if r.Origin().Scheme == "http" {
		lurker.Args = append(lurker.Args, "--allow-http")
	}
	config, _ := json.MarshalIndent(map[string]map[string]server{"mcpServers": {"lurker": lurker}}, "", "  ")
	return string(config)
}

func curlLine(r *Request) string {
	return "curl '" + endpoint(r) + "' -H 'Authorization: Bearer " + r.Secret + "' -H 'Content-Type: application/json' " +
		`-d '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_networks","arguments":{}}}'`
}
