package uproar

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"gopkg.in/irc.v4"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/history"
	"lurker/integrations/uproar/api"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// The keys of what a link keeps.
const (
	directoryKey = "directory"
	cursorKey    = "cursor"
	catalogueKey = "tools"
	pairsKey     = "relays"
	untimedKey   = "untimed"
)

var (
	support = irctext.DefaultSupport.With("CASEMAPPING=rfc7613", "CHANTYPES=#", "NETWORK=Uproar", "UTF8ONLY")
	caps    = map[string]bool{"message-tags": true, "echo-message": true, "server-time": true}
)

// conn is the [link.Link] of one bot.
type conn struct {
	host      bouncer.IntegrationHost
	api       *api.Client
	allWrites bool

	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	status      atomic.Pointer[link.Status]
	catalogue   atomic.Pointer[[]link.Tool]
	directory   directory
	outbox      outbox
	shutOut     chan error // tells the session that the token is revoked, or the bot paused
	stale       signal     // servers, channels or members have changed
	cursor      cursor     // owned by the session
	newestFirst bool       // is how pulls have been seen to run; owned by the session

	// turn is held while an event is taken in, and from a post until its answer is, unless that is slow. So the
	// echo of a post comes second, and is known for what it is even where the bot is masked.
	turn      sync.Mutex
	seen      recent  // the ids of messages that were stored or deleted
	edited    recent  // when a message got the text that is stored
	unsettled []*post // that have no answer
	timers    map[string]timerCheck
	untimed   []untimed
}

// signal wakes a goroutine once, however often it is raised meanwhile.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) take() (wasRaised bool) {
	select {
	case <-s:
		return true
	default:
		return false
	}
}

func open(d *Driver, settings link.Settings, host bouncer.IntegrationHost) *conn {
	c := &conn{
		host: host, api: d.client(botOf(settings), host.Dialer()), allWrites: settings.AllWrites,
		shutOut: make(chan error, 1), stale: make(signal, 1), timers: map[string]timerCheck{},
		outbox: outbox{queue: make(chan *job, maxQueued)},
	}
	c.ctx, c.stop = context.WithCancel(context.Background())
	var pairs []Pair
	c.catalogue.Store(new([]link.Tool))
	for key, value := range map[string]any{
		directoryKey: &c.directory.known, cursorKey: &c.cursor, catalogueKey: c.catalogue.Load(), pairsKey: &pairs, untimedKey: &c.untimed,
	} {
		if err := host.Load(key, value); err != nil {
			host.Log().Error("could not read a link's state", "key", key, "error", err)
		}
	}
	if c.directory.belongTo(c.api.ID) {
		c.cursor = cursor{}
	}
	c.status.Store(&link.Status{State: link.Connecting, Nick: cmp.Or(c.directory.known.Nick, settings.Nick), Support: support, Caps: caps})
	c.startRelays(pairs) // First, since they know of the posts whose echo a crash has cut off.
	c.start(c.stayConnected)
	c.start(c.work)
	return c
}

// start runs a worker that lasts as long as the link, and runs it anew after a panic.
func (c *conn) start(worker func()) {
	run := func() error {
		worker()
		return nil
	}
	c.workers.Go(func() {
		for again := true; again; {
			again = fault.Contain(run) != nil && api.Sleep(c.ctx, api.Minute/30) == nil
		}
	})
}

// Status implements [link.Link].
func (c *conn) Status() *link.Status { return c.status.Load() }

// Channels implements [link.Link].
func (c *conn) Channels(_ context.Context, names ...string) ([]*link.Channel, error) {
	return c.directory.channels(c.Status().Nick, names), nil
}

// Close implements [link.Link].
func (c *conn) Close(string) {
	c.stop()
	c.workers.Wait()
	c.saveDirectory(context.Background())
	c.api.HTTP.CloseIdleConnections()
}

// lingering returns a context that outlasts the link by a moment, so that closing does not leave the
// fate of a message on its way unknown.
func (c *conn) lingering() (context.Context, func()) {
	const moment = 3 * time.Second
	ctx, cancel := context.WithCancel(context.Background())
	release := context.AfterFunc(c.ctx, func() { time.AfterFunc(moment, cancel) })
	return ctx, func() {
		release()
		cancel()
	}
}

// inTurn gives the turn back even if work panics.
func (c *conn) inTurn(work func()) {
	c.turn.Lock()
	defer c.turn.Unlock()
	work()
}

func (c *conn) isConnected() bool { return c.Status().State == link.Connected }

// changeStatus publishes a change, if it is one.
func (c *conn) changeStatus(change func(*link.Status)) {
	c.turn.Lock()
	defer c.turn.Unlock()
	old := c.Status()
	next := *old
	if change(&next); next.State == old.State && next.Error == old.Error && next.Nick == old.Nick {
		return
	}
	c.status.Store(&next)
	event := &link.Event{Status: &next}
	if next.Nick != old.Nick && old.State == link.Connected {
		event.Line = &irc.Message{Prefix: &irc.Prefix{Name: old.Nick}, Command: "NICK", Params: []string{next.Nick}}
	}
	if next.Error != old.Error && next.Error != "" {
		c.host.Log().Warn("Uproar is not connected", "error", next.Error)
		event.Messages = []*history.Message{{Kind: history.Server, Type: history.Error, Time: time.Now(), Text: next.Error}}
	}
	c.host.Emit(event)
}

// remark puts a word of the link's own into a buffer.
func (c *conn) remark(p place, placement history.Placement, text string) {
	row := c.row(p, history.Notice, text)
	row.Nick, row.Placement = remarker, placement
	c.host.Emit(&link.Event{Messages: []*history.Message{row}, Line: c.lineOf(p, row)})
}

const remarker = "*uproar"

func (c *conn) save(key string, value any) {
	if err := c.host.Save(key, value); err != nil {
		c.host.Log().Error("could not store a link's state", "key", key, "error", err)
	}
}

// saveDirectory waits for history first, since the directory says what has been fetched into it.
func (c *conn) saveDirectory(ctx context.Context) {
	c.turn.Lock()
	defer c.turn.Unlock()
	if c.directory.isChanged() && c.host.Sync(ctx) == nil {
		c.save(directoryKey, c.directory.takeChanges())
	}
}
