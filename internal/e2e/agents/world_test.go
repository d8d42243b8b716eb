package agents

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"lurker/internal/rig"
)

// world is an account with something to find everywhere. What is said or set in a place holds that place's marker.
type world struct {
	*stage        // the network net: #tea, #den and otto, #cellar and mole
	vault  *stage // another network, with a #tea of its own
	bot    *uproarStub
	tools  []rig.JSON
}

const (
	teaMarker    = "oolong"     // in #tea and otto on net
	cellarMarker = "turnip"     // elsewhere on net
	vaultMarker  = "bullion"    // on vault
	uproarMarker = "hullabaloo" // in all that the bot is told
)

func newWorld(t *testing.T) *world {
	s := boot(t)
	w := &world{stage: s, vault: s.addNetwork(s.Caller, "ada", "vault"), bot: linkUproar(s)}
	furnish(s, "#tea", "otto", teaMarker)
	furnish(s, "#cellar", "mole", cellarMarker)
	furnish(w.vault, "#tea", "otto", vaultMarker)
	s.irc.On("WHOIS otto", "311 wren otto otto users.test * :Otto", "319 wren otto :#tea @#cellar", "320 wren otto :grows "+cellarMarker, "318 wren otto :End")
	s.irc.On("LIST", "322 wren #cellar 3 :"+cellarMarker, "323 wren :End")
	w.vault.irc.On("LIST", "322 wren #tea 3 :"+vaultMarker, "323 wren :End")
	s.OK("whois", "nick", "otto")
	s.play("372 wren :" + cellarMarker)

	w.tools = listTools(s.token("all", "--toolset", "uproar", "--ask").Caller)
	return w
}

func furnish(s *stage, channel, nick, marker string) {
	say := func(target, text string) string { return fmt.Sprintf(":%s PRIVMSG %s :%s", nick, target, text) }
	s.play(":wren JOIN "+channel, "353 wren = "+channel+" :wren "+marker, "366 wren "+channel+" :End", ":"+nick+" TOPIC "+channel+" :"+marker,
		say(channel, "wren: common "+marker), say(channel, "<rosa> common "+marker), say("wren", "common "+marker),
		say(channel, "common #1 #2 #3 #4 #5 #6 ^1 ^2 "+marker)) // as the index spells buffers and networks
	s.irc.On("MODE "+channel+" +b", "367 wren "+channel+" "+marker+"!*@*", "368 wren "+channel+" :End")
	s.Call("set_nick_note", "nick", nick, "note", marker)
}

func listTools(caller *rig.MCP) (tools []rig.JSON) {
	list := caller.RPC("tools/list").JSON(http.StatusOK).At("result.tools")
	for i := range list.Array() {
		tools = append(tools, list.At(fmt.Sprint(i)))
	}
	return tools
}

var query = regexp.MustCompile(`^(WHOIS |LIST$|LIST |MODE \S+ \+b$)`)

// traces returns all that a call could have changed or sent outside the places that are open to it.
func (w *world) traces(isOpen func(network int64, target string) bool) (traces []string) {
	for _, s := range []*stage{w.stage, w.vault} {
		if isOpen(s.ID, "") {
			continue
		}
		traces = append(traces, s.State().Raw)
		for _, buffer := range s.Call("list_buffers").Array() {
			if target := buffer.Get("target").Str; !isOpen(s.ID, target) {
				traces = append(traces, buffer.Raw, s.History(target).Raw, s.Call("get_nick_note", "nick", target).Raw)
			}
		}
		for _, line := range s.sent() {
			if words := append(strings.Fields(line), "?"); !isOpen(s.ID, words[1]) && !query.MatchString(line) {
				traces = append(traces, line)
			}
		}
	}
	return append(traces, w.bot.writes()...)
}

// uproarStub is as much of Uproar as it takes to link a bot and pass tool calls on.
type uproarStub struct {
	ID int64

	mu        sync.Mutex
	catalogue []any
	calls     []string
}

// linkUproar links a bot that has every core tool and one more, and may make any write.
func linkUproar(s *stage) *uproarStub {
	u := new(uproarStub)
	server := httptest.NewServer(u)
	s.t.Cleanup(server.Close)
	_, err := fmt.Sscan(s.Pipe(server.URL+"/api/bots/b1/made-up-token", "uproar", "link", "ada", "bot", "--bot-url-stdin"), &u.ID)
	rig.Check(s.t, err)
	user := s.token("linker", "--toolset", "uproar").Caller
	var catalogue []any
	for _, name := range append(user.Tools(), "uproar_ban_member") { // With no catalogue yet, all core tools are listed.
		if name, ok := strings.CutPrefix(name, "uproar_"); ok {
			catalogue = append(catalogue, rig.Object("name", name, "description", "Does it.", "inputSchema", rig.Object("type", "object")))
		}
	}
	u.mu.Lock()
	u.catalogue = catalogue
	u.mu.Unlock()
	s.Run("uproar", "link", "ada", "bot", "--all-writes")
	s.Caller.On(u.ID).AwaitConnected(true)
	rig.Eventually(s.t, "the catalogue", func() bool { return user.Call("uproar_find_tools").Get("total").Exists() })
	return u
}

func (u *uproarStub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	u.mu.Lock()
	defer u.mu.Unlock()
	var answer any
	switch method := gjson.GetBytes(body, "method").Str; {
	case method == "tools/list":
		answer = rig.Object("result", rig.Object("tools", u.catalogue))
	case method == "tools/call":
		u.calls = append(u.calls, gjson.GetBytes(body, "params.name").Str)
		answer = rig.Object("result", rig.Object("content", []any{rig.Object("type", "text", "text", `{"said":"`+uproarMarker+`"}`)}))
	case strings.HasSuffix(r.URL.Path, "/events"):
		answer = rig.Object("cursor", "1")
	case !strings.HasSuffix(r.URL.Path, "/servers"):
		w.WriteHeader(http.StatusNotFound)
	}
	_ = json.NewEncoder(w).Encode(answer)
}

var uproarRead = regexp.MustCompile(`^(mem_)?(get|list|read|search|usage)`)

func (u *uproarStub) writes() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(u.calls), uproarRead.MatchString)
}
