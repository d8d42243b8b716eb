package faults

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"lurker/internal/inbound"
	"lurker/internal/rig"
)

const welcome = ":irc.test 001 wren :Hi\r\n:irc.test 376 wren :End\r\n"

// repeat writes a text again and again until the connection breaks.
func repeat(conn net.Conn, text string, pause time.Duration) {
	for _, err := io.WriteString(conn, text); err == nil; _, err = io.WriteString(conn, text) {
		time.Sleep(pause)
	}
}

func TestBadServersAreGivenUpAndTriedAgain(t *testing.T) {
	t.Parallel()
	servers := map[string]struct {
		serve func(net.Conn)
		error string
	}{
		"resets": {func(conn net.Conn) {
			_, _ = conn.Read(make([]byte, 1))
			_, _ = io.WriteString(conn, welcome+inTea+"cut off in the mid")
			_ = conn.(*net.TCPConn).SetLinger(0)
			conn.Close()
		}, "connection lost"},
		"is-mute": {func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }, "ping timeout"},
		"stalls": {func(conn net.Conn) {
			_, _ = io.WriteString(conn, welcome)
			_, _ = io.Copy(io.Discard, conn)
		}, "ping timeout"},
		"trickles-no-line": {func(conn net.Conn) {
			_, _ = io.WriteString(conn, welcome)
			repeat(conn, "x", 10*time.Millisecond)
		}, "ping timeout"},
		"never-reads": {func(conn net.Conn) {
			_, _ = io.WriteString(conn, welcome)
			repeat(conn, strings.Repeat("PING :"+strings.Repeat("x", 4000)+"\r\n", 10), time.Millisecond)
		}, "stopped reading"},
		"is-no-irc": {func(conn net.Conn) {
			_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n\x00\xff\xfe<html>\n")
			conn.Close()
		}, "connection lost"},
	}
	s := prepare(t, rig.ServerConfig{})
	s.Env = append(s.Env, "LURKER_PING_INTERVAL=3s")
	networks, dials := map[string]*rig.Network{}, map[string]chan bool{}
	for name, server := range servers {
		dialed := make(chan bool, 1000)
		addr := rig.Serve(t, func(conn net.Conn) {
			dialed <- true
			server.serve(conn)
		})
		networks[name], dials[name] = s.Caller.On(s.AddNetwork("ada", name, "irc://"+addr)), dialed
	}
	s.start()
	for name, server := range servers {
		networks[name].AwaitRow(networks[name].ServerBuffer, `text%"*`+server.error+`*trying again*"`)
		rig.Eventually(t, "a second dial to a server that "+name, func() bool { return len(dials[name]) > 1 })
		s.hear("unharmed by one that " + name)
	}
	rig.Equal(t, networks["resets"].Texts("#tea"), nil, "half a line")
	s.Stop()
}

func TestAFloodIsStoredWholeAndHoldsUpNobody(t *testing.T) {
	t.Parallel()
	const lines = 20_000 // ten times what the writer's queue holds
	ada := prepare(t, rig.ServerConfig{})
	kit := ada.addUser("kit", rig.ServerConfig{})
	ada.start()
	kit.AwaitJoined("#tea")
	go ada.irc.Write(strings.Join(numbered(inTea, "flood", 0, lines), "\r\n") + "\r\n")
	ada.AwaitRow("#tea", `text%"flood *"`)
	kit.hear("meanwhile")
	kit.OK("send_message", "target", "#tea", "text", "so it seems")
	ada.AwaitText("#tea", fmt.Sprint("flood ", lines-1))
	rig.Equal(t, stored(t, ada.historyFile(1), "flood"), lines)
	rig.Equal(t, len(ada.irc.Conns()), 1, "connections")
}

func TestLinesThatTrickleInAreWhole(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{}).start()
	s.irc.Do()
	s.irc.On("") // An answer would land inside a line.
	for _, b := range []byte(strings.Join(numbered(inTea, "語é", 0, 10), "\r\n") + "\r\n") {
		s.irc.Write(string([]byte{b}))
		time.Sleep(200 * time.Microsecond)
	}
	rig.Becomes(t, func() []string { return s.Texts("#tea") }, numbered("", "語é", 0, 10))
}

