package uproar_test

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"lurker/internal/rig"
)

// quirks has a switch for each thing that Uproar's documents leave open or contradict, and that lurker can meet.
// The zero value is their plainest reading.
type quirks struct {
	// The socket.
	AcksSubscribe    bool          // with a frame that may come before ready
	SilentAtFirst    bool          // no events until a subscription
	IgnoresSubscribe bool          // every type of event comes
	IdleTimeout      time.Duration // closes a socket that has sent no message for this long
	CloseCode        int           // 0 cuts the connection without one
	SocketCap        int           // 0 is no limit, and -1 no socket
	FiltersSocket    bool          // delivery_mentions_only binds it

	// The pull and the lists.
	FiltersPull      bool
	Retention        time.Duration // older events are forgotten
	RefusesOldCursor bool          // instead of skipping what is forgotten
	PullPage         int           // 100 by default
	PullNewestFirst  bool
	PullSkipsPause   bool // what was said in a pause never comes as an event
	ListPage         int  // channels and members come in pages of this size, and not whole

	// Messages.
	CarriesReactions  bool
	CarriesExpiry     bool
	OmitsMentions     bool
	AttachmentsAsText bool
	DeleteByID        bool // message_delete has id for message_id
	BareChannelLinks  bool // #name, and not #name[[id]]
	ShortestName      int  // of a display_name
	HidesDisplayName  bool // in the echo
	ContentLimit      int  // 4000 by default
	CountsBytes       bool

	// Limits and MCP.
	FixedWindows      bool
	ToolsPage         int
	OtherToolNames    bool // for those that the documents do not name
	NoStructuredValue bool
}

type object = map[string]any

type user struct {
	id, username, displayName string
	isBot                     bool
}

func (u *user) object() object {
	return object{"user_id": u.id, "username": u.username, "display_name": u.displayName, "nickname": nil, "avatar_url": nil}
}

type server struct {
	id, name string
	members  []*user
}

type channel struct {
	id, name, topic    string
	server             *server // nil for a DM
	peer               *user
	isGroup, isMasked  bool
	isArchived, isGone bool
	slowmode, timer    time.Duration
	lastPostOfBot      time.Time
}

type message struct {
	id, content, replyTo, displayName string
	channel                           *channel
	author                            *user
	at                                time.Time
	extra                             object
	isDeleted, isInPause              bool
}

// event is an entry of the outbox, which holds all but new messages.
type event struct {
	kind string
	data object
	at   time.Time
}

// fake is an Uproar on loopback, with one bot. At first that is in the server "Tea House" with alice and bob,
// which has the channel general. Its exported fields may be changed inside [fake.with].
type fake struct {
	quirks
	Token, ReadToken, WriteToken string
	Paused, Down                 bool
	// Intercept may answer a request by itself, or call serve. It runs without the lock.
	Intercept func(w http.ResponseWriter, r *http.Request, serve http.Handler)

	t               testing.TB
	url, botID      string
	minute          time.Duration
	bot, alice, bob *user
	house           *server
	general         *channel

	mu       sync.Mutex
	clock    time.Time
	servers  []*server
	channels []*channel
	messages []*message
	outbox   []event
	sockets  []*socket
	windows  map[string][]time.Time
	limited  []string // the requests that were refused for their rate
	actions  []object // that came to the execute endpoint
	calls    []toolCall

	emptyPulls int
}

