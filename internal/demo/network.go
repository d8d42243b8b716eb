package main

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"gopkg.in/irc.v4"
)

const (
	capabilities = "server-time message-tags echo-message"
	chatInterval = 12 * time.Second
)

// client is lurker's connection to the network.
type client struct {
	conn net.Conn

	mu     sync.Mutex
	nick   string
	joined map[string]bool
}

var commands = map[string]func(*client, *irc.Message){
	"CAP": func(c *client, m *irc.Message) {
		if answer := map[string]string{"LS": "LS :" + capabilities, "REQ": "ACK :" + m.Trailing()}[m.Param(0)]; answer != "" {
			c.send(":aviary CAP * " + answer)
		}
	},
	"NICK": func(c *client, m *irc.Message) {
		if c.nick != "" {
			c.echo(m)
		}
		c.nick = m.Param(0)
	},
	"USER": func(c *client, _ *irc.Message) {
		c.reply("001 :Welcome to the aviary", "005 CHANMODES=b,k,l,imnst PREFIX=(ov)@+ :are supported",
			"372 :Everybody here is scripted, and all that they say is invented.", "376 :End of the message of the day")
		time.AfterFunc(time.Second, func() { c.play("wren", time.Now(), privateLine) })
	},
	"PING": func(c *client, m *irc.Message) { c.send(":aviary PONG aviary :" + m.Trailing()) },
	"JOIN": (*client).join,
	"PART": func(c *client, m *irc.Message) {
		delete(c.joined, m.Param(0))
		c.echo(m)
	},
	"PRIVMSG": func(c *client, m *irc.Message) {
		c.echo(m)
		if target := m.Param(0); !strings.HasPrefix(target, "#") {
			c.play(c.nick, time.Now(), target+" I am only a script, but that sounds right to me.")
		}
	},
	"MODE": func(c *client, m *irc.Message) {
		if m.Param(1) == "" {
			c.reply("324 " + m.Param(0) + " +nt")
		} else if m.Trailing() == "+b" {
			c.reply("367 "+m.Param(0)+" *!*@magpie.example heron", "368 "+m.Param(0)+" :End of the ban list")
		} else {
			c.echo(m)
		}
	},
	"WHOIS": func(c *client, m *irc.Message) {
		nick := m.Param(0)
		c.reply("311 "+nick+" "+nick+" nest.example * :A scripted bird", "319 "+nick+" :#tea #radio", "318 "+nick+" :End of WHOIS")
	},
	"LIST": func(c *client, _ *irc.Message) {
		for _, name := range slices.Sorted(maps.Keys(channels)) {
			c.reply(fmt.Sprintf("322 %s %d :%s", name, len(strings.Fields(members)), channels[name].topic))
		}
		c.reply("323 :End of the list")
	},
	"NOTICE": (*client).echo, "TAGMSG": (*client).echo, "TOPIC": (*client).echo, "KICK": (*client).echo,
}

func serve(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go (&client{conn: conn, joined: map[string]bool{}}).run()
	}
}

func (c *client) run() {
	defer c.conn.Close()
	for reader := irc.NewReader(c.conn); ; {
		m, err := reader.ReadMessage()
		if err != nil || m.Command == "QUIT" {
			return
		} else if handle := commands[m.Command]; handle != nil {
			c.mu.Lock()
			handle(c, m)
			c.mu.Unlock()
		}
	}
}

func (c *client) send(line string) bool {
	_, err := fmt.Fprint(c.conn, line, "\r\n")
	return err == nil
}

func (c *client) reply(replies ...string) {
	for _, reply := range replies {
		numeric, rest, _ := strings.Cut(reply, " ")
		c.send(":aviary " + numeric + " " + c.nick + " " + rest)
	}
}

func (c *client) echo(m *irc.Message) {
	m.Prefix, m.Tags = &irc.Prefix{Name: c.nick, User: "demo", Host: "nest.example"}, m.Tags.Copy()
	m.Tags["msgid"] = rand.Text()
	c.send(m.String())
}

func (c *client) join(m *irc.Message) {
	for name := range strings.SplitSeq(m.Param(0), ",") {
		channel := channels[name]
		c.joined[name] = true
		start := time.Now().Add(-time.Duration(len(channel.past)+1) * time.Minute)
		c.play(name, start, c.nick+" /JOIN")
		c.reply("332 "+name+" :"+channel.topic, "353 = "+name+" :@"+c.nick+" "+members, "366 "+name+" :End of NAMES")
		for i, line := range channel.past {
			c.play(name, start.Add(time.Duration(i+1)*time.Minute), line)
		}
		go c.chatter(name, channel.future)
	}
}

func (c *client) chatter(channel string, lines []string) {
	for _, line := range lines {
		time.Sleep(chatInterval)
		nick, _, _ := strings.Cut(line, " ")
		c.mu.Lock()
		present := c.joined[channel]
		c.mu.Unlock()
		if !present || !c.send("@+typing=active :"+nick+" TAGMSG "+channel) {
			return
		}
		time.Sleep(chatInterval / 4)
		c.play(channel, time.Now(), line)
	}
}

// play sends a line of the script.
func (c *client) play(target string, at time.Time, line string) {
	nick, text, _ := strings.Cut(line, " ")
	tags := irc.Tags{"time": at.UTC().Format("2006-01-02T15:04:05.000Z"), "msgid": rand.Text()}
	rest := "PRIVMSG " + target + " :" + text
	switch verb, argument, _ := strings.Cut(text, " "); verb {
	case "/JOIN", "/PART":
		rest = verb[1:] + " " + target
	case "/me":
		rest = "PRIVMSG " + target + " :\x01ACTION " + argument + "\x01"
	case "/ask":
		tags["msgid"], rest = target+"-question", "PRIVMSG "+target+" :"+argument
	case "/answer":
		tags["+draft/reply"], rest = target+"-question", "PRIVMSG "+target+" :"+argument
	case "/react":
		tags["+draft/reply"], tags["+draft/react"], rest = target+"-question", argument, "TAGMSG "+target
	}
	c.send("@" + tags.String() + " :" + nick + "!" + nick + "@nest.example " + rest)
}
