package webui

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"lurker/bouncer/rpe2e"
	"lurker/internal/fault"
)

var encryptionSection = Section{
	Path: "/settings/encryption", Title: "Encryption", Group: Chat,
	Page: func(r *Request) (templ.Component, error) {
		networks, err := networkKeyrings(r)
		return encryptionPage(r, networks), err
	},
	Actions: map[string]Action{
		"encrypt": func(r *Request) (string, error) {
			lines, err := r.Caller.E2E(r.Context(), r.ID("network"), r.Text("channel"), []string{"on", r.Text("mode")})
			return strings.Join(lines, " "), err
		},
		"command": runE2ECommand,
	},
}

// networkKeyring is a network that can encrypt.
type networkKeyring struct {
	id   int64
	name string
	rpe2e.Overview
}

func networkKeyrings(r *Request) (keyrings []networkKeyring, err error) {
	networks, err := r.Caller.Networks()
	for _, n := range networks {
		if overview, err := r.Caller.Encryption(n.ID); err == nil {
			keyrings = append(keyrings, networkKeyring{n.ID, n.Name, overview})
		} else if !fault.Is(err, "unsupported") {
			return nil, err
		}
	}
	return keyrings, err
}

// command returns the id of a [Button] that runs an e2e command on the network.
func (n networkKeyring) command(words ...string) string {
	return fmt.Sprint(n.id, " ", strings.Join(words, " "))
}

func runE2ECommand(r *Request) (string, error) {
	network, words, _ := strings.Cut(r.Text("id"), " ")
	id, _ := strconv.ParseInt(network, 10, 64) // No network has the id 0.
	lines, err := r.Caller.E2E(r.Context(), id, "", []string{words})
	return strings.Join(lines, " "), err
}

func keyringChoices(networks []networkKeyring) (choices []Choice) {
	for _, n := range networks {
		choices = append(choices, Choice{fmt.Sprint(n.id), n.name})
	}
	return choices
}
