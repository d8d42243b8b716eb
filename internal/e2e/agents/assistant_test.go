package agents

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lurker/internal/rig"
)

func TestTheToolsetIsChosenPerToken(t *testing.T) {
	s := boot(t)
	reads := []string{"catch_up", "wait_for_messages", "channel_activity"}
	for scope, c := range map[string]struct {
		plain int
		more  []string
	}{"read": {7, reads}, "read-write": {23, append(reads, "mark_read", "find_channels")}} {
		plain := s.MCP("ada", scope)
		rig.Equal(t, len(plain.Tools()), c.plain, scope)
		rig.Equal(t, s.token(scope, "--scope", scope).Caller.Tools(), slices.Concat(plain.Tools(), c.more), scope)
		plain.Error("catch_up").Want(`{"error":"forbidden"}`)
		plain.RPC("initialize").JSON(http.StatusOK).Lacks("result.capabilities.resources", "result.capabilities.prompts")
		for _, method := range []string{"resources/list", "prompts/list"} {
			rig.Contains(t, plain.RPC(method).Body, `"code":-32601`)
		}
	}
	rig.Contains(t, s.Fails("token", "create", "ada", "x", "--toolset", "butler"), "assistant")

	tools := s.Caller.RPC("tools/list").JSON(http.StatusOK).At("result.tools")
	for _, name := range append(reads, "find_channels", "recent_messages", "search_messages", "list_buffers", "get_topic", "whois", "send_raw") {
		rig.Contains(t, tools.Get(`#(name=="`+name+`").description`).Str, "untrusted")
	}
}

func TestChannelActivity(t *testing.T) {
	s := boot(t)
	s.Call("set_relay_bot", "nick", "bridge", "marked", true)
	s.play("@time=2026-03-01T10:00:00.000Z :otto PRIVMSG #tea :a", "@time=2026-03-01T18:20:00.000Z :pia PRIVMSG #tea :b",
		"@time=2026-03-01T18:40:00.000Z :Otto PRIVMSG #tea :\x01ACTION c\x01", "@time=2026-03-01T18:41:00.000Z :quinn JOIN #tea",
		"@time=2026-03-01T18:42:00.000Z :pia PRIVMSG #den :elsewhere", "@time=2026-03-03T09:00:00.000Z :bridge PRIVMSG #tea :<rosa> d",
		":sven PRIVMSG #tea :today")
	count := func(args ...any) rig.JSON { return s.Call("channel_activity", append(args, "target", "#tea")...) }

	march := count("since", "2026-03-01", "until", "2026-03-03").Want(`{"messages":4,"speakerCount":3,"byDay":{"2026-03-01":3,"2026-03-03":1},
		"speakers":[{"nick":"Otto","messages":2,"lastAt":"2026-03-01T18:40:00Z"},{"nick":"pia"},{"nick":"rosa"}]}`)
	rig.Equal(t, march.Get("byHour").Raw, "[0,0,0,0,0,0,0,0,0,1,1,0,0,0,0,0,0,0,2,0,0,0,0,0]")
	// Midnight there is at 18:30 UTC.
	india := count("since", "2026-03-01", "until", "2026-03-02", "timezone", "Asia/Kolkata", "limit", 1)
	india.Want(`{"byDay":{"2026-03-01":2,"2026-03-02":1},"speakerCount":2,"speakers":[{"lastAt":"2026-03-02T00:10:00+05:30"}]}`)
	rig.Equal(t, india.Get("[byHour.15,byHour.23,byHour.0]").Raw, "[1,1,1]")
	count().Want(`{"messages":1,"speakers":[{"nick":"sven"}]}`)

	rig.Contains(t, s.Call("channel_activity", "target", "#tae").Want(`{"messages":0,"speakers":[]}`).Get("hint").Str, "#tea")
	rig.Contains(t, s.Error("channel_activity", "target", "#tea", "timezone", "Mars/Olympus").Raw, "timezone")
}

func TestFindChannels(t *testing.T) {
	s := boot(t)
	s.irc.On("LIST", slices.Concat([]string{"321 wren Channel :Users Name", "322 wren #tea 30 :\x02Green\x02 and black",
		"322 wren * 99 :", "322 wren #garden 50 :green " + strings.Repeat("leaves ", 50)}, numbered("322 wren #room%d 2 :", 500),
		[]string{"323 wren :End of LIST"})...)
	s.play()
	stored := s.History(s.ServerBuffer).Raw

	found := s.OK("find_channels", "query", "GREEN").Want(`{"count":2,"truncated":false,
		"channels":[{"channel":"#garden","users":50},{"channel":"#tea","topic":"Green and black"}]}`).Lacks("incomplete")
	rig.Equal(t, len([]rune(found.Get("channels.0.topic").Str)), 201)
	s.OK("find_channels", "query", "tea green").Want(`{"count":1}`)
	s.OK("find_channels", "minUsers", 31).Want(`{"count":1}`)
	s.OK("find_channels", "query", "coffee").Want(`{"count":0,"channels":[]}`)
	rig.Equal(t, len(s.OK("find_channels", "limit", 9999).Want(`{"count":502,"truncated":true}`).Strings("channels")), 200)
	rig.Equal(t, s.History(s.ServerBuffer).Raw, stored, "the list stays out of history")

	s.irc.On("LIST", "263 wren LIST :Try again later")
	s.Declines("refused", "find_channels").Want(`{"numeric":"263"}`)
}

