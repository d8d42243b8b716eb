package e2e

import (
	"strings"
	"testing"

	"lurker/internal/rig"
)

func TestMissingArgumentsAreNamed(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	for tool, args := range allTools {
		if !needsNetwork(tool) {
			continue
		}
		args = s.Args(args...)
		for i := 0; i < len(args); i += 2 {
			name := args[i].(string)
			absent := append(args[:i:i], args[i+2:]...)
			for _, bad := range [][]any{absent, append(absent, name, nil)} {
				rig.Contains(t, s.Caller.Error(tool, bad...).Want(`{"error":"invalid_input"}`).Get("message").Str, name)
			}
		}
	}
	s.Caller.Error("get_topic", "networkId", 999).Want(`{"error":"invalid_input"}`) // Before the network is looked up.
	s.requireSilence()
}

func TestWrongArgumentsSayWhatFits(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	for _, c := range []struct {
		tool, argument string
		value          any
		fits           string
	}{
		{"recent_messages", "networkId", "net", "integer"},
		{"recent_messages", "limit", "many", "integer"},
		{"recent_messages", "before", []int{1}, "integer"},
		{"recent_messages", "target", []string{"#tea"}, "string"},
		{"recent_messages", "target", " ", ""},
		{"recent_messages", "countBy", "weight", "renderable"},
		{"recent_messages", "format", "xml", "text"},
		{"recent_messages", "since", "teatime", "7d"},
		{"search_messages", "until", "2024-13-45", "7d"},
		{"search_messages", "nicks", rig.Object("a", 1), "string"},
		{"send_message", "text", rig.Object("a", 1), "string"},
		{"set_relay_bot", "marked", "perhaps", "true"},
		{"set_relay_bot", "nick", " ", ""},
		{"get_nick_note", "nick", " ", ""},
		{"set_nick_note", "nick", " ", ""},
	} {
		failure := s.Error(c.tool, valid(c.tool, c.argument, c.value)...).Want(`{"error":"invalid_input"}`)
		rig.Contains(t, failure.Get("message").Str, c.argument, c.fits)
	}
	s.requireSilence()
}

func TestNumericStringsAndUnknownArgumentsAreAccepted(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.hear("one", "two")
	page := s.Call("recent_messages", "networkId", s.State().Get("id").Raw, "target", "#tea", "limit", "1", "shade", "red", "before", nil)
	rig.Equal(t, page.Texts(), []string{"two"})
}

func TestMalformedValuesAreDeclinedOnlineOrNot(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	check := func() {
		for _, c := range []struct{ tools, argument, value, code string }{
			{"send_message send_action send_notice", "target", "", "empty-target-or-text"},
			{"send_message send_action send_notice", "text", "", "empty-target-or-text"},
			{"send_message send_action send_notice", "text", "\r\n\n", "empty-target-or-text"},
			{"set_nick whois", "nick", " ", "empty-nick"},
			{"set_nick whois", "nick", "a b", "nick-must-be-single-token"},
			{"join_channel part_channel set_topic get_mode_list set_channel_modes", "channel", " ", "empty-channel"},
			{"join_channel part_channel set_topic get_mode_list set_channel_modes", "channel", "#a b", "channel-must-be-single-token"},
			{"join_channel", "key", "a b", "key-must-be-single-token"},
			{"send_raw", "line", " ", "empty-line"},
			{"send_raw", "line", "TIME\nTIME", "line-must-be-single-line"},
			{"part_channel disconnect_network", "reason", "a\nb", "reason-must-be-single-line"},
			{"set_topic", "topic", "a\nb", "topic-must-be-single-line"},
			{"set_away", "message", "a\nb", "message-must-be-single-line"},
		} {
			for tool := range strings.FieldsSeq(c.tools) {
				s.Declines(c.code, tool, valid(tool, c.argument, c.value)...)
			}
		}
	}
	check()
	s.requireSilence()
	s.OK("disconnect_network")
	s.AwaitConnected(false)
	check()
}

// The scripted server also fails the test on any line that holds a CR or a NUL.
func TestNoArgumentPutsASecondCommandOnTheWire(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	optional := map[string][]any{
		"join_channel": {"key", "k"}, "part_channel": {"reason", "r"}, "set_away": {"message", "m"},
	}
	for _, cut := range []string{"\r\n", "\n", "\r", "\x00"} {
		second := cut + "WALLOPS :x"
		for tool, args := range union(onlineTools, optional) {
			args = valid(tool, args...)
			for i := 0; i < len(args); i += 2 {
				if value, isText := args[i+1].(string); isText {
					s.Caller.Result(tool, s.Args(append(args, args[i], value+second)...)...) // It may split or refuse.
					s.Caller.Result(tool, s.Args(append(args, args[i], value+cut+"WALLOPS")...)...)
				}
			}
		}
		s.Declines("param-malformed:b", "set_channel_modes", "channel", "#tea", "changes", changes("+b x"+cut+"WALLOPS"))
		s.Declines("reason-must-be-single-line", "disconnect_network", "reason", "x"+second)
	}
	s.flush()
	rig.Equal(t, s.irc.Seen("WALLOPS"), nil)
}

func TestArgumentsCannotChangeACommandsMeaning(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	for _, c := range []struct{ tool, argument, value string }{
		{"join_channel", "channel", "0"}, // would part every channel
		{"join_channel", "channel", "#den,0"},
		{"send_message", "target", "#tea :forged"},
		{"send_message", "target", ":#tea"},
		{"set_topic", "channel", ":#tea"},
	} {
		s.Call(c.tool, valid(c.tool, c.argument, c.value)...).Want(`{"ok":false}`)
	}
	s.requireSilence()
	rig.Equal(t, s.joins(), []string{"#tea"})
}
