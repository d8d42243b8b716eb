package e2e

import (
	"testing"

	"lurker/internal/rig"
)

func (s *stage) onList(letter string, answer ...string) {
	s.irc.On("MODE #tea "+letter, answer...)
	s.irc.On("MODE #tea +"+letter, answer...)
}

func TestModeLists(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, s *stage) {
		s.OK("get_mode_list", "channel", "#tea", "letter", "b").Want(`{"entries":[]}`)
		for _, list := range []struct{ letter, entry, end string }{
			{"b", "367 wren #tea ", "368 wren #tea "},
			{"e", "348 wren #tea ", "349 wren #tea "},
			{"I", "346 wren #tea ", "347 wren #tea "},
			{"q", "728 wren #tea q ", "729 wren #tea q "},
		} {
			s.onList(list.letter, list.entry+"spam!*@* otto 1700000000", list.entry+"SPAM!*@* otto 1700000000",
				list.entry+"bare!*@*", list.end+":End of list")
			s.OK("get_mode_list", "channel", "#tea", "letter", list.letter).Want(`{"channel":"#tea","letter":%q,"entries":[
				{"mask":"spam!*@*","setBy":"otto","setAt":"2023-11-14T22:13:20.000Z"},
				{"mask":"bare!*@*","setBy":null,"setAt":null}]}`, list.letter)
		}
		s.play()
		rig.Omits(t, readable(s.Network), "bare!", "End of list")

		s.onList("e", "482 wren #tea :You are not an operator")
		s.Declines("refused", "get_mode_list", "channel", "#tea", "letter", "e").Want(`{"numeric":"482","text":"You are not an operator"}`)
	})
}

func TestModeListErrors(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{ISupport: "CHANMODES=bZ,k,l,imnst"})
	s.Declines("not-a-channel", "get_mode_list", "channel", "otto", "letter", "b")
	for letter, code := range map[string]string{
		"be": "letter-must-be-one-mode-letter", "m": "not-a-list-mode", "q": "not-a-list-mode", "Z": "unsupported-list-mode",
	} {
		s.Declines(code, "get_mode_list", "channel", "#tea", "letter", letter)
	}
	s.onList("b")
	s.Declines("no-reply", "get_mode_list", "channel", "#tea", "letter", "b")
}

func TestModeChangesGoInTheFewestLines(t *testing.T) {
	t.Parallel()
	for limit, want := range map[string][]string{
		"MODES=4": {"+ml-l+bbo 50 a b otto", "+b c"},
		"MODES=2": {"+ml-l+b 50 a", "+bo b otto", "+b c"},
		"MODES":   {"+ml-l+bbob 50 a b otto c"},
	} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			s := boot(t, rig.ServerConfig{ISupport: limit})
			s.irc.Forget()
			s.OK("set_channel_modes", "channel", "#tea", "changes", changes("+m", "+l 50", "-l", "+b a", "+b b", "+o otto", "+b c")).
				Want(`{"lines":%d}`, len(want))
			rig.Equal(t, s.irc.Seen("MODE"), prefixed("MODE #tea ", want))
			rig.Equal(t, s.Members("#tea"), "otto+o pia wren")
		})
	}
}

func TestRemovingAKeyUsesTheStoredOneOrAStar(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.OK("join_channel", "channel", "#den", "key", "k1")
	for channel, key := range map[string]string{"#den": "k1", "#tea": "*"} {
		s.OK("set_channel_modes", "channel", channel, "changes", changes("-k"))
		s.irc.Await("MODE " + channel + " -k " + key)
	}
}

func TestEveryModeChangeIsCheckedBeforeAnyIsSent(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.irc.Forget()
	s.Declines("not-a-channel", "set_channel_modes", "channel", "otto", "changes", changes("+m"))
	s.Declines("changes-must-be-an-array", "set_channel_modes", "channel", "#tea", "changes", "+m")
	s.Declines("no-changes", "set_channel_modes", "channel", "#tea", "changes", []any{})
	for code, bad := range map[string][]any{
		"change-must-be-an-object":       {"+m"},
		"sign-must-be-plus-or-minus":     changes("=m"),
		"letter-must-be-one-mode-letter": {rig.Object("sign", "+", "letter", "mn")},
		"unknown-mode:Y":                 changes("+Y"),
		"param-required:l":               changes("+l"),
		"param-required:o":               changes("-o"),
		"param-not-taken:-l":             changes("-l 5"),
		"param-malformed:k":              changes("+k a b"),
		"param-malformed:b":              changes("+b :a"),
	} {
		s.Declines(code, "set_channel_modes", "channel", "#tea", "changes", append(changes("+s"), bad...))
	}
	s.flush()
	rig.Equal(t, s.irc.Seen("MODE"), nil)
}
