package uproar

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/history"
	"lurker/integrations/uproar/api"
	"lurker/internal/irctext"
	"lurker/internal/rig"
)

// checkingHost keeps rows in memory, and fails the test for what history or an IRC client could not take.
type checkingHost struct {
	bouncer.IntegrationHost
	t    *testing.T
	rows map[string]*history.Message
}

func (h checkingHost) Emit(event *link.Event) {
	for _, row := range event.Messages {
		h.rows[row.OutsideKey+" "+row.MsgID] = row
		rig.Equal(h.t, irctext.IsToken(row.Target) && irctext.IsToken(row.Nick) && link.IsWritable(row.Time), true, row)
		rig.Omits(h.t, row.Text+row.Userhost, "\r", "\x00", "\x01")
	}
	if line := event.Line; line != nil {
		rig.Equal(h.t, irctext.IsToken(line.Prefix.String()) && irctext.IsToken(line.Param(0)), true, line)
	}
}

func (h checkingHost) Stored(key, msgid string) (*history.Message, error) {
	return h.rows[key+" "+msgid], nil
}

func (checkingHost) Reactions(*history.Message) ([]*history.Message, error) { return nil, nil }
func (checkingHost) NetworkID() int64                                       { return 1 }
func (checkingHost) Sync(context.Context) error                             { return nil }
func (checkingHost) Save(string, any) error                                 { return nil }
func (checkingHost) Remember(func(*link.Memory))                            {}
func (checkingHost) Log() *slog.Logger                                      { return slog.Default() }

// knowsNothing is an Uproar that answers each request with a 404.
type knowsNothing struct{}

func (knowsNothing) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
}

// FuzzEvents plays frames, one a line, to a link, without the recovery that would hide a panic.
func FuzzEvents(f *testing.F) {
	const create = `{"type":"message_create","data":{"id":"m","channel_id":"c","user_id":"u","username":"alice",`
	f.Add(create + `"server_id":"s","content":"**hi** @user[[u]] #x[[c]]","created_at":"2024-03-01T12:00:00Z","mentions":[{"user_id":"me"}]}}
{"type":"message_edit","data":{"id":"m","channel_id":"c","content":"||no||","edited_at":"2024-03-01T12:01:00Z"}}
{"type":"reaction_add","data":{"message_id":"m","channel_id":"c","user_id":"u","emoji":"🍵"}}
{"type":"reaction_remove","data":{"message_id":"m","channel_id":"c","user_id":"u","emoji":"🍵"}}
{"type":"message_delete","data":{"message_id":"m","channel_id":"c"}}`)
	f.Add(create + `"is_bot":true,"display_name":"a b\r\nQUIT","type":"call","expires_at":"2999-01-01T00:00:00Z","reply_to":"m"}}
{"type":"dm_update","data":{"channel_id":"c"}}`)
	f.Add(create + `"attachments":"[{\"url\":\"/a\",\"filename\":\"\\u0001\"}]","embeds":[{"title":"t","fields":[{"name":"n","value":"v\nw"}]}]}}`)
	f.Add(create + `"created_at":"9999-12-31T23:59:59-23:00"}}`)
	f.Fuzz(func(t *testing.T, frames string) {
		c := &conn{host: checkingHost{t: t, rows: map[string]*history.Message{}}, stale: make(signal, 1), timers: map[string]timerCheck{},
			api: &api.Client{Bot: api.Bot{Host: "uproar.test"}, Budgets: api.NewBudgets(api.NewAddressBudget()), HTTP: &http.Client{Transport: knowsNothing{}}}}
		c.directory.belongTo("bot")
		c.catalogue.Store(new([]link.Tool))
		c.directory.setSelf("me")
		c.status.Store(&link.Status{State: link.Connected, Nick: "wren"})
		var page []api.Event
		for frame := range strings.Lines(frames) {
			const most = 15 // More could use up the budget of reads, and wait for it.
			if event := new(api.Event); len(page) < most && json.Unmarshal([]byte(frame), event) == nil {
				page = append(page, *event)
			}
		}
		created, others := c.oldestFirst(page)
		for _, event := range append(append(page, created...), lastWords(others)...) { // from the socket, then from a pull
			rig.Check(t, c.dispatch(t.Context(), event))
		}
	})
}
