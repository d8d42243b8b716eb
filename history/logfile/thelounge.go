package logfile

import (
	"cmp"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"lurker/history"
)

func loungeName(file string) (textFile, bool) {
	target, ok := strings.CutSuffix(path.Base(file), ".log")
	folder := path.Dir(file)
	network := loungeNetwork(path.Base(path.Dir(folder)), withoutUUID(path.Base(folder)))
	return textFile{network: network, target: target}, ok && target != ""
}

// loungeNetwork names a network as its folder does, so that both of The Lounge's stores agree.
func loungeNetwork(user, name string) string {
	return user + "/" + strings.ToLower(strings.ReplaceAll(name, " ", "-"))
}

// withoutUUID returns the name that has been written over the start of a UUID.
func withoutUUID(folder string) string {
	const uuid = "00000000-0000-0000-0000-000000000000"
	shape := strings.Map(func(r rune) rune {
		if strings.ContainsRune("0123456789abcdef", r) {
			return '0'
		}
		return r
	}, folder)
	for at := range folder {
		if at > 0 && folder[at] == '-' && len(folder)-at > 12 && strings.HasSuffix(uuid, shape[at+1:]) {
			return folder[:at]
		}
	}
	return folder
}

var loungeEvents = phrases{
	says(history.Join, "{nick} ({host}) joined"),
	says(history.Quit, "{nick} ({host}) quit ({text})"),
	says(history.Part, "{nick} ({host}) left ({text})"),
	says(history.Nick, "{nick} changed nick to {new}"),
	says(history.Kick, "{kicked} was kicked by {nick} ({text})"),
	says(history.Mode, "{nick} set mode {text}"),
	says(history.Topic, "{nick} changed topic to '{text}'"),
	says(history.Chghost, "{nick} changed host to '{newhost}'"),
}

func loungeParser(_ *textFile, c *clock) parser {
	var last history.Record
	return func(line string, r *history.Record) error {
		stamp, body, ok := cutBracketed(line)
		if !ok || c.stamp(stamp, time.Time{}, r) != nil {
			return errNoTime
		}
		if more, ok := strings.CutPrefix(body, "|"); ok && last.Nick != "" {
			r.Type, r.Nick, r.Text = last.Type, last.Nick, strings.TrimPrefix(more, " ")
			return nil
		}
		err := bracketedBody(body, loungeEvents, r)
		last = *r
		return err
	}
}

func (s *Source) addLoungeDatabase(file string) (bool, error) {
	user := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	names := loungeNetworkNames(filepath.Join(filepath.Dir(file), "..", "users", user+".json"))
	return s.addDatabase(file, database{
		table: "messages", column: "msg",
		networks: `SELECT DISTINCT network FROM messages`,
		rows:     `SELECT m.rowid, network, channel, time, type, msg FROM messages m`,
		network:  func(uuid string) string { return loungeNetwork(user, cmp.Or(names[uuid], uuid)) },
		parse:    parseLoungeRow,
	})
}

// loungeNetworkNames returns what a user's file calls each network. Without that file they go by their UUIDs.
func loungeNetworkNames(file string) map[string]string {
	var user struct{ Networks []struct{ UUID, Name string } }
	if text, err := os.ReadFile(file); err == nil {
		_ = json.Unmarshal(text, &user)
	}
	names := map[string]string{}
	for _, network := range user.Networks {
		names[network.UUID] = network.Name
	}
	return names
}

func parseLoungeRow(row *databaseRow, r *history.Record) error {
	var msg struct {
		From, Target                          struct{ Nick string }
		Text, Hostmask, MsgID, StatusMsgGroup string
		Self                                  bool
		Channel                               string
		NewNick                               string `json:"new_nick"`
		NewIdent                              string `json:"new_ident"`
		NewHost                               string `json:"new_host"`
	}
	kind, known := history.ParseType(row.kind)
	if !known || kind == history.Error || kind == history.Motd {
		return errRemark
	}
	millis, err := strconv.ParseInt(row.time, 10, 64)
	if err != nil || json.Unmarshal([]byte(row.content), &msg) != nil {
		return errMalformed
	} else if msg.From.Nick == "" { // Such as the topic on joining.
		return errRemark
	}
	r.Time, r.Type, r.Nick, r.Userhost, r.Text, r.MsgID = time.UnixMilli(millis), kind, msg.From.Nick, msg.Hostmask, msg.Text, msg.MsgID
	r.Extra = history.Extra{NewNick: msg.NewNick, NewIdent: msg.NewIdent, NewHost: msg.NewHost, StatusPrefix: msg.StatusMsgGroup}
	switch {
	case kind == history.Kick:
		r.Extra.Kicked = msg.Target.Nick
	case kind == history.Invite:
		r.Extra.Invited, r.Extra.Channel = msg.Target.Nick, msg.Channel
	case msg.Self && history.Chat.Has(kind):
		r.Flags |= history.Self
	}
	return nil
}
