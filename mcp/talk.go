package mcp

import (
	"context"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const asMessage = `Otherwise as send_message, but an encrypted channel gives "e2e-channel-no-cleartext".`

var talkTools = []Tool{
	Define(Tool{Name: "send_message", Title: "Send a message", Scope: accounts.ReadWrite, Effect: Adds,
		Description: "Say something as the user, in a channel or to a nick. Line breaks and long text become several lines; " +
			`more than the flood limit allows is refused whole as "rate-limited", with retry_after in seconds. ` +
			"On an encrypted channel (e2e in list_buffers) it is sent encrypted. " + verdict}, say(history.Privmsg)),
	Define(Tool{Name: "send_action", Title: "Send an action", Scope: accounts.ReadWrite, Effect: Adds,
		Description: `Send a /me action as the user: the text "waves" shows as "* nick waves". ` + asMessage}, say(history.Action)),
	Define(Tool{Name: "send_notice", Title: "Send a notice", Scope: accounts.ReadWrite, Effect: Adds,
		Description: "Send a NOTICE as the user, which by custom no bot answers. " + asMessage}, say(history.Notice)),
	Define(Tool{Name: "send_raw", Title: "Send a raw IRC line", Scope: accounts.ReadWrite, Effect: Changes, Useful: accounts.Rights.AllowsRaw,
		Description: "Send one IRC line as it stands, with all the user's powers, for commands that have no tool (KICK, INVITE, WHO…). " +
			"The result also has the replies that it drew, as [{command, params}], and serverBuffer, where recent_messages finds later ones. " +
			`Chat to an encrypted channel gives "e2e-channel-use-send-message". ` + verdict + untrusted}, sendRaw),
}

type speech struct {
	onNetwork
	Target string `json:"target" jsonschema:"A channel (#tea), its operators only (@#tea), or a nick."`
	Text   string `json:"text" jsonschema:"What to say, as plain text."`
}

func say(kind history.Type) func(context.Context, *bouncer.Caller, speech) (any, error) {
	return func(ctx context.Context, c *bouncer.Caller, a speech) (any, error) {
		result := object{}
		if c.Rights().Has(accounts.Assistant) { // Taken first, since an answer can come before the verdict.
			cursor, err := c.Cursor()
			if err != nil {
				return nil, err
			}
			result["cursor"] = cursor
		}
		outcome, err := c.Say(ctx, a.NetworkID, link.Speech{Type: kind, Target: a.Target, Text: a.Text})
		if fault.Is(err, "pending") && result["cursor"] != nil {
			err = fault.Public(err).With("cursor", result["cursor"])
		}
		return writtenWith(outcome, err, result)
	}
}

// maxRawReplies keeps a LIST from flooding a model's context.
const maxRawReplies = 200

func sendRaw(ctx context.Context, c *bouncer.Caller, a struct {
	onNetwork
	Line string `json:"line" jsonschema:"One IRC command without its line ending, such as: KICK #tea otto :reason"`
}) (any, error) {
	type row struct {
		Command string   `json:"command"`
		Params  []string `json:"params"`
	}
	outcome, err := c.SendRaw(ctx, a.NetworkID, a.Line)
	replies := make([]row, min(len(outcome.Replies), maxRawReplies))
	for i := range replies {
		replies[i] = row{outcome.Replies[i].Command, []string{}}
		for _, param := range outcome.Replies[i].Params {
			replies[i].Params = append(replies[i].Params, irctext.Strip(param))
		}
	}
	result := object{"serverBuffer": history.ServerBuffer(a.NetworkID), "replies": replies}
	if len(outcome.Replies) > len(replies) {
		result["truncated"] = true
	}
	return writtenWith(outcome, err, result)
}
