package logfile

import (
	"cmp"
	"strings"
	"time"

	"lurker/history"
	"lurker/internal/irctext"
)

const sojuNetwork = `u.username || '/' || coalesce(nullif(n.name, ''), n.addr)`

func (s *Source) addSojuDatabase(path string) (bool, error) {
	return s.addDatabase(path, database{
		table: "Message", column: "raw",
		networks: `SELECT ` + sojuNetwork + ` FROM Network n JOIN User u ON u.id = n.user`,
		rows: `SELECT m.rowid, ` + sojuNetwork + `, t.target, m.time, '', m.raw FROM Message m
			CROSS JOIN MessageTarget t ON t.id = m.target CROSS JOIN Network n ON n.id = t.network CROSS JOIN User u ON u.id = n.user`,
		network: func(key string) string { return key },
		parse:   parseSojuRow,
	})
}

func parseSojuRow(row *databaseRow, r *history.Record) (err error) {
	if r.Time, err = time.Parse(time.RFC3339, row.time); err != nil {
		return errNoTime
	}
	line, err := irctext.Parse(row.content)
	if err != nil || line.Prefix == nil || len(line.Params) == 0 && line.Command != "QUIT" {
		return errMalformed
	}
	r.Nick, r.MsgID = line.Name, line.Tags["msgid"]
	if line.Host != "" {
		r.Userhost = line.User + "@" + line.Host
	}
	e := &r.Extra
	switch line.Command {
	case "PRIVMSG", "NOTICE":
		r.Type, r.Text, e.ReplyTo = history.Privmsg, line.Param(1), cmp.Or(line.Tags["+reply"], line.Tags["+draft/reply"])
		e.StatusPrefix, _ = usualModes.SplitStatus(line.Param(0))
		if ctcp, argument, isCTCP := irctext.CTCP(r.Text); ctcp == "ACTION" {
			r.Type, r.Text = history.Action, argument
		} else if isCTCP {
			return errRemark
		} else if line.Command == "NOTICE" {
			r.Type = history.Notice
		}
	case "TAGMSG":
		r.Type, e.ReplyTo = history.Reaction, cmp.Or(line.Tags["+reply"], line.Tags["+draft/reply"])
		if r.Text = cmp.Or(line.Tags["+draft/react"], line.Tags["+react"]); r.Text == "" {
			return errRemark
		}
	case "JOIN":
		r.Type, e.Account = history.Join, strings.TrimPrefix(line.Param(1), "*")
	case "PART":
		r.Type, r.Text = history.Part, line.Param(1)
	case "QUIT":
		r.Type, r.Text = history.Quit, line.Param(0)
	case "KICK":
		r.Type, e.Kicked, r.Text = history.Kick, line.Param(1), line.Param(2)
	case "NICK":
		r.Type, e.NewNick = history.Nick, line.Param(0)
	case "MODE":
		r.Type, r.Text = history.Mode, strings.Join(line.Params[1:], " ")
	case "TOPIC":
		r.Type, r.Text = history.Topic, line.Param(1)
	case "INVITE":
		r.Type, e.Invited, e.Channel = history.Invite, line.Param(0), line.Param(1)
	default:
		return errRemark
	}
	return nil
}
