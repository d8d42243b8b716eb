package webui_test

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"github.com/golang-jwt/jwt/v5"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

var base64URL = base64.RawURLEncoding

// pushService stands in for a browser's, and holds the browser's keys too.
type pushService struct {
	t        *testing.T
	url      string
	key      *ecdh.PrivateKey
	auth     []byte
	status   atomic.Int32
	requests chan [2]string // the Authorization header and the body
}

func newPushService(t *testing.T) *pushService {
	key, err := ecdh.P256().GenerateKey(rand.Reader)
	rig.Check(t, err)
	s := &pushService{t: t, key: key, auth: []byte(rand.Text()[:16]), requests: make(chan [2]string, 100)}
	s.status.Store(http.StatusCreated)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(int(s.status.Load()))
		s.requests <- [2]string{r.Header.Get("Authorization"), string(body)}
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// subscribe turns notifications on, and returns the server's key. Chromium's own service is not on loopback.
func (s *pushService) subscribe(page *browser.Page) string {
	page.Grant("notifications")
	page.Await("[data-push]")
	serverKey := page.Eval(`document.querySelector("[data-push]").dataset.push`).String()
	subscription := rig.Object("endpoint", s.url+"/device", "keys",
		rig.Object("auth", base64URL.EncodeToString(s.auth), "p256dh", base64URL.EncodeToString(s.key.PublicKey().Bytes())))
	page.Eval(`PushManager.prototype.getSubscription = async () => null;
		PushManager.prototype.subscribe = async () => ({toJSON: () => (` + browser.Quote(subscription) + `)}); 0`)
	page.ClickText("Turn on notifications")
	page.AwaitText("This device gets notifications.")
	return serverKey
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// next checks the next message's signature by RFC 8292, and decrypts it by RFC 8291.
func (s *pushService) next(serverKey string) rig.JSON {
	s.t.Helper()
	var request [2]string
	select {
	case request = <-s.requests:
	case <-time.After(rig.Patience):
		s.t.Fatal("no notification came")
	}
	token, _, _ := strings.Cut(strings.TrimPrefix(request[0], "vapid t="), ",")
	_, err := jwt.Parse(token, func(*jwt.Token) (any, error) {
		return ecdsa.ParseUncompressedPublicKey(elliptic.P256(), must(base64URL.DecodeString(serverKey)))
	}, jwt.WithAudience(s.url))
	rig.Check(s.t, err)

	body := []byte(request[1])
	salt, sender, sealed := body[:16], body[21:86], body[86:]
	shared := must(s.key.ECDH(must(ecdh.P256().NewPublicKey(sender))))
	secret := must(hkdf.Key(sha256.New, shared, s.auth, "WebPush: info\x00"+string(s.key.PublicKey().Bytes())+string(sender), 32))
	key := must(hkdf.Key(sha256.New, secret, salt, "Content-Encoding: aes128gcm\x00", 16))
	nonce := must(hkdf.Key(sha256.New, secret, salt, "Content-Encoding: nonce\x00", 12))
	plain := must(must(cipher.NewGCM(must(aes.NewCipher(key)))).Open(nil, nonce, sealed, nil))
	return rig.ParseJSON(s.t, "the notification", string(bytes.TrimRight(plain, "\x00\x02")))
}

func TestPush(t *testing.T) {
	t.Parallel()
	irc, b, chat := scripted(t)
	service := newPushService(t)
	settings := chat.Tab(b.URL + "/settings/notifications")
	key := service.subscribe(settings)
	settings.Fill("[name=highlights]", "oolong")
	settings.Fill("[name=ignores]", "magpie")
	settings.ClickText("Save")
	settings.AwaitText("Saved.")

	irc.Send(":otto PRIVMSG #tea :wren, a tab is in view", ":pia PRIVMSG wren :here too")
	chat.awaitSaid("wren, a tab is in view")
	chat.visit("pia")
	chat.enter("/mute")
	chat.Await("#networks .quiet")
	chat.Close()
	b.Restart()
	b.AwaitJoined("#tea")

	irc.Send(":otto PRIVMSG #tea :for nobody", ":pia PRIVMSG wren :muted", ":magpie PRIVMSG wren :ignored", ":otto PRIVMSG #tea :\x02Oolong\x02 is ready")
	mention := service.next(key).Want(`{"title":"otto in #tea","body":"Oolong is ready","path":"/m/%d"}`, b.AwaitText("#tea", "Oolong is ready").At("id").Int())
	irc.Send(":otto PRIVMSG wren :in private")
	service.next(key).Want(`{"title":"otto","body":"in private"}`)

	settings.Send(proto.ServiceWorkerEnable{})
	rig.Eventually(t, "the worker shows the notification", func() bool {
		settings.Send(proto.ServiceWorkerDeliverPushMessage{Origin: b.URL, RegistrationID: "0", Data: mention.Raw})
		return settings.Eval(`navigator.serviceWorker.ready.then(w => w.getNotifications()).then(all => all.map(n => n.title + ": " + n.body).join())`).String() ==
			"otto in #tea: Oolong is ready"
	})

	service.status.Store(http.StatusGone)
	settings.ClickText("Send a test")
	settings.AwaitText("subscription has ended")
	settings.Await("[data-push]")
}

func TestApprovalIsAnnounced(t *testing.T) {
	t.Parallel()
	irc, b, chat := scripted(t)
	service := newPushService(t)
	chat.Go(b.URL + "/settings/notifications")
	key := service.subscribe(chat.Page)
	finish := b.MCP("ada", "read-write", "--ask").On(b.ID).Begin("send_message", "target", "#tea", "text", "may I?")
	service.next(key).Want(`{"body":"#tea may I?","path":"/settings/agents"}`)
	chat.Go(b.URL)
	chat.ClickTextIn("#banners", "Review")
	chat.Click("[data-action=approve] button")
	irc.Await("PRIVMSG #tea :may I?")
	finish().Want(`{"ok":true}`)
}
