package agents

import (
	"net/http"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/bouncer/upstream"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/rig"
)

const agentsPage = "/settings/agents"

var approveButton = regexp.MustCompile(`value="(\d+)"[^>]*>Approve<`)

// awaitApproval returns the id of the oldest write that waits for the user.
func awaitApproval(t *testing.T, user *rig.Visitor) (id string) {
	t.Helper()
	rig.Eventually(t, "a write to approve", func() bool {
		if match := approveButton.FindStringSubmatch(user.Get(agentsPage).Body); match != nil {
			id = match[1]
		}
		return id != ""
	})
	return id
}

func answer(user *rig.Visitor, action, id string) int {
	return user.Post(agentsPage, rig.Form("action", action, "id", id)).Status
}

func TestASlowApprovalIsPendingAndIsSentOnce(t *testing.T) {
	s := boot(t)
	s.AddUser("eve")
	agent, ada := s.token("a", "--ask"), rig.NewVisitor(t, s.URL).LogIn("ada")
	s.irc.Forget()
	first, retry := agent.Begin("send_message", "target", "#tea", "text", "hi"), agent.Begin("send_message", "target", "#tea", "text", "hi")
	pending := first().Want(`{"ok":false,"error":"pending"}`)
	id := pending.Get("id").Raw
	retry().Want(`{"error":"pending","id":%s}`, id)
	agent.Call("check_approval", "id", id, "timeout", 0).Want(`{"state":"pending"}`)
	s.Error("check_approval", "id", id).Want(`{"error":"not_found"}`)

	for _, token := range []string{agent.Caller.Token, s.Caller.Token, s.grant()} {
		holder := rig.NewVisitor(t, s.URL)
		holder.Header.Set("Authorization", "Bearer "+token)
		holder.Header.Set("Cookie", "lurker_session="+token)
		rig.Equal(t, holder.Post(agentsPage, rig.Form("action", "approve", "id", id)).Location().Path, "/login")
	}
	rig.Equal(t, answer(rig.NewVisitor(t, s.URL).LogIn("eve"), "approve", id), http.StatusConflict)
	rig.Equal(t, s.sent(), nil)

	outcome := agent.Begin("check_approval", "id", id)
	rig.Equal(t, answer(ada, "approve", id), http.StatusSeeOther)
	rig.Equal(t, answer(ada, "approve", id), http.StatusConflict)
	outcome().Want(`{"state":"done","action":"send_message","target":"#tea"}`)
	rig.Equal(t, s.sent(), []string{"PRIVMSG #tea hi"})
	s.play(":otto PRIVMSG #tea :hello")
	rig.Equal(t, agent.Call("wait_for_messages", "cursor", pending.Get("cursor").Int()).Texts(), []string{"hello"})
}

func TestAPromptApprovalGivesTheWritesOwnResult(t *testing.T) {
	s := boot(t)
	agent, ada := s.token("a", "--ask"), rig.NewVisitor(t, s.URL).LogIn("ada")
	s.irc.On("PRIVMSG #den", "404 wren #den :Cannot send to channel")
	agent.OK("whois", "nick", "otto")
	for want, call := range map[string][]any{
		`{"ok":true,"confirmed":true,"channel":"#new"}`:  {"join_channel", "channel", "#new"},
		`{"ok":false,"error":"refused","numeric":"404"}`: {"send_message", "target", "#den", "text", "hi"},
		`{"note":"kind"}`: {"set_nick_note", "nick", "otto", "note", "kind"},
	} {
		finish := agent.Begin(call[0].(string), call[1:]...)
		answer(ada, "approve", awaitApproval(t, ada))
		finish().Want("%s", want)
	}
	finish := agent.Begin("part_channel", "channel", "#tea")
	answer(ada, "deny", awaitApproval(t, ada))
	finish().Want(`{"ok":false,"error":"denied"}`)
	rig.Equal(t, s.irc.Seen("PART"), nil)
}

