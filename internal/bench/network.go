package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	serverSource   = ":irc.bench.example"
	channelTopic   = "Chat for the benchmark"
	listedChannels = 20_000
)

// A network is the IRC server that one bouncer connects to.
type network struct {
	port  string
	chat  *script
	pongs chan struct{}

	mu                           sync.Mutex
	conn                         net.Conn
	caps                         []string
	joined                       map[string]bool
	named, negotiating, welcomed bool
	// clock is the index of the last line sent. Replies carry its time, so that
	// months-old chat is live traffic to the bouncer, and no replay.
	clock int
}

var serverCommands = map[string]func(*network, ircMessage){
	"CAP":  (*network).onCap,
	"USER": func(n *network, _ ircMessage) { n.named = true },
	"JOIN": (*network).onJoin,
	"PING": func(n *network, m ircMessage) {
		n.reply(serverSource + " PONG " + serverSource[1:] + " :" + m.param(0))
	},
	"WHO":  func(n *network, m ircMessage) { n.numeric("315", m.param(0)+" :End of WHO") },
	"MODE": (*network).onMode,
	"PART": func(n *network, m ircMessage) {
		delete(n.joined, m.param(0))
		n.echo(m)
	},
	"NICK": func(n *network, m ircMessage) {
		if n.welcomed {
			n.echo(m)
		}
	},
	"TOPIC": (*network).echo,
	"AWAY":  func(n *network, _ ircMessage) { n.numeric("306", ":You are away") },
	"PONG":  func(n *network, _ ircMessage) { n.pongs <- struct{}{} },
	"WHOIS": func(n *network, m ircMessage) {
		n.numeric("311", m.param(0)+" user host.example * :Somebody")
		n.numeric("318", m.param(0)+" :End of WHOIS")
	},
	"LIST": func(n *network, _ ircMessage) {
		for i := range listedChannels {
			n.numeric("322", fmt.Sprintf("#listed%d %d :%s", i, i%500, channelTopic))
		}
		n.numeric("323", ":End of LIST")
	},
	"QUIT": func(n *network, _ ircMessage) { _ = n.conn.Close() },
}

// startNetwork serves until ctx ends.
func startNetwork(ctx context.Context, chat *script) (*network, error) {
	listener, port, err := listen(ctx)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	n := &network{port: port, chat: chat, pongs: make(chan struct{}, 1), joined: map[string]bool{}, clock: -1}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			n.serve(conn)
		}
	}()
	return n, nil
}

func (n *network) serve(conn net.Conn) {
	// With little in flight, the wait for the last line is short, and so is the polling that slows the bouncer.
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetWriteBuffer(128 << 10)
	}
	n.mu.Lock()
	n.conn, n.caps, n.joined = conn, nil, map[string]bool{}
	n.named, n.negotiating, n.welcomed = false, false, false
	n.mu.Unlock()
	defer n.hangUp()
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		m := parseIRC(lines.Text())
		n.mu.Lock()
		if handle := serverCommands[m.command]; handle != nil {
			handle(n, m)
		}
		if n.named && !n.negotiating && !n.welcomed {
			n.welcome()
		}
		n.mu.Unlock()
	}
}

func (n *network) hangUp() {
	n.mu.Lock()
	defer n.mu.Unlock()
	_ = n.conn.Close()
	clear(n.joined)
}

func (n *network) onCap(m ircMessage) {
	switch m.param(0) {
	case "LS":
		n.negotiating = true
		n.reply(serverSource + " CAP * LS :message-tags server-time")
	case "REQ":
		n.caps = append(n.caps, strings.Fields(m.param(1))...)
		n.reply(serverSource + " CAP * ACK :" + m.param(1))
	case "END":
		n.negotiating = false
	}
}

func (n *network) welcome() {
	n.welcomed = true
	n.numeric("001", ":Welcome")
	n.numeric("004", serverSource[1:]+" bench i bklnotv")
	n.numeric("005", "CASEMAPPING=ascii CHANTYPES=# PREFIX=(ov)@+ CHANMODES=b,k,l,nt NETWORK=Bench :are supported")
	n.numeric("422", ":No MOTD")
}

func (n *network) onJoin(m ircMessage) {
	for channel := range strings.SplitSeq(m.param(0), ",") {
		if n.joined[channel] {
			continue
		}
		n.joined[channel] = true
		n.reply(mask(ownNick) + " JOIN " + channel)
		n.numeric("332", channel+" :"+channelTopic)
		for names := range slices.Chunk(n.chat.members, 20) {
			n.numeric("353", "= "+channel+" :"+strings.Join(names, " "))
		}
		n.numeric("366", channel+" :End of NAMES")
	}
}

func (n *network) onMode(m ircMessage) {
	switch {
	case !n.joined[m.param(0)]:
	case len(m.params) == 1:
		n.numeric("324", m.param(0)+" +nt")
	case strings.TrimPrefix(m.param(1), "+") == "b" && len(m.params) == 2:
		n.numeric("367", m.param(0)+" *!*@spam.example")
		n.numeric("368", m.param(0)+" :End of ban list")
	default:
		n.echo(m)
	}
}

// echo grants a command.
func (n *network) echo(m ircMessage) {
	last := len(m.params) - 1
	n.reply(strings.Join(slices.Concat([]string{mask(ownNick), m.command}, m.params[:last], []string{":" + m.params[last]}), " "))
}

func (n *network) numeric(code, rest string) {
	n.reply(serverSource + " " + code + " " + ownNick + " " + rest)
}

// reply leaves a broken link for the next pour to report.
func (n *network) reply(text string) {
	_ = n.write([]byte(n.chat.tags(n.clock, n.caps, nil) + text + "\r\n"))
}

func (n *network) write(wire []byte) error {
	if err := n.conn.SetWriteDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	_, err := n.conn.Write(wire)
	return err
}

func (n *network) allJoined() (bool, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.joined) >= len(n.chat.channels), nil
}

// render prepares the script up to line end, with the tags that the bouncer asked for.
func (n *network) render(end int) []chunk {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.chat.render(n.clock+1, end, n.caps)
}

// afterword prepares one more line of chat, for when the script is over.
func (n *network) afterword(text string) chunk {
	return n.later(privmsg(line{remark{rareNick, text}, busyChannel}))
}

// later prepares any lines for when the script is over.
func (n *network) later(lines ...string) chunk {
	n.mu.Lock()
	defer n.mu.Unlock()
	// The clock stands still, since going on at the script's pace would run into the future.
	c, tags := chunk{last: n.clock}, n.chat.tags(n.clock, n.caps, nil)
	for _, text := range lines {
		c.wire = append(c.wire, tags+text+"\r\n"...)
	}
	return c
}

// ping waits until the bouncer has read all that was sent.
func (n *network) ping(ctx context.Context) error {
	if err := n.pour(n.later("PING :bench")); err != nil {
		return err
	}
	select {
	case <-n.pongs:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// pour sends chunks as fast as the bouncer takes them.
func (n *network) pour(chunks ...chunk) error {
	for _, c := range chunks {
		n.mu.Lock()
		err := n.write(c.wire)
		n.clock = c.last
		n.mu.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}
