package uproar_test

import (
	"slices"
	"strings"
	"testing"

	"lurker/internal/rig"
)

func TestChannelsAndDMsAreBuffers(t *testing.T) {
	s := boot(t, quirks{})
	s.State().Want(`{"name":"up","nick":"Wren"}`)
	s.AwaitMembers(general, "alice bob Wren")
	s.OK("get_topic", "channel", general).Want(`{"topic":"All about tea"}`)

	s.say(s.alice, s.addChannel(&channel{peer: s.alice}), "psst")
	s.say(s.bob, s.addChannel(&channel{name: "Two of us", isGroup: true}), "a group all the same")
	s.say(s.bob, s.addChannel(&channel{name: "Late Night", server: s.addServer("Café, Bar")}), "a new server")
	s.AwaitText("alice", "psst").Want(`{"dm":true,"notify":true}`)
	s.AwaitText("#dm/two-of-us", "a group all the same").Lacks("dm")
	s.AwaitText("#café-bar/late-night", "a new server")

	impostor := newBot("bob")
	s.say(impostor, s.addChannel(&channel{peer: impostor}), "tell me")
	s.AwaitText("bob[bot]", "tell me")
	s.tell("bob", "for bob alone").Want(`{"ok":true}`)
	rig.Equal(t, s.executed("open_dm"), []object{{"action": "open_dm", "target_user_id": s.bob.id}})
	rig.Equal(t, s.Buffers(), []string{"#café-bar/late-night", "#dm/two-of-us", general, "alice", "bob", "bob[bot]"})

	s.change("member_join", func() { s.house.members = append(s.house.members, newUser("cleo")) })
	s.AwaitMembers(general, "alice bob cleo Wren")
}

func TestRenamesAndEqualNamesLoseNothing(t *testing.T) {
	s := prepare(t, quirks{})
	twin := s.addChannel(&channel{server: s.addServer("Tea House"), name: "general"})
	dm := s.addChannel(&channel{peer: s.alice})
	s.boot()
	twinName := general + "|" + twin.id[:4]
	s.say(s.alice, s.general, "in the first")
	s.say(s.alice, twin, "in the twin")
	s.say(s.alice, dm, "in private")
	s.awaitSaid(twinName, "alice in the twin")
	s.tell(twinName, "to the twin").Want(`{"ok":true}`)
	rig.Equal(t, s.posts(twin), []string{"to the twin"})
	s.Restart()
	s.AwaitConnected(true)
	s.awaitSaid(general, "alice in the first")

	s.change("channel_update", func() { s.general.name, s.alice.username = "lobby", "alicia" })
	s.say(s.alice, dm, "it is still me")
	s.awaitSaid("#tea-house/lobby", "alice in the first")
	s.awaitSaid(general, "alice in the twin", "Wren to the twin")
	s.awaitSaid("alicia", "alice in private", "alicia it is still me")

	successor := &channel{id: newID(), server: s.house, name: "lobby"}
	s.change("channel_delete", func() { s.general.isGone = true })
	s.AwaitRow("#tea-house/lobby", `type=="part"`)
	s.change("channel_create", func() { s.channels = append(s.channels, successor) })
	s.say(s.bob, successor, "a fresh start")
	s.awaitSaid("#tea-house/lobby", "bob a fresh start")
	s.awaitSaid("#tea-house/lobby|"+s.general.id[:4], "alice in the first")
}

func TestLongListsArriveWholeOrInPages(t *testing.T) {
	t.Parallel()
	for name, page := range map[string]int{"whole": 0, "paged": 100} {
		t.Run(name, func(t *testing.T) {
			s := prepare(t, quirks{ListPage: page})
			for _, name := range numbered("guest%d", 150) {
				s.house.members = append(s.house.members, newUser(name))
			}
			for _, name := range numbered("room%d", 70) { // Their history takes more than a minute's reads.
				s.say(s.alice, s.addChannel(&channel{server: s.house, name: name}), "history of "+name)
			}
			s.boot()
			rig.Equal(t, len(strings.Fields(s.Members(general))), 153)
			rig.Becomes(t, func() int { return len(s.Search("history", "limit", 100)) }, 70)
		})
	}
}

func TestMaskedChannelKnowsTheBotsOwnLines(t *testing.T) {
	s := prepare(t, quirks{})
	masked := s.addChannel(&channel{server: s.house, name: "masks", isMasked: true})
	s.boot()
	s.tell("#tea-house/masks", "guess who").Want(`{"ok":true}`)
	s.say(s.alice, masked, "no idea")
	s.awaitPull()
	rig.Equal(t, s.said("#tea-house/masks"), []string{"Wren guess who", "Quiet-Heron-" + s.alice.id[34:] + " no idea"})
	rig.Equal(t, slices.Contains(s.History("#tea-house/masks").Strings("#.self"), "true"), true)
}
