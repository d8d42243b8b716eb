package listener

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"lurker/internal/rig"
)

const networkCaps = "batch soju.im/bouncer-networks soju.im/bouncer-networks-notify"

func TestBouncerNetworks(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	_, port, _ := net.SplitHostPort(s.irc.Addr)
	control, quiet := s.attach("ada", networkCaps), s.attach("ada", "soju.im/bouncer-networks")
	first := "BOUNCER NETWORK 1 host=127.0.0.1;name=net;nickname=wren;port=" + port + ";state=connected;tls=0"
	want(t, control.Seen("BOUNCER"), first)
	want(t, control.Seen("JOIN"))
	want(t, quiet.Seen("BOUNCER"))
	control.Forget()
	want(t, control.ask("BOUNCER listnetworks"), "BATCH +2 soju.im/bouncer-networks", first, "BATCH -2")

	second := rig.NewServer(t, rig.ServerConfig{})
	_, port, _ = net.SplitHostPort(second.Addr)
	control.Send(`BOUNCER ADDNETWORK name=Tea\sRoom;host=127.0.0.1;tls=0;pass=hush;realname=A\sB;port=` + port)
	control.Await("BOUNCER ADDNETWORK 2")
	control.AwaitMention("BOUNCER NETWORK 2", "state=connected")
	want(t, second.Seen("PASS"), "PASS hush")
	rig.Contains(t, control.Seen("BOUNCER NETWORK 2")[0], "name=Tea-Room;nickname=guest", `realname=A\sB`)
	rig.Omits(t, strings.Join(control.ask(), "\n"), "hush")
	want(t, control.ask("BOUNCER CHANGENETWORK 2 name=room"), "BOUNCER NETWORK 2 name=room", "BOUNCER CHANGENETWORK 2")
	control.Send("BOUNCER CHANGENETWORK 2 realname=")
	control.AwaitMention("BOUNCER NETWORK 2", "realname=")

	bind := func(id string) peer {
		return s.dial(append(authenticate("PLAIN", "\x00ada\x00"+rig.Password), "BOUNCER BIND "+id, "CAP END")...)
	}
	bind("9").Await("FAIL BOUNCER INVALID_NETID BIND 9")
	bound := bind("2")
	bound.AwaitMention("005", "BOUNCER_NETID=2")
	quiet.Forget()
	for command, failure := range map[string]string{
		"BIND 1":                        "REGISTRATION_IS_COMPLETED BIND",
		"FLY":                           "UNKNOWN_COMMAND FLY",
		"DELNETWORK 9":                  "INVALID_NETID DELNETWORK 9",
		"ADDNETWORK name=x":             "NEED_ATTRIBUTE ADDNETWORK host",
		"ADDNETWORK host=127.0.0.1;a=b": "UNKNOWN_ATTRIBUTE ADDNETWORK * a",
		"CHANGENETWORK 2 state=x":       "READ_ONLY_ATTRIBUTE CHANGENETWORK 2 state",
		"CHANGENETWORK 2 port=70000":    "INVALID_ATTRIBUTE CHANGENETWORK 2 port",
		"CHANGENETWORK 2 name=net":      "INVALID_ATTRIBUTE CHANGENETWORK 2 name",
	} {
		rig.Contains(t, fmt.Sprint(quiet.ask("BOUNCER "+command)), "[FAIL BOUNCER "+failure+" ")
	}

	byToken := s.dial(passLogin("ada/net:"+s.token("read-write"), "guest")...)
	byToken.Send("BOUNCER DELNETWORK 2")
	byToken.AwaitMention("FAIL BOUNCER", "log in with your password")
	want(t, quiet.ask("BOUNCER DELNETWORK 2"), "BOUNCER DELNETWORK 2")
	control.Await("BOUNCER NETWORK 2 *")
	bound.AwaitMention("ERROR", "removed")
}

func TestServiceNick(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	c, second := s.attach("ada/net@desk", ""), rig.NewServer(t, rig.ServerConfig{})
	s.play(":otto PRIVMSG #tea :any oolong?")
	c.heard()
	say := func(command string, parts ...string) {
		t.Helper()
		rig.Contains(t, c.texts("PRIVMSG *lurker :"+command), parts...)
	}
	say("HELP", "status: ", "add NETWORK", "e2e")
	say("status", "you are ada", "net ("+s.irc.Addr+", as wren) is connected")
	say("clients", "desk on net, from 127.0.0.1")
	say("search oolong from:otto", "#tea <otto> any oolong?")
	say("history #tee", "Did you mean #tea?")
	say("e2e on #tea", "#tea")
	say("fly", "say help")
	say("set net", "Usage: set NETWORK")
	say("connect nowhere", "Error: there is no network nowhere")

	say("add room "+second.URL+" robin", "log in as ada/room")
	second.Await("NICK robin")
	say("set room realname Robin R", "Changed")
	second.AwaitMention("USER", "Robin R")
	rig.Contains(t, s.attach("ada", "").texts(), "net (", "room (")
	say("disconnect room", "Disconnected")
	say("remove room", "remove room with-history")
	say("networks", "room ("+second.Addr+", as robin) is disconnected")
	say("remove room with-history", "Removed")

	want(t, c.ask("PRIVMSG BouncerServ :sasl set-plain wren hush", "ZNC nonsense", "PRIVMSG *sasl :set wren hush"),
		":BouncerServ PRIVMSG wren There is no such command; say help for the list.", ":*lurker PRIVMSG wren There is no such command; say help for the list.",
		":*sasl PRIVMSG wren Error: the settings are "+strings.Join(settingNames(), ", "))
	rig.Omits(t, strings.Join(s.irc.Seen(""), "\n"), "hush", "lurker :")
}

func TestEncryptedChannel(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	c, other := s.client(""), s.client("server-time")
	c.Do("LURKER e2e on #tea", "PRIVMSG #tea :a secret", "PRIVMSG #tea :\x01ACTION tells\x01")
	s.play(":otto PRIVMSG #tea :in the open")
	s.irc.Await("PRIVMSG #tea")
	rig.Omits(t, strings.Join(s.irc.Seen(""), "\n"), "secret", "tells")
	c.AwaitMention("404 wren #tea", "Not sent")
	rig.Equal(t, other.texts(), "a secret [unencrypted] in the open")
	rig.Equal(t, other.texts("CHATHISTORY LATEST #tea * 9"), "a secret [unencrypted] in the open")
	for _, command := range []string{"history #tea", "search open"} {
		rig.Contains(t, other.texts("LURKER "+command), "<otto> [unencrypted] in the open")
	}
}
