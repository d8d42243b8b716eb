package mcp

import (
	"time"

	"lurker/history"
	"lurker/internal/irctext"
)

// Message is a row as tools return it. The first seven fields are always there, the rest only when set.
type Message struct {
	ID        int64   `json:"id"`
	NetworkID int64   `json:"networkId"`
	Target    string  `json:"target"`
	Time      string  `json:"time"`
	Type      string  `json:"type"`
	Nick      *string `json:"nick"`
	Text      *string `json:"text"`

	NetworkName string `json:"networkName,omitempty"`
	Kind        string `json:"kind,omitempty"`
	Userhost    string `json:"userhost,omitempty"`
	MsgID       string `json:"msgid,omitempty"`
	Self        bool   `json:"self,omitempty"`
	Matched     bool   `json:"matched,omitempty"`
	DM          bool   `json:"dm,omitempty"`
	Notify      bool   `json:"notify,omitempty"`
	FromIgnored bool   `json:"fromIgnored,omitempty"`
	Bookmarked  bool   `json:"bookmarked,omitempty"`
	Imported    bool   `json:"imported,omitempty"`
	Edited      bool   `json:"edited,omitempty"`
	E2E         bool   `json:"e2e,omitempty"`
	Unencrypted bool   `json:"unencrypted,omitempty"`
	RelayedBy   string `json:"relayedBy,omitempty"`
	Source      string `json:"source,omitempty"`
	history.Extra

	ContextBefore []Message `json:"contextBefore,omitempty"`
	ContextAfter  []Message `json:"contextAfter,omitempty"`
}

var chatKinds = map[history.Type]string{history.Privmsg: "privmsg", history.Action: "action", history.Notice: "notice"}

func messagesOf(rows []*history.Message) []Message {
	messages := make([]Message, len(rows))
	for i, m := range rows {
		messages[i] = Message{
			ID: m.ID, NetworkID: m.NetworkID, Target: m.Target, Time: irctext.FormatTime(m.Time), Type: m.Type.String(),
			Nick: orNull(m.Nick), Text: orNull(irctext.Strip(m.Text)), Kind: chatKinds[m.Type], MsgID: m.MsgID,
			Self: m.Is(history.Self), Matched: m.Is(history.Mention), DM: m.Is(history.Direct), Notify: m.Alerts(),
			FromIgnored: m.Is(history.Ignored), Bookmarked: m.Is(history.Bookmarked), Imported: m.Is(history.Imported),
			Edited: m.Is(history.Edited), E2E: m.Is(history.Encrypted), Unencrypted: m.Is(history.Unencrypted),
			RelayedBy: m.RelayedBy, Source: m.Source, Extra: m.Extra,
		}
		if history.Chat.Has(m.Type) && messages[i].Text == nil {
			messages[i].Text = new("")
		}
		if m.Userhost != "" && m.RelayedBy == "" {
			messages[i].Userhost = m.Nick + "!" + m.Userhost
		}
	}
	return messages
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func timeOrNull(t time.Time, layout string) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Format(layout))
}
