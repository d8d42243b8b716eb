package logfile

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"lurker/history"
	"lurker/internal/irctext"
)

// originalVersion is the newest format of the original Lurker's .lurk files that is known here.
const originalVersion = 2

// originalData is what is taken from their data.json. Its passwords and keys are never read.
type originalData struct {
	Networks []struct {
		ID                                   int64
		Name, Host, Nick, Username, Realname string
		Port, TLS                            int
	}
	Buffers []struct {
		Network  int64 `json:"network_id"`
		Target   string
		Autojoin int
	}
	Notes     []originalNick `json:"user_nick_notes"`
	RelayBots []originalNick `json:"user_relay_bots"`
}

type originalNick struct {
	Network             int64 `json:"network_id"`
	Nick, Note, Pattern string
	Updated             string `json:"updated_at"`
}

type originalMessage struct {
	ID                                               int64
	Network                                          int64 `json:"network_id"`
	Time                                             time.Time
	Target, Type, Nick, Text, Userhost, MsgID, Extra string
	Self, Mirrored                                   int
	Ignored                                          int `json:"from_ignored"`
	Rule                                             int `json:"matched_rule_id"`
}

var unfitForName = regexp.MustCompile(`[^\pL\pN_.-]+`)

func (s *Source) readOriginal(archive fs.FS) (*Account, lineReader, error) {
	var data originalData
	var bookmarks []struct {
		Message int64 `json:"message_id"`
	}
	if err := readJSON(archive, "data.json", &data); err != nil {
		return nil, nil, err
	}
	if err := readJSON(archive, "bookmarks.json", &bookmarks); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	saved := map[int64]history.Flags{}
	for _, bookmark := range bookmarks {
		saved[bookmark.Message] = history.Bookmarked
	}
	account, names := data.account()
	return account, func(line []byte, into map[string]int64, r *history.Record) error {
		var m originalMessage
		if json.Unmarshal(line, &m) != nil || names[m.Network] == "" {
			return errMalformed
		}
		if r.NetworkID = into[names[m.Network]]; r.NetworkID == 0 || m.Mirrored != 0 {
			return errNothing
		}
		if err := m.fill(r); err != nil {
			return err
		}
		r.Flags |= saved[m.ID]
		return s.complete(r)
	}, nil
}

// account also returns the names of the networks by their ids.
func (data *originalData) account() (*Account, map[int64]string) {
	account, names, taken := new(Account), map[int64]string{}, map[string]bool{"": true}
	for _, n := range data.Networks {
		name := irctext.Truncate(strings.Trim(unfitForName.ReplaceAllString(n.Name, "-"), ".-"), 24)
		if taken[strings.ToLower(name)] {
			name += strconv.FormatInt(n.ID, 10)
		}
		names[n.ID], taken[strings.ToLower(name)] = name, true
		scheme := "ircs://"
		if n.TLS == 0 {
			scheme = "irc://"
		}
		network := Network{Name: name, URL: scheme + net.JoinHostPort(n.Host, strconv.Itoa(n.Port)), Nick: n.Nick, Username: n.Username, Realname: n.Realname}
		for _, buffer := range data.Buffers {
			if buffer.Network == n.ID && buffer.Autojoin != 0 && kindOf(buffer.Target) == history.Channel && irctext.IsToken(buffer.Target) {
				network.Channels = append(network.Channels, buffer.Target)
			}
		}
		for _, note := range data.Notes {
			if note.Network == n.ID {
				updated, _ := time.Parse("2006-01-02 15:04:05", strings.TrimSuffix(strings.Replace(note.Updated, "T", " ", 1), "Z"))
				network.Nicks = append(network.Nicks, history.NickState{Nick: note.Nick, Note: note.Note, NoteTime: updated})
			}
		}
		for _, bot := range data.RelayBots {
			if bot.Network == n.ID {
				network.Nicks = append(network.Nicks, history.NickState{Nick: bot.Nick, Relay: true, RelayPattern: bot.Pattern})
			}
		}
		account.Networks = append(account.Networks, network)
	}
	return account, names
}

func (m *originalMessage) fill(r *history.Record) error {
	kind, known := history.ParseType(m.Type)
	if !known || strings.HasPrefix(m.Target, ":") {
		return errRemark
	}
	var extra struct {
		history.Extra
		E2E bool
	}
	if m.Extra != "" && json.Unmarshal([]byte(m.Extra), &extra) != nil {
		return errMalformed
	}
	r.Target, r.Time, r.Type, r.Nick, r.Text, r.MsgID, r.Extra = m.Target, m.Time, kind, m.Nick, m.Text, m.MsgID, extra.Extra
	r.Userhost = m.Userhost[strings.IndexByte(m.Userhost, '!')+1:]
	for flag, set := range map[history.Flags]bool{
		history.Self: m.Self != 0 && history.Chat.Has(kind), history.Ignored: m.Ignored != 0, history.Mention: m.Rule != 0, history.Encrypted: extra.E2E,
	} {
		if set {
			r.Flags |= flag
		}
	}
	return nil
}