func TestALyingServerSpoilsNothing(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{Caps: "server-time message-tags batch"}).start()
	client := s.attach("laptop")
	lies := []string{
		"@time=9999-12-31T23:59:59.999-23:00 " + inTea + "line 0",
		"@time=0000-01-01T00:00:00Z " + inTea + "line 1",
		"@time=2200-01-01T00:00:00Z;msgid=same " + inTea + "line 2",
		"@time=soon;msgid=same;label=lurker1.1;batch=none " + inTea + "line 3",
		"001 somebody :Welcome again", "903 wren :Logged in", "433 wren wren :In use", "AUTHENTICATE +", "BATCH -none", "PONG x lurker999",
		"333 wren #tea otto 9223372036854775807", "353 wren = #tea :@ + ! !@", "366 wren #elsewhere :End", "324 wren #tea +kl",
		"005 wren PREFIX=(ov CHANMODES=,,, MODES=-1 LINELEN=0 NICKLEN=-5 CHATHISTORY=-1 :are supported",
		":ghost PART #tea", ":ghost NICK otto", ":ghost KICK #nowhere wren", ":otto MODE #tea +ooo ghost", "CAP wren ACK :never-asked",
	}
	for n := range 1000 {
		lies = append(lies, fmt.Sprintf("BATCH +open%d chathistory #tea", n), fmt.Sprintf("CAP wren NEW :cap%d", n))
	}
	s.irc.Do(lies...)
	s.hear("line 4")

	rig.Equal(t, s.Texts("#tea"), numbered("", "line", 0, 5))
	rig.Equal(t, len(s.Search("line")), 5)
	client.Await("PRIVMSG #tea :line 4")
	s.State().Want(`{"connected":true,"nick":"wren"}`)
	s.OK("get_topic", "channel", "#tea")
	s.OK("send_message", "target", "#tea", "text", "still here")
	s.irc.On("WHOIS", "311 wren otto o h * :Otto", "317 wren otto 1 99999999999999 :idle", "318 wren otto :End")
	s.OK("whois", "nick", "otto")
	s.attach("phone").Await("366")
	s.Run("export", "ada", s.DataDir+".zip")
	s.Stop()
}

// dialDeaf connects, sends a text, and leaves the answer unread in the smallest buffer that there is.
func dialDeaf(t *testing.T, addr, text string) net.Conn {
	conn, err := net.Dial("tcp", addr)
	rig.Check(t, err)
	t.Cleanup(func() { conn.Close() })
	rig.Check(t, conn.(*net.TCPConn).SetReadBuffer(1))
	_, err = io.WriteString(conn, text)
	rig.Check(t, err)
	return conn
}

// awaitDropped waits, without reading, until the other side has closed a connection.
func awaitDropped(t *testing.T, who string, conn net.Conn, filler string) {
	t.Helper()
	for deadline := time.Now().Add(inbound.StallTimeout + rig.Patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
		if _, err := io.WriteString(conn, filler); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
	}
	t.Errorf("%s is still connected", who)
}

func TestClientsThatNeverReadHoldUpNobody(t *testing.T) {
	t.Parallel()
	const lines = 4000
	s := prepare(t, rig.ServerConfig{}).start()
	post := func(path string, length int) string {
		return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\n\r\n",
			path, s.Addr, s.Caller.Token, length)
	}
	trickling := dialDeaf(t, s.Addr, post("/login", 10_000))
	deafClient := dialDeaf(t, s.listener, strings.Join(s.login("deaf"), "\r\n")+"\r\n")
	rig.Eventually(t, "the deaf client's login", func() bool { return strings.Contains(s.Log(), "client=deaf") })
	deafTab := s.openTab(rig.NewVisitor(t, s.URL).LogIn("ada"))
	client := s.attach("laptop")

	padding := inTea + strings.Repeat("-", 3000) + " " // More in all than sockets hold.
	s.irc.Do(numbered(padding, "flood", 0, lines)...)
	call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"recent_messages","arguments":{"networkId":1,"target":"#tea","limit":500}}}`
	s.hear("after")
	deafAgent := dialDeaf(t, s.Addr, strings.Repeat(post("/mcp", len(call))+call, 20))
	client.Await("PRIVMSG #tea :after")
	rig.Equal(t, strings.Count(strings.Join(client.Seen(":otto PRIVMSG"), "\n"), "flood"), lines, "lines that the reading client got")
	s.OK("send_message", "target", "#tea", "text", "still here")

	awaitDropped(t, "a request that trickles", trickling, "x")
	awaitDropped(t, "an IRC client that never reads", deafClient, "\r\n")
	awaitDropped(t, "an agent that never reads", deafAgent, "\r\n")
	rig.Eventually(t, "a tab that never reads to be dropped", func() bool {
		return deafTab.Write(t.Context(), websocket.MessageText, []byte(`{"op":"none"}`)) != nil
	})
	rig.Equal(t, len(s.irc.Conns()), 1, "connections")
	s.Stop()
}
