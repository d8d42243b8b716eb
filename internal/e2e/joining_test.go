package e2e

import (
	"testing"

	"lurker/internal/rig"
)

func TestJoinsAndPartsAreRemembered(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.hear("history stays")
	s.OK("join_channel", "channel", " #den ")
	s.OK("send_raw", "line", "JOIN #raw,#open k0")
	s.OK("part_channel", "channel", "#tea", "reason", "so long")
	s.irc.Await("PART #tea :so long")
	s.Declines("not-in-channel", "list_members", "channel", "#tea")
	s.restart()
	rig.Equal(t, s.joins(), []string{"#den", "#open", "#raw k0"})
	rig.Equal(t, s.Texts("#tea"), []string{"history stays"})
}

func TestChannelKeyIsKeptAndFollowsChanges(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.OK("join_channel", "channel", "#den", "key", "first-key")
	s.drop()
	rig.Equal(t, s.joins(), []string{"#den first-key", "#tea"})
	s.restart()
	rig.Equal(t, s.joins(), []string{"#den first-key", "#tea"})
	rig.Omits(t, onDisk(t, s.Product)+s.Log(), "first-key")

	s.play(":otto MODE #den +k k2")
	s.restart()
	rig.Equal(t, s.joins(), []string{"#den k2", "#tea"})
	s.play(":otto MODE #den +l 9", ":otto MODE #den -ntlk *")
	s.restart()
	rig.Equal(t, s.joins(), []string{"#den", "#tea"})
}

func TestKickEndsMembershipButKeepsTheKey(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.OK("join_channel", "channel", "#den", "key", "k1")
	s.play(":otto KICK #den wren :out")
	s.Declines("not-in-channel", "list_members", "channel", "#den")

	s.irc.On("JOIN #den wrong", "475 wren #den :Bad key")
	s.Declines("refused", "join_channel", "channel", "#den", "key", "wrong")
	s.irc.Forget()
	s.OK("join_channel", "channel", "#den")
	rig.Equal(t, s.joins(), []string{"#den k1"})
	rig.Equal(t, s.Members("#den"), "otto pia wren")
}

func TestForwardedJoinFollowsTheNewChannel(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.irc.On("JOIN #old", "470 wren #old ##new :Forwarding", ":wren JOIN ##new", "353 wren = ##new :wren otto", "366 wren ##new :End")
	rig.Contains(t, s.OK("join_channel", "channel", "#old").Raw, `"##new"`)
	s.drop()
	rig.Equal(t, s.joins(), []string{"##new", "#tea"})
	rig.Equal(t, s.Buffers(), []string{"##new", "#tea"})
}

func TestRefusedRejoinIsVisibleAndRetriedOnceLoggedIn(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{}, "--join", "#reg")
	s.irc.On("JOIN #reg", "477 wren #reg :Identify first")
	s.drop()
	s.Declines("not-in-channel", "list_members", "channel", "#reg")
	rig.Contains(t, readable(s.Network), "Identify first")

	s.irc.Off("JOIN #reg")
	s.irc.Forget()
	s.irc.Send("900 wren wren!u@h wren :Logged in", ":wren ACCOUNT wren")
	s.AwaitMembers("#reg", "otto pia wren")
	s.flush()
	rig.Equal(t, s.joins(), []string{"#reg"})
}

func TestChannelThatWasGivenUpOnCanStillBeJoinedOrLeft(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{}, "--join", "#tea,#den")
	s.irc.On("JOIN", "474 wren #tea :Banned", "474 wren #den :Banned")
	s.Start()
	s.awaitJoin()
	s.irc.Off("JOIN")
	s.OK("join_channel", "channel", "#tea")
	rig.Equal(t, s.Members("#tea"), "otto pia wren")

	s.irc.On("PART #den", "442 wren #den :You are not on that channel")
	s.Call("part_channel", "channel", "#den")
	s.restart()
	rig.Equal(t, s.joins(), []string{"#tea"})
}
