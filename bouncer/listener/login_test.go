package listener

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"lurker/internal/rig"
)

func passLogin(pass, user string) []string {
	return []string{"PASS " + pass, "NICK guest", "USER " + user + " 0 * :Guest"}
}

func (s *stage) token(flags ...string) string {
	return s.Run(append([]string{"token", "create", "ada", "irc", "--scope"}, flags...)...)
}

func TestWaysToLogIn(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	token := s.token("read-write")
	for name, lines := range map[string][]string{
		"PASS":               passLogin("ada/net:"+rig.Password, "guest"),
		"ZNC's order":        passLogin("ada@phone/net:"+rig.Password, "guest"),
		"USER":               passLogin(rig.Password, "ada/net@phone"),
		"both":               passLogin("ada:"+rig.Password, "ada/net"),
		"any case":           passLogin("ADA/Net:"+token, "guest"),
		"the only network":   passLogin(token, "ada"),
		"PLAIN":              append(authenticate("PLAIN", "\x00ada/net@phone\x00"+rig.Password), "CAP END"),
		"PLAIN with a token": append(authenticate("plain", "ada/net\x00ada\x00"+token), "CAP END"),
	} {
		c := s.dial(lines...)
		c.Do()
		rig.Equal(t, c.Seen("JOIN"), []string{"JOIN #tea"}, name)
		rig.Equal(t, c.Await("001").Param(0), "wren", name)
	}
	rig.Omits(t, s.Log(), rig.Password, token)
}

func TestAwkwardPasswords(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	// The last makes a SASL message of exactly 400 bytes.
	for _, password := range []string{"with:a/colon@too", "a whole pass phrase", strings.Repeat("x", 300-len("\x00ada/net\x00"))} {
		s.Pipe(password, "user", "passwd", "ada", "--password-stdin")
		for _, lines := range [][]string{
			passLogin("ada/net:"+password, "guest"), passLogin(":"+password, "ada/net"), passLogin(":"+password, "ada"),
			append(authenticate("PLAIN", "\x00ada/net\x00"+password), "CAP END"),
		} {
			s.dial(lines...).Await("JOIN #tea")
		}
	}
}

func TestRefusedLogins(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	s.AddUser("bo")
	for why, lines := range map[string][]string{
		"no password was given":           {"NICK guest", "USER ada 0 * :Guest"},
		"wrong name or password":          passLogin("bo:"+s.token("read-write"), "bo"),
		"needs the scope read-write":      passLogin("ada/net:"+s.token("read"), "guest"),
		"works only through MCP":          passLogin("ada/net:"+s.token("read-write", "--only", "net/#tea"), "guest"),
		"the account has 1 (net)":         passLogin("ada/other:"+rig.Password, "guest"),
		"the account has none":            passLogin("bo/1:"+rig.Password, "guest"),
		"SASL message is malformed":       append(authenticate("PLAIN", "bo\x00ada\x00"+rig.Password), "CAP END"),
		"SASL message is too long":        append(authenticate("PLAIN", strings.Repeat("x", maxSASL/4*3+1)), "CAP END"),
		"mechanism is not offered":        {"CAP REQ :sasl", "AUTHENTICATE EXTERNAL", "NICK guest", "USER ada 0 * :Guest", "CAP END"},
		"OAuth grant with full chat":      append(authenticate("OAUTHBEARER", "n,,\x01auth=Bearer "+s.token("read-write")+"\x01\x01"), "AUTHENTICATE AQ==", "CAP END"),
		"a client's name can have 64 byt": passLogin("ada/net@"+strings.Repeat("x", 65)+":"+rig.Password, "guest"),
	} {
		c := s.dial(lines...)
		rig.Contains(t, c.Await("ERROR").Trailing(), why, "USER/NETWORK:SECRET")
		rig.Equal(t, len(c.Lines("464")), 1, why)
		want(t, c.Seen("001"))
	}
}

func TestFailuresAreThrottledAndSuccessesAreNot(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	var together []peer
	for range 8 {
		together = append(together, s.dial(passLogin("ada/net:"+rig.Password, "guest")...))
	}
	for _, c := range together {
		c.Await("001")
	}
	for range 5 {
		s.dial(passLogin("ada/net:guess", "ada")...).AwaitMention("ERROR", "wrong name or password")
	}
	s.dial(passLogin("ada/net:"+rig.Password, "ada")...).AwaitMention("ERROR", "too many failed logins")
}

func TestLosingAccessEndsTheConnection(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	byToken := func() peer {
		c := s.dial(passLogin("ada/net:"+s.token("read-write"), "guest")...)
		c.Await("001")
		return c
	}
	token, password := byToken(), s.client("")
	halfway := s.dial(authenticate("PLAIN", "\x00ada/net\x00"+rig.Password)...)
	halfway.Await("903")

	s.Run("token", "revoke", "ada", "2")
	token.AwaitMention("ERROR", "login has ended")
	password.Do()

	token = byToken()
	s.Pipe("another-password", "user", "passwd", "ada", "--password-stdin")
	password.AwaitMention("ERROR", "login has ended")
	halfway.AwaitMention("ERROR", "login has ended")
	token.Do()

	s.Run("user", "pause", "ada")
	token.AwaitMention("ERROR", "paused")
	s.dial(passLogin("ada/net:another-password", "guest")...).AwaitMention("ERROR", "paused")
}