func TestWhatDropsAWaitingWrite(t *testing.T) {
	s := boot(t)
	agent, ada := s.token("a", "--ask"), rig.NewVisitor(t, s.URL).LogIn("ada")
	for _, c := range []struct {
		state string
		drop  func(id string)
	}{
		{"denied", func(id string) { answer(ada, "deny", id) }},
		{"blocked", func(string) { answer(ada, "stop", ""); answer(ada, "resume", "") }},
		{"blocked", func(string) { s.Run("token", "edit", "ada", "a", "--no-raw") }},
		{"expired", func(string) { s.Restart() }},
		{"expired", func(string) { s.Kill(); s.Start() }},
	} {
		s.AwaitJoined("#den")
		agent.Begin("send_message", "target", "#tea", "text", "never")
		id := awaitApproval(t, ada)
		c.drop(id)
		rig.Equal(t, answer(ada, "approve", id), http.StatusConflict, c.state)
		agent.Call("check_approval", "id", id).Want(`{"state":%q}`, c.state)
	}
	agent.Begin("send_message", "target", "#tea", "text", "never")
	id := awaitApproval(t, ada)
	s.Run("token", "revoke", "ada", "a")
	rig.Equal(t, answer(ada, "approve", id), http.StatusConflict, "revoked")
	rig.Equal(t, s.irc.Seen("PRIVMSG"), nil)
}

// inBubble runs the bouncer in this process, offline and on a clock that jumps whenever everything waits.
func inBubble(t *testing.T, rights accounts.Rights, test func(t *testing.T, user, agent *bouncer.Caller)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		b, err := bouncer.Open(t.Context(), bouncer.Options{DataDir: t.TempDir(), Drivers: map[string]link.Driver{"irc": new(upstream.Driver)}})
		rig.Check(t, err)
		defer b.Close()
		_, err = b.Operator().AddUser("ada", rig.Password, true)
		rig.Check(t, err)
		user, err := b.Operator().As("ada")
		rig.Check(t, err)
		_, err = user.AddNetwork(bouncer.NetworkSpec{Name: "net", Settings: link.Settings{URL: "irc://127.0.0.1:1", Nick: "wren"}})
		rig.Check(t, err)
		secret, err := user.CreateToken("a", rights)
		rig.Check(t, err)
		agent, err := b.TokenCaller(secret)
		rig.Check(t, err)
		test(t, user, agent)
	})
}

func setNote(t *testing.T, agent *bouncer.Caller, note string) (code string, details map[string]any) {
	if _, err := agent.SetNote(t.Context(), 1, "otto", note); err != nil {
		return fault.Public(err).Code, fault.Public(err).Details
	}
	return "", nil
}

func TestUnansweredWritesAreBoundedAndExpire(t *testing.T) {
	inBubble(t, accounts.Rights{Scope: accounts.ReadWrite, Ask: true}, func(t *testing.T, user, agent *bouncer.Caller) {
		for _, note := range numbered("note %d", 25) {
			code, _ := setNote(t, agent, note)
			rig.Equal(t, code, "pending")
		}
		code, _ := setNote(t, agent, "one more")
		rig.Equal(t, code, "too-many-pending")
		rig.Equal(t, fault.Is(agent.AnswerApproval(t.Context(), 1, true), fault.Forbidden), true, "the token approves")

		time.Sleep(bouncer.ApprovalLifetime)
		record, err := agent.CheckApproval(t.Context(), 25, 0)
		rig.Check(t, err)
		rig.Equal(t, record.State, accounts.Expired)
		rig.Equal(t, fault.Is(user.AnswerApproval(t.Context(), 25, true), fault.Conflict), true, "approving too late")
		info, err := user.NickInfo(1, "otto")
		rig.Check(t, err)
		rig.Equal(t, info.Note, "")
	})
}

func TestTheDefaultWriteLimitLiftsAfterRetryAfter(t *testing.T) {
	inBubble(t, accounts.Rights{Scope: accounts.ReadWrite}, func(t *testing.T, user, agent *bouncer.Caller) {
		for range 2 {
			for _, note := range numbered("note %d", 300) {
				code, _ := setNote(t, agent, note)
				rig.Equal(t, code, "", note)
			}
			time.Sleep(20 * time.Second)
			code, details := setNote(t, agent, "one more")
			rig.Equal(t, code, "rate-limited")
			rig.Equal(t, details["retry_after"], any(40.0))
			time.Sleep(40 * time.Second)
		}
		time.Sleep(accounts.KeepActivity)
		records, err := user.Activity(0, 10)
		rig.Check(t, err)
		rig.Equal(t, len(records), 0, "records after their time")
	})
}

func TestRevokingATokenEndsItsWait(t *testing.T) {
	inBubble(t, accounts.Rights{Scope: accounts.Read}, func(t *testing.T, user, agent *bouncer.Caller) {
		time.AfterFunc(time.Second, func() { _ = user.RevokeToken(agent.Credential().ID) })
		_, err := agent.Wait(t.Context(), bouncer.Watch{Limit: 1, Patience: time.Minute})
		rig.Equal(t, fault.Is(err, fault.Unauthorized), true, err)
	})
}