func newID() string {
	b := make([]byte, 16)
	rand.Read(b)
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func newUser(username string) *user {
	return &user{id: newID(), username: username, displayName: strings.ToUpper(username[:1]) + username[1:] + " B."}
}

func newBot(name string) *user {
	id := newID()
	return &user{id, "bot." + id[:8], name, true}
}

func newFake(t testing.TB, minute time.Duration, q quirks) *fake {
	f := &fake{quirks: q, t: t, minute: minute, botID: newID(), Token: rand.Text(), ReadToken: rand.Text(), WriteToken: rand.Text(),
		bot: newBot("Wren"), alice: newUser("alice"), bob: newUser("bob"), windows: map[string][]time.Time{}}
	f.house = f.addServer("Tea House")
	f.general = f.addChannel(&channel{server: f.house, name: "general", topic: "All about **tea**"})
	listener := httptest.NewServer(f.routes())
	f.url = listener.URL
	t.Cleanup(func() {
		f.dropSockets()
		listener.CloseClientConnections()
		listener.Close()
	})
	return f
}

func (f *fake) with(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fake) botURL() (url string) {
	f.with(func() { url = f.url + "/api/bots/" + f.botID + "/" + f.Token })
	return url
}

func (f *fake) addServer(name string) *server {
	s := &server{newID(), name, []*user{f.bot, f.alice, f.bob}}
	f.with(func() { f.servers = append(f.servers, s) })
	return s
}

func (f *fake) addChannel(c *channel) *channel {
	c.id = newID()
	f.with(func() { f.channels = append(f.channels, c) })
	return c
}

// change makes a change that the bot hears of as an event of this type.
func (f *fake) change(kind string, change func()) {
	f.with(func() {
		change()
		f.publish(kind, object{"server_id": f.house.id})
	})
}

// now never gives a time twice.
func (f *fake) now() time.Time {
	if now := time.Now().UTC().Truncate(time.Microsecond); now.After(f.clock) {
		f.clock = now
	} else {
		f.clock = f.clock.Add(time.Microsecond)
	}
	return f.clock
}

// say posts a message, with further fields as name, value, name, value.
func (f *fake) say(author *user, where *channel, content string, fields ...any) *message {
	m := &message{author: author, channel: where, content: content, extra: rig.Object(fields...)}
	f.with(func() { f.create(m) })
	return m
}

func (f *fake) create(m *message) {
	m.id, m.at, m.isInPause = newID(), f.now(), f.Paused
	f.messages = append(f.messages, m)
	f.broadcast("message_create", f.render(m))
}

func (f *fake) publish(kind string, data object) {
	f.outbox = append(f.outbox, event{kind, data, f.now()})
	f.broadcast(kind, data)
}

func (f *fake) edit(m *message, content string) { f.with(func() { f.rewrite(m, content) }) }

func (f *fake) rewrite(m *message, content string) {
	m.content, m.extra["edited_at"] = content, f.now()
	f.publish("message_edit", f.render(m))
}

func (f *fake) delete(m *message) { f.with(func() { f.remove(m) }) }

func (f *fake) remove(m *message) {
	key := "message_id"
	if m.isDeleted = true; f.DeleteByID {
		key = "id"
	}
	f.publish("message_delete", object{key: m.id, "channel_id": m.channel.id})
}

func (f *fake) react(kind string, who *user, m *message, emoji string) {
	f.with(func() { f.publish(kind, reaction(who, m, emoji)) })
}

func reaction(who *user, m *message, emoji string) object {
	return object{"message_id": m.id, "channel_id": m.channel.id, "user_id": who.id, "emoji": emoji}
}

func mention(u *user) string { return "@user[[" + u.id + "]]" }

func (f *fake) linkTo(c *channel) string {
	if f.BareChannelLinks {
		return "#" + c.name
	}
	return "#" + c.name + "[[" + c.id + "]]"
}

func (m *message) isShown() bool {
	return !m.isDeleted && !m.channel.isGone && (m.channel.timer == 0 || time.Since(m.at) < m.channel.timer)
}

func (f *fake) render(m *message) object {
	o := m.author.object()
	maps.Copy(o, object{"id": m.id, "channel_id": m.channel.id, "is_bot": m.author.isBot, "content": m.content,
		"created_at": m.at, "edited_at": nil, "reply_to": nil})
	if m.replyTo != "" {
		o["reply_to"] = m.replyTo
	}
	if m.displayName != "" && !f.HidesDisplayName {
		o["display_name"] = m.displayName
	}
	if m.channel.isMasked {
		maps.Copy(o, object{"user_id": "mask-" + m.author.id[30:], "username": "anon", "display_name": "Quiet Heron " + m.author.id[34:], "is_bot": false})
	}
	if m.channel.server != nil {
		o["server_id"] = m.channel.server.id
		var mentions []object
		for _, member := range m.channel.server.members {
			o["content"] = strings.ReplaceAll(text(o["content"]), "@"+member.username, mention(member))
			if strings.Contains(text(o["content"]), mention(member)) {
				mentions = append(mentions, member.object())
			}
		}
		if mentions != nil && !f.OmitsMentions {
			o["mentions"] = mentions
		}
	}
	if f.CarriesReactions {
		o["reactions"] = []object{{"emoji": "🍵", "count": 0}}
	}
	if f.CarriesExpiry && m.channel.timer > 0 {
		o["expires_at"] = m.at.Add(m.channel.timer)
	}
	if maps.Copy(o, m.extra); o["attachments"] != nil && f.AttachmentsAsText {
		o["attachments"] = marshal(o["attachments"])
	}
	return o
}

func (c *channel) object() object {
	o := object{"id": c.id, "name": c.name, "topic": c.topic, "server_id": nil, "is_dm": c.server == nil,
		"is_archived": c.isArchived, "is_anonymous": c.isMasked}
	if c.server != nil {
		o["server_id"] = c.server.id
	} else {
		o["member_count"] = 2
	}
	return o
}

func find[T any](all []*T, fits func(*T) bool) *T {
	if at := slices.IndexFunc(all, fits); at >= 0 {
		return all[at]
	}
	return nil
}

func (f *fake) channel(id any) *channel {
	return find(f.channels, func(c *channel) bool { return c.id == id && !c.isGone })
}

func (f *fake) message(id any) *message {
	return find(f.messages, func(m *message) bool { return m.id == id && m.isShown() })
}

// posts returns what the bot has said in a channel, each with any display name and a colon before it.
func (f *fake) posts(where *channel) (posts []string) {
	f.with(func() {
		for _, m := range f.messages {
			if m.author == f.bot && m.channel == where {
				posts = append(posts, strings.TrimPrefix(m.displayName+": ", ": ")+m.content)
			}
		}
	})
	return posts
}

func (f *fake) awaitPosts(where *channel, posts ...string) {
	f.t.Helper()
	rig.Becomes(f.t, func() []string { return f.posts(where) }, posts)
}

// executed returns the requests of one action that have come to the execute endpoint, refused or not.
func (f *fake) executed(action string) (requests []object) {
	f.with(func() {
		requests = slices.DeleteFunc(slices.Clone(f.actions), func(o object) bool { return cmp.Or(text(o["action"]), "send") != action })
	})
	return requests
}

func text(value any) string {
	s, _ := value.(string)
	return s
}
