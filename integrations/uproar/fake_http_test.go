package uproar_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

var perMinute = map[string]int{"write": 30, "edit": 90, "typing": 120, "read": 60, "mcp": 120, "address": 300}

// answer is a status and a JSON body.
type answer struct {
	status int
	body   any
}

func ok(body any) answer { return answer{http.StatusOK, body} }

func refusal(status int, why string) answer { return answer{status, object{"error": why}} }

func tooSoon(why string, wait time.Duration) answer {
	return answer{http.StatusTooManyRequests, object{"error": why, "retry_after": math.Ceil(wait.Seconds())}}
}

var notFound = refusal(http.StatusNotFound, "not found")

func marshal(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

func (a answer) write(w http.ResponseWriter) {
	if body, _ := a.body.(object); body["retry_after"] != nil {
		w.Header().Set("Retry-After", fmt.Sprint(body["retry_after"]))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(a.status)
	fmt.Fprint(w, marshal(a.body))
}

// isOver counts a request against a budget.
func (f *fake) isOver(budget string) bool {
	start := time.Now().Add(-f.minute)
	if f.FixedWindows {
		start = time.Now().Truncate(f.minute)
	}
	f.windows[budget] = slices.DeleteFunc(f.windows[budget], func(at time.Time) bool { return at.Before(start) })
	if len(f.windows[budget]) >= perMinute[budget] {
		f.limited = append(f.limited, budget)
		return true
	}
	f.windows[budget] = append(f.windows[budget], time.Now())
	return false
}

// exhaust uses up a budget, as another program with the bot's token would.
func (f *fake) exhaust(budget string) {
	f.with(func() { f.windows[budget] = slices.Repeat([]time.Time{time.Now()}, perMinute[budget]) })
}

func (f *fake) refusedForRate() (budgets []string) {
	f.with(func() { budgets = slices.Clone(f.limited) })
	return budgets
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (f *fake) routes() http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(*http.Request, object) answer) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			var body object
			var a answer
			_ = json.NewDecoder(r.Body).Decode(&body) // A GET has none.
			f.with(func() { a = serve(r, body) })
			a.write(w)
		})
	}
	base := "/api/bots/" + f.botID
	handle("POST "+base+"/{token}", f.serveExecute)
	handle("GET "+base+"/{what}", f.serveRead)
	handle("GET "+base+"/{what}/{id}", f.serveRead)
	handle("POST /mcp", f.serveMCP)
	handle("/", func(r *http.Request, _ object) answer {
		return answer{http.StatusNotFound, object{"error": "no API route for " + r.URL.Path, "code": "unknown_route"}}
	})
	mux.HandleFunc("GET "+base+"/stream", f.serveStream)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		intercept, isDown, isOver := f.Intercept, f.Down, f.isOver("address")
		f.mu.Unlock()
		switch {
		case isDown:
			http.Error(w, "<html>Bad Gateway</html>", http.StatusBadGateway)
		case isOver:
			refusal(http.StatusTooManyRequests, "rate limit exceeded").write(w)
		case intercept != nil:
			intercept(w, r, mux)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

// intercept takes over the requests that fit, until the next call.
func (f *fake) intercept(fits func(*http.Request) bool, handle func(http.ResponseWriter, *http.Request, http.Handler)) {
	f.with(func() {
		f.Intercept = func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
			if fits(r) {
				handle(w, r, serve)
			} else {
				serve.ServeHTTP(w, r)
			}
		}
	})
}

func (f *fake) behave() { f.with(func() { f.Intercept = nil }) }

func isMCP(r *http.Request) bool { return r.URL.Path == "/mcp" }

func isAction(action string) func(*http.Request) bool {
	return func(r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		return !isMCP(r) && bytes.Contains(body, []byte(`"action":"`+action+`"`))
	}
}

var isSend = isAction("send")

func (f *fake) serveExecute(r *http.Request, body object) answer {
	if f.actions = append(f.actions, body); r.PathValue("token") != f.Token {
		return notFound
	}
	return f.execute(cmp.Or(text(body["action"]), "send"), body)
}

func (f *fake) execute(action string, a object) answer {
	budget := "write"
	if action == "edit" || action == "typing" {
		budget = action
	}
	if f.Paused {
		return refusal(http.StatusForbidden, "bot is paused")
	} else if f.isOver(budget) {
		return tooSoon("rate limit exceeded", f.minute)
	}
	switch m := f.message(a["message_id"]); {
	case action == "send":
		return f.send(a)
	case action == "open_dm":
		return f.openDM(a["target_user_id"])
	case action == "typing" || strings.HasPrefix(action, "mem_"):
		return ok(object{"status": "ok"})
	case m == nil:
		return notFound
	case action == "edit":
		f.rewrite(m, text(a["content"]))
		return ok(f.render(m))
	case action == "delete":
		f.remove(m)
		return ok(object{"status": "deleted"})
	case action == "react":
		f.publish("reaction_add", reaction(f.bot, m, text(a["emoji"])))
	case action == "unreact":
		f.publish("reaction_remove", reaction(f.bot, m, text(a["emoji"])))
	}
	return ok(object{"status": "ok"})
}

