package history

import "lurker/internal/irctext"

// Happening returns what a row that is not chat says, as the words that follow its nick.
func (m *Message) Happening() string {
	reason := ""
	if m.Text != "" {
		reason = " (" + m.Text + irctext.Reset + ")"
	}
	switch m.Type {
	case Join:
		return "joined"
	case Part:
		return "left" + reason
	case Quit:
		return "quit" + reason
	case Kick:
		return "kicked " + m.Kicked + reason
	case Nick:
		return "is now " + m.NewNick
	case Mode:
		return "set mode " + m.Text
	case Topic:
		if m.Text == "" {
			return "cleared the topic"
		}
		return "set the topic: " + m.Text
	case Invite:
		return "invited " + m.Invited + " to " + m.Channel
	case Chghost:
		return "changed host to " + m.NewIdent + "@" + m.NewHost
	case Reaction:
		return "reacted with " + m.Text
	}
	return m.Text
}
