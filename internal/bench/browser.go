package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// What -wide asks of the server as the browser client would.

var settingsPages = []string{"networks", "networks/1", "appearance", "notifications", "irc-clients", "encryption", "uproar",
	"api-tokens", "agents", "authorized-apps", "account", "history", "history/2", "users", "lockdown"}

func (t *trial) timePages(ctx context.Context) error {
	browser, err := t.signIn()
	if err != nil {
		return err
	}
	t.timeMedian(ctx, "Page `/`", browser.get("/"))
	for _, name := range settingsPages {
		t.timeMedian(ctx, "Page `/settings/"+name+"`", browser.get("/settings/"+name))
	}
	tab, _, err := websocket.Dial(ctx, browser.site+"/socket", &websocket.DialOptions{HTTPClient: &browser.Client}) //nolint:bodyclose // The library does.
	if err != nil {
		return err
	}
	defer func() { _ = tab.CloseNow() }()
	tab.SetReadLimit(-1)
	const busyBuffer = "2" // after the server's
	old := fmt.Sprint(t.ids.oldPage[0].ID)
	for _, call := range []struct {
		name, op, shows string
		args            object
	}{
		{"the newest lines", "page", "data-nick", object{}},
		{"the lines around an old one", "page", old, object{"around": old}},
		{"topic and members", "channel", channelTopic, object{}},
		{"a search", "fragment", `class=\"hit\"`, object{"panel": "hits", "query": t.chat.terms.common.text}},
		{"mentions", "fragment", "Mentions", object{"panel": "mentions"}},
		{"bookmarks", "fragment", "Bookmarks", object{"panel": "bookmarks"}},
		{"a channel's panel", "fragment", busyChannel, object{"panel": "buffer"}},
		{"a nick's panel", "fragment", rareNick, object{"panel": "nick", "nick": rareNick}},
	} {
		t.timeMedian(ctx, "A tab asks for "+call.name, timed(func() error {
			result, err := ask(ctx, tab, call.op, with(call.args, object{"buffer": busyBuffer}))
			return cmp.Or(err, mentions(call.shows, 1)(result))
		}))
	}
	return nil
}

// ask makes a call on a tab's socket, and passes over the updates that come before its answer.
func ask(ctx context.Context, tab *websocket.Conn, op string, args object) (json.RawMessage, error) {
	var answer struct {
		ID            int
		Result, Error json.RawMessage
	}
	err := wsjson.Write(ctx, tab, object{"id": 1, "op": op, "args": args})
	for answer.ID == 0 && err == nil {
		err = wsjson.Read(ctx, tab, &answer)
	}
	if answer.Error != nil {
		return nil, fmt.Errorf("refused: %s", answer.Error)
	}
	return answer.Result, err
}

// A browser is signed in as the user.
type browser struct {
	http.Client
	site string
}

func (t *trial) signIn() (*browser, error) {
	jar, _ := cookiejar.New(nil) // It has no way to fail.
	b := &browser{http.Client{Jar: jar, Timeout: patience}, "http://" + loopback + ":" + t.httpPort}
	response, err := b.PostForm(b.site+"/login", url.Values{"name": {"bench"}, "password": {t.password}})
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return b, arrives("/", response)
}

func (b *browser) get(path string) sampler {
	return timed(func() error {
		response, err := b.Get(b.site + path)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		return arrives(path, response)
	})
}

func arrives(path string, response *http.Response) error {
	if response.StatusCode != http.StatusOK || response.Request.URL.Path != path {
		return fmt.Errorf("%s at %s", response.Status, response.Request.URL)
	}
	_, err := io.Copy(io.Discard, response.Body)
	return err
}