func (f *fake) send(a object) answer {
	m := &message{author: f.bot, channel: f.channel(a["channel_id"]), content: strings.TrimSpace(text(a["content"])),
		replyTo: text(a["reply_to"]), displayName: text(a["display_name"]), extra: object{}}
	length := utf8.RuneCountInString(m.content)
	if f.CountsBytes {
		length = len(m.content)
	}
	switch parent := f.message(m.replyTo); {
	case m.channel == nil:
		return refusal(http.StatusBadRequest, "invalid channel")
	case length == 0 || length > cmp.Or(f.ContentLimit, 4000):
		return refusal(http.StatusBadRequest, "content is empty or too long")
	case m.displayName != "" && len(m.displayName) < f.ShortestName:
		return refusal(http.StatusBadRequest, "invalid display_name")
	case m.replyTo != "" && (parent == nil || parent.channel != m.channel):
		return refusal(http.StatusBadRequest, "invalid reply_to message")
	case m.channel.isArchived:
		return refusal(http.StatusForbidden, "channel is archived")
	case time.Since(m.channel.lastPostOfBot) < m.channel.slowmode:
		f.limited = append(f.limited, "slowmode")
		return tooSoon("slowmode active", m.channel.slowmode-time.Since(m.channel.lastPostOfBot))
	}
	m.channel.lastPostOfBot = time.Now()
	f.create(m) // The echo is on its way before the answer.
	return answer{http.StatusCreated, f.render(m)}
}

func (f *fake) openDM(userID any) answer {
	peer := find(f.house.members, func(u *user) bool { return u.id == userID })
	if peer == nil {
		return notFound
	}
	dm := find(f.channels, func(c *channel) bool { return c.peer == peer })
	if dm == nil {
		dm = &channel{id: newID(), peer: peer}
		f.channels = append(f.channels, dm)
	}
	return ok(dm.object())
}

func (f *fake) serveRead(r *http.Request, _ object) answer {
	if bearer(r) != f.Token {
		return refusal(http.StatusUnauthorized, "invalid token")
	}
	return f.read(r.PathValue("what"), r.PathValue("id"), r.URL.Query())
}

func (f *fake) read(what, id string, query url.Values) answer {
	if f.isOver("read") {
		return tooSoon("rate limit exceeded", f.minute)
	}
	list := []object{}
	switch s := find(f.servers, func(s *server) bool { return s.id == query.Get("server_id") }); {
	case what == "events":
		return f.pull(query.Get("since"))
	case what == "messages":
		return f.history(query)
	case what == "servers":
		for _, s := range f.servers {
			list = append(list, object{"id": s.id, "name": s.name})
		}
		return ok(list)
	case what == "channels" && f.channel(id) != nil:
		o := f.channel(id).object()
		if o["is_dm"] == true {
			o["is_group"] = f.channel(id).isGroup
		}
		return ok(o)
	case s == nil:
		return notFound
	case what == "channels":
		for _, c := range f.channels {
			if c.server == s && !c.isGone {
				list = append(list, c.object())
			}
		}
	case what == "members":
		for _, member := range s.members {
			list = append(list, member.object())
		}
	}
	if offset, _ := strconv.Atoi(query.Get("offset")); f.ListPage > 0 {
		list = list[min(offset, len(list)):min(offset+f.ListPage, len(list))]
	}
	return ok(list)
}

func (f *fake) history(query url.Values) answer {
	where, before := f.channel(query.Get("channel_id")), f.message(query.Get("before"))
	limit, _ := strconv.Atoi(cmp.Or(query.Get("limit"), "50"))
	if where == nil {
		return notFound
	} else if limit < 1 || limit > 100 || query.Has("before") && (before == nil || before.channel != where) {
		return refusal(http.StatusBadRequest, "invalid cursor or limit")
	}
	list := []object{}
	for _, m := range slices.Backward(f.messages) {
		if m.channel == where && m.isShown() && len(list) < limit && (before == nil || m.at.Before(before.at)) {
			list = append(list, f.render(m))
		}
	}
	return ok(list)
}

// pull has a cursor of two parts: a time for the messages, and a place in the outbox.
func (f *fake) pull(since string) answer {
	events := []object{}
	page := func(at time.Time, sequence int) answer {
		return ok(object{"events": events, "cursor": fmt.Sprint(at.Format(time.RFC3339Nano), "|", sequence)})
	}
	if since == "" {
		return page(f.now(), len(f.outbox))
	}
	clock, number, _ := strings.Cut(since, "|")
	at, err := time.Parse(time.RFC3339Nano, clock)
	sequence, _ := strconv.Atoi(cmp.Or(number, strconv.Itoa(len(f.outbox))))
	isForgotten := func(at time.Time) bool { return f.Retention > 0 && time.Since(at) > f.Retention }
	if err != nil {
		return refusal(http.StatusBadRequest, "invalid cursor")
	}
	size := cmp.Or(f.PullPage, 100)
	for _, m := range f.messages {
		if !m.at.After(at) || len(events) == size {
			continue
		} else if isForgotten(m.at) && f.RefusesOldCursor {
			return refusal(http.StatusBadRequest, "invalid cursor")
		}
		if at = m.at; m.isShown() && !isForgotten(m.at) && (!m.isInPause || !f.PullSkipsPause) && (!f.FiltersPull || f.mentionsBot(m.content)) {
			events = append(events, object{"type": "message_create", "data": f.render(m)})
		}
	}
	for end := min(sequence+size, len(f.outbox)); sequence < end; sequence++ {
		if e := f.outbox[sequence]; !isForgotten(e.at) {
			events = append(events, object{"type": e.kind, "data": e.data})
		}
	}
	if f.PullNewestFirst {
		slices.Reverse(events)
	}
	if len(events) == 0 {
		f.emptyPulls++
	}
	return page(at, sequence)
}

func (f *fake) mentionsBot(content string) bool { return strings.Contains(content, mention(f.bot)) }
