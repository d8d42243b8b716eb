package uproar

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"gopkg.in/irc.v4"

	"lurker/history"
	"lurker/integrations/uproar/api"
	"lurker/integrations/uproar/markdown"
	"lurker/internal/irctext"
)

// row starts a row of a place's buffer.
func (c *conn) row(p place, kind history.Type, text string) *history.Message {
	return &history.Message{OutsideKey: p.ID, Target: p.Name, Kind: p.Kind, Type: kind, Time: time.Now(), Text: text}
}

// rowOf turns a message into a row. If it is from a post of ours, that knows better who has spoken, and how.
func (c *conn) rowOf(p place, m api.Message, from *post) *history.Message {
	row := c.row(p, history.Privmsg, c.textOf(m))
	row.Time, row.MsgID, row.ReplyTo, row.Nick, row.Userhost = m.CreatedAt.Time, m.ID, m.ReplyTo, nickOf(m.User), userhostOf(m.User)
	if p.Masked {
		row.Nick = shownName(m.User)
	}
	if m.Type != "" {
		row.Type, row.Text = history.Notice, strings.TrimSpace("["+word(m.Type)+"] "+row.Text)
	}
	self := c.directory.self()
	switch {
	case from != nil:
		row.Flags, row.Nick = history.Self, cmp.Or(word(from.DisplayName), c.Status().Nick)
		if from.isAction {
			row.Type, row.Text = history.Action, strings.Trim(row.Text, irctext.Italic)
		}
	case self != "" && m.UserID == self:
		row.Flags, row.Nick = history.Self, shownName(m.User)
	case p.Kind == history.DM:
		row.Flags = history.Direct
	case m.MentionsEveryone || slices.ContainsFunc(m.Mentions, func(user api.User) bool { return user.UserID == self }):
		row.Flags = history.Mention
	}
	return row
}

// lineOf returns a chat row or a reaction as an IRC server would have sent it.
func (c *conn) lineOf(p place, row *history.Message) *irc.Message {
	user, host, _ := strings.Cut(row.Userhost, "@")
	line := &irc.Message{Tags: irc.Tags{"time": irctext.FormatTime(row.Time)}, Prefix: &irc.Prefix{Name: row.Nick, User: user, Host: host},
		Command: "PRIVMSG", Params: []string{p.Name, row.Text}}
	if p.Kind == history.DM && !row.Is(history.Self) {
		line.Params[0] = c.Status().Nick
	}
	switch row.Type {
	case history.Action:
		line.Params[1] = irctext.Action(row.Text)
	case history.Notice:
		line.Command = "NOTICE"
	case history.Reaction:
		line.Command, line.Params = "TAGMSG", line.Params[:1]
	}
	if row.MsgID != "" {
		line.Tags["msgid"] = row.MsgID
	}
	if row.ReplyTo != "" {
		line.Tags["+draft/reply"] = row.ReplyTo
	}
	return line
}

var reference = regexp.MustCompile(`([@#])([^\s@#\[]*)\[\[([\w-]+)\]\]`)

// textOf returns all that a message shows: its content, then a line for each attachment, then its embeds.
func (c *conn) textOf(m api.Message) string {
	convert := func(text string) string {
		return markdown.ToIRC(reference.ReplaceAllStringFunc(text, func(match string) string {
			parts := reference.FindStringSubmatch(match)
			return markdown.Escape(cmp.Or(c.referent(m, parts[3]), parts[1]+parts[2]))
		}))
	}
	plain := func(parts ...string) string {
		return strings.Join(strings.Fields(markdown.Printable(strings.Join(parts, " "))), " ")
	}
	lines := []string{convert(m.Content)}
	for _, file := range m.Attachments {
		lines = append(lines, plain("["+cmp.Or(file.Filename, "file")+"]", c.api.Resolve(file.URL)))
	}
	for _, embed := range m.Embeds {
		card := []string{plain(embed.Title, embed.URL), convert(embed.Description)}
		for _, field := range embed.Fields {
			card = append(card, plain(field.Name)+": "+convert(field.Value))
		}
		for line := range strings.Lines(strings.Join(append(card, plain(embed.Image.URL), plain(embed.Footer.Text)), "\n")) {
			if line = strings.TrimSpace(line); line != "" {
				lines = append(lines, "│ "+line)
			}
		}
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// referent names the user or the channel with an id, if it is known.
func (c *conn) referent(m api.Message, id string) string {
	if id == c.directory.self() {
		return "@" + c.Status().Nick
	} else if at := slices.IndexFunc(m.Mentions, func(user api.User) bool { return user.UserID == id }); at >= 0 {
		return "@" + nickOf(m.Mentions[at])
	} else if user, ok := c.directory.user(id); ok {
		return "@" + nickOf(user)
	}
	p, _ := c.directory.place(id)
	return p.Name
}

func emojiOf(text string) string {
	return irctext.Truncate(strings.Join(strings.Fields(markdown.Printable(text)), ""), 64)
}
