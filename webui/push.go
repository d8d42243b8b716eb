package webui

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/SherClockHolmes/webpush-go"
	"golang.org/x/time/rate"

	"lurker/bouncer"
	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const (
	pushLifetime = 24 * time.Hour
	pushPatience = 15 * time.Second
	pushBurst    = 10 // and then one a second
)

// notification is what the service worker shows. One replaces the last with the same tag.
type notification struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Path  string `json:"path"`
	Tag   string `json:"tag"`
}

type vapidKey struct{ public, private string }

func (s *Server) pushKey() (vapidKey, error) {
	key, err := s.Bouncer.PushKey()
	if err != nil {
		return vapidKey{}, err
	}
	encode := base64.RawURLEncoding.EncodeToString
	return vapidKey{encode(key.PublicKey().Bytes()), encode(key.Bytes())}, nil
}

func (s *Server) resumeNotifying() {
	callers, err := s.Bouncer.PushCallers()
	for _, c := range callers {
		err = errors.Join(err, s.startNotifying(c))
	}
	if err != nil {
		slog.Error("some browsers will get no notifications", "error", err)
	}
}

// startNotifying follows a user's events for one browser, until that is signed out.
func (s *Server) startNotifying(c *bouncer.Caller) error {
	session := c.Credential().ID
	if _, running := s.notifiers.LoadOrStore(session, true); running {
		return nil
	}
	events, err := c.Subscribe()
	if err != nil {
		s.notifiers.Delete(session)
		return err
	}
	restart := func() { // A flood, a pause or a panic ends a subscription too.
		events.Close()
		s.notifiers.Delete(session)
		if target, _ := c.PushTarget(); target != nil {
			_ = s.startNotifying(c)
		}
	}
	go func() {
		_ = fault.Contain(func() error {
			defer restart()
			return s.notify(c, events)
		})
	}()
	return nil
}

func (s *Server) notify(c *bouncer.Caller, events *bouncer.Subscription) error {
	pace := rate.NewLimiter(1, pushBurst)
	var due []notification
	for {
		if len(due) == 0 {
			<-events.Ready()
		}
		taken, err := events.Take()
		if err != nil {
			return err
		} else if s.tabs.anyInView(c.Account().ID) {
			due = nil
			continue
		}
		for _, event := range taken {
			for _, n := range notificationsOf(c, event) {
				due = append(slices.DeleteFunc(due, func(older notification) bool { return older.Tag == n.Tag }), n)
			}
		}
		if len(due) > 0 {
			time.Sleep(pace.Reserve().Delay())
			if err := s.push(context.Background(), c, due[0]); err != nil {
				slog.Warn("a notification was not delivered", "user", c.Account().Name, "error", err)
			}
			due = due[1:]
		}
	}
}

func notificationsOf(c *bouncer.Caller, event *bouncer.Event) (all []notification) {
	if a := event.Approval; a != nil && a.State == accounts.Pending {
		all = append(all, notification{a.Agent + " asks for approval", irctext.Truncate(strings.TrimSpace(a.Target+" "+a.Text), 300), agentsPath, "approval"})
	}
	for _, m := range event.Messages {
		if !m.Alerts() {
			continue
		} else if buffer, err := c.Buffer(m.BufferID); err != nil || buffer.Muted || buffer.Kind == history.Server {
			continue
		}
		n := notification{m.Nick, excerpt(m.Text, 300), permalink(m), fmt.Sprint("buffer-", m.BufferID)}
		if !m.Is(history.Direct) {
			n.Title += " in " + m.Target
		}
		if m.Type == history.Action {
			n.Body = "* " + m.Nick + " " + n.Body
		}
		n.Title = irctext.Truncate(n.Title, 100)
		all = append(all, n)
	}
	return all
}

// push hands a notification to the push service of the caller's browser, if it has named one.
func (s *Server) push(ctx context.Context, c *bouncer.Caller, n notification) error {
	target, err := c.PushTarget()
	if target == nil {
		return err
	}
	key, err := s.pushKey()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, pushPatience)
	defer cancel()
	payload, _ := json.Marshal(n) // Strings always marshal.
	response, err := webpush.SendNotificationWithContext(ctx, payload,
		&webpush.Subscription{Endpoint: target.Endpoint, Keys: webpush.Keys{Auth: target.Auth, P256dh: target.P256dh}},
		&webpush.Options{HTTPClient: c.Dialer().HTTPClient(), TTL: int(pushLifetime.Seconds()), Urgency: webpush.UrgencyHigh,
			Subscriber: strings.Replace(target.Origin, "http:", "https:", 1), VAPIDPublicKey: key.public, VAPIDPrivateKey: key.private})
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // The endpoint is a secret.
	}
	if err != nil {
		return fault.New(fault.Unavailable, "the browser's push service could not be reached: %v", err)
	}
	response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusNotFound || status == http.StatusGone:
		if err := c.SetPushTarget(nil); err != nil {
			return err
		}
		return fault.New(fault.Conflict, "this browser's subscription has ended; turn notifications on again")
	case status >= http.StatusMultipleChoices:
		return fault.New(fault.Unavailable, "the browser's push service answered with status %d", status)
	}
	return nil
}