func TestOAuthBearer(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	bearer := func(name, token string, then ...string) peer {
		return s.dial(slices.Concat(authenticate("OAUTHBEARER", "n,"+name+",\x01auth=Bearer "+token+"\x01\x01"), then, []string{"CAP END"})...)
	}
	full := s.OAuthToken("ada", "read-write", "")
	named, nameless := bearer("a=ada/net@phone", full), bearer("", full)
	nameless.Await("JOIN #tea")
	named.Send("PRIVMSG #tea :by a grant")
	s.irc.Await("PRIVMSG #tea :by a grant")

	const acknowledge = "AUTHENTICATE AQ=="
	bearer("a=bo", full, acknowledge).AwaitMention("904", "another user's")
	bearer("", s.OAuthToken("ada", "read", ""), acknowledge).AwaitMention("904", "full chat access")
	bearer("", s.OAuthToken("ada", "read-write", s.URL+"/mcp"), acknowledge).AwaitMention("904", "full chat access")
	s.dial(passLogin("ada/net:"+full, "guest")...).Await("464")

	s.Run("grant", "revoke", "ada", "1")
	named.AwaitMention("ERROR", "login has ended")
	bearer("", full, acknowledge).AwaitMention("904", "revoked")
}

func TestAStrangerHasLittleTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		server, start := new(Server), time.Now()
		go newClient(t.Context(), server, ours, server.lobby.enter(ours)).run()
		time.AfterFunc(loginTimeout-time.Second, func() { fmt.Fprint(theirs, "NICK slow\r\n") })
		answer, err := io.ReadAll(theirs)
		rig.Check(t, err)
		rig.Contains(t, string(answer), "ERROR :No login in time", howToLogIn)
		rig.Equal(t, time.Since(start), loginTimeout)
	})
}

func TestStrangersAreBounded(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	early := s.dial()
	want(t, early.ask("PRIVMSG #tea :hi", "BOUNCER LISTNETWORKS"),
		"451 * You have not logged in. "+howToLogIn, "FAIL BOUNCER ACCOUNT_REQUIRED LISTNETWORKS Complete the registration first")
	s.dial(strings.Repeat("x", maxLine)).AwaitMention("ERROR", "too long")
	s.dial(strings.Split(strings.Repeat("CAP LS\n", maxLinesBeforeLogin+1), "\n")...).AwaitMention("ERROR", "Too many lines")
	want(t, s.irc.Seen("PRIVMSG"))

	attached := s.client("")
	rig.Eventually(t, "the lobby to fill", func() bool {
		for range maxWaitingPerAddress / 4 {
			s.dial()
		}
		conn, err := net.Dial("tcp", s.addr)
		rig.Check(t, err)
		t.Cleanup(func() { conn.Close() })
		fmt.Fprint(conn, "PING there\r\n")
		_, err = conn.Read(make([]byte, 1))
		return err != nil
	})
	want(t, attached.ask(strings.Repeat("x", maxLine), "@only=tags"), "417 wren Input line was too long", "400 wren * Malformed line")
}

func TestTLS(t *testing.T) {
	t.Parallel()
	b := rig.Prepare(t, rig.NewServer(t, rig.ServerConfig{}).URL)
	addr := listen(t, b, "ircs")
	served := func() string {
		conn, err := tls.Dial("tcp", addr, &tls.Config{InsecureSkipVerify: true})
		rig.Check(t, err)
		defer conn.Close()
		fmt.Fprint(conn, strings.Join(passLogin(rig.Password, "ada/net"), "\r\n")+"\r\n")
		welcome, err := bufio.NewReader(conn).ReadString('\n')
		rig.Check(t, err)
		rig.Contains(t, welcome, " 001 ")
		return Fingerprint(&tls.Certificate{Certificate: [][]byte{conn.ConnectionState().PeerCertificates[0].Raw}})
	}
	b.Start()
	own := served()
	rig.Contains(t, b.Log(), own)
	b.Restart()
	rig.Equal(t, served(), own)

	plain, err := net.Dial("tcp", addr)
	rig.Check(t, err)
	defer plain.Close()
	fmt.Fprint(plain, "CAP LS 302\r\n")
	answer, _ := io.ReadAll(plain)
	rig.Contains(t, string(answer), "ERROR :This port needs TLS")

	configured := rig.NewCertificate(t)
	b.Env = append(b.Env, "LURKER_TLS_CERT="+configured.CertFile, "LURKER_TLS_KEY="+configured.KeyFile, "LURKER_TRUSTED_PROXIES=127.0.0.1/32")
	b.Restart()
	rig.Equal(t, served(), configured.Fingerprint)
}