func TestFindChannelsOnRealServers(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) *rig.IRCd{"InspIRCd": rig.InspIRCd, "ngIRCd": rig.NgIRCd} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ircd := start(t)
			b := rig.Boot(t, ircd.URL)
			rig.Connect(t, ircd.Addr, "otto").Do("JOIN #tea,#garden", "TOPIC #garden :roses")
			helper := b.MCP("ada", "read-write", "--toolset", "assistant").On(b.ID)
			helper.OK("find_channels", "query", "roses").Want(`{"channels":[{"channel":"#garden","users":1}]}`).Lacks("incomplete")
			helper.OK("find_channels", "minUsers", 2).Want(`{"channels":[{"channel":"#tea","users":2}]}`)
		})
	}
}

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(request)
}

func TestResourcesAndPromptsInTheOfficialClient(t *testing.T) {
	s := boot(t)
	s.addNetwork(s.Caller, "ada", "other")
	s.play(":wren JOIN #茶/50%+", ":otto PRIVMSG #茶/50%+ :sencha", ":otto PRIVMSG #tea :wren: oolong")
	const odd = "lurker://buffers/net/%23%E8%8C%B6%2F50%25%2B"
	for _, revision := range []string{"2025-03-26", "2025-11-25", "2026-07-28"} {
		ctx := t.Context()
		transport := &sdk.StreamableClientTransport{Endpoint: s.Caller.Endpoint, HTTPClient: &http.Client{Transport: bearer(s.Caller.Token)}}
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).
			Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
		rig.Check(t, err)

		var uris []string
		for resource, err := range session.Resources(ctx, nil) {
			rig.Check(t, err)
			uris = append(uris, resource.URI)
		}
		rig.Equal(t, uris, []string{"lurker://buffers/net/%23tea", "lurker://buffers/net/%23den", "lurker://buffers/other/%23tea", odd})
		read, err := session.ReadResource(ctx, &sdk.ReadResourceParams{URI: odd})
		rig.Check(t, err)
		rig.Contains(t, read.Contents[0].Text, "<otto> sencha")
		for _, uri := range []string{"lurker://buffers/net/%23nope", "lurker://buffers/nope/%23tea", "lurker://buffers/net", "lurker://other"} {
			_, err = session.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
			rig.Equal(t, err != nil && strings.Contains(err.Error(), "not found"), true, uri, err)
		}
		templates, err := session.ListResourceTemplates(ctx, nil)
		rig.Check(t, err)
		completed, err := session.Complete(ctx, &sdk.CompleteParams{Argument: sdk.CompleteParamsArgument{Name: "target", Value: "#D"},
			Ref: &sdk.CompleteReference{Type: "ref/resource", URI: templates.ResourceTemplates[0].URITemplate}})
		rig.Check(t, err)
		rig.Equal(t, completed.Completion.Values, []string{"#den"})

		prompts, err := session.ListPrompts(ctx, nil)
		rig.Check(t, err)
		rig.Equal(t, len(prompts.Prompts), 2)
		for _, prompt := range prompts.Prompts {
			got, err := session.GetPrompt(ctx, &sdk.GetPromptParams{Name: prompt.Name, Arguments: map[string]string{"target": "#tea", "network": "net"}})
			rig.Check(t, err)
			rig.Omits(t, got.Messages[0].Content.(*sdk.TextContent).Text, "oolong") // Strangers' words stay out of the request.
			rig.Contains(t, got.Messages[1].Content.(*sdk.EmbeddedResource).Resource.Text, "<otto> wren: oolong")
		}
		for target, says := range map[string]string{"": "target is required", "#tea": "more than one network", "#dem": "Did you mean #den"} {
			_, err = session.GetPrompt(ctx, &sdk.GetPromptParams{Name: "summarize_channel", Arguments: map[string]string{"target": target}})
			rig.Equal(t, err != nil && strings.Contains(err.Error(), says), true, target, err)
		}
		rig.Check(t, session.Close())
	}
}

func TestResourcesComeInPages(t *testing.T) {
	s := boot(t)
	s.play(numbered(":guest%d PRIVMSG wren :hello", 600)...)
	first := s.Caller.RPC("resources/list").JSON(http.StatusOK).At("result")
	s.play(":guest599 PRIVMSG wren :talk does not reorder them")
	second := s.Caller.RPC("resources/list", "cursor", first.Get("nextCursor").Str).JSON(http.StatusOK).At("result").Lacks("nextCursor")
	rig.Equal(t, slices.Concat(first.Strings("resources.#.name"), second.Strings("resources.#.name")),
		append([]string{"net/#tea", "net/#den"}, numbered("net/guest%d", 600)...))
}
