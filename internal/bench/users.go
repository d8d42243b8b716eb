package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"lurker/bouncer/link"
	"lurker/internal/accounts"
)

// What each user of -users has, and what they all hear together.
const (
	userNetworks   = 2
	userChannels   = 20 // on each network
	userMembers    = 50 // in each channel
	linesPerSecond = 2_000
)

func usersHeading(users, lines int, corpusName string) string {
	return fmt.Sprintf("%s users, each with %d networks of %d channels of %d members and with %s lines of history, "+
		"hearing %s lines a second of %s in all, on %s.\n", number(float64(users)), userNetworks, userChannels, userMembers,
		number(float64(linesOfEach(users, lines))), number(linesPerSecond), corpusName, hardware())
}

func linesOfEach(users, lines int) int { return max(pageLines, lines/users) }

// A population is one lurker's users, each with networks of their own.
type population struct {
	trial
	networks []*network
	tokens   []string
	history  int // lines, of each user
}

// measureUsers also returns the figures from before a failure.
func measureUsers(ctx context.Context, binary string, source corpus, users, lines int, duration time.Duration) ([]figure, error) {
	chat, err := newScript(source, max(minLines, len(source.remarks)), time.Now())
	if err != nil {
		return nil, err
	}
	chat.channels, chat.members = chat.channels[:userChannels], chat.members[:userMembers]
	p := &population{trial: trial{chat: chat, sampling: sampling{duration: duration / 30}}, history: linesOfEach(users, lines)}
	// The networks come first, or one of so many would take a port that the arena has found free.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for range users * userNetworks {
		n, err := startNetwork(ctx, chat)
		if err != nil {
			return nil, err
		}
		p.networks = append(p.networks, n)
	}
	err = p.inArena(ctx, func(ctx context.Context) error {
		p.access = lurkerAccess(binary, p.arena)
		if err := p.enrol(ctx, users); err != nil {
			return err
		}
		return p.run(ctx, duration)
	})
	return p.figures, err
}

// enrol writes the accounts itself, since four commands for each user would take minutes.
func (p *population) enrol(ctx context.Context, users int) (err error) {
	store, err := accounts.Open(ctx, p.dataDir, "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	var memory link.Memory
	for _, channel := range p.chat.channels {
		memory.Channels = append(memory.Channels, link.SavedChannel{Name: channel, Join: true})
	}
	for i := range users {
		name, password := fmt.Sprint("user", i), ""
		if i == 0 { // Only one signs in, since hashing is slow.
			password, p.ircPass = p.password, name+"/net0:"+p.password
		}
		user, err := store.AddUser(name, password, false)
		if err != nil {
			return err
		}
		for j, n := range p.networks[i*userNetworks:][:userNetworks] {
			if err := store.SaveNetwork(&accounts.Network{UserID: user.ID, Name: fmt.Sprint("net", j), Trusted: true, Memory: memory,
				Settings: link.Settings{URL: "irc://" + loopback + ":" + n.port, Nick: ownNick, SendRate: 1000}}); err != nil {
				return err
			}
		}
		token, err := store.CreateToken(user.ID, "bench", accounts.Rights{Scope: accounts.Read})
		if p.tokens = append(p.tokens, token); err != nil {
			return err
		}
	}
	return nil
}

func (p *population) run(ctx context.Context, duration time.Duration) error {
	log.Printf("%d users: starting", len(p.tokens))
	err := p.timeOnce(ctx, "First start, until all have joined", timed(func() error {
		err := p.serve(ctx)
		for i := 0; i < len(p.networks) && err == nil; i++ {
			err = await(ctx, "all to join their channels", p.networks[i].allJoined)
		}
		return err
	}))
	if err != nil {
		return err
	}
	if err := p.fillHistories(ctx); err != nil {
		return err
	}
	log.Print("idling")
	idling := func() { time.Sleep(2 * duration) } // By default, time to close what is unused, and for a round of pings.
	idling()
	p.record("CPU, idle", shareUnit, p.cpuShare(idling), nil)
	p.record("Open files for each user, idle, sockets included", filesUnit, p.process.openFiles()/float64(len(p.tokens)), nil)
	p.record("Resident memory, idle", memoryUnit, p.process.memory("VmRSS"), nil)
	client, err := dialMCP(ctx, p.httpPort, "")
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	// Each read is another user's, and gets a whole page.
	turn := 0
	read := func() (time.Duration, error) {
		user := turn % len(p.tokens)
		turn, client.token = turn+1, p.tokens[user]
		args := object{"networkId": user*userNetworks + 1, "target": busyChannel}
		return client.sampler(toolRead{"recent_messages", "", args, mentions(`"nick":`, pageLines)})()
	}
	if err := await(ctx, "every user's page", func() (bool, error) {
		_, err := sampleWhile(ctx, read, func(count int) bool { return count < len(p.tokens) })
		return err == nil, nil
	}); err != nil {
		return err
	}
	idle, err := sampleWhile(ctx, read, func(count int) bool {
		time.Sleep(2 * time.Millisecond)
		return count < len(p.tokens)
	})
	p.record("`recent_messages`, idle, median", latencyUnit, percentile(idle, 50), err)

	log.Print("chatting")
	start, lines := time.Now(), max(len(p.networks), int(duration.Seconds()*linesPerSecond))
	p.record("CPU, busy", shareUnit, p.cpuShare(func() {
		err = p.timeDuring(ctx, "`recent_messages`, busy", func() error { return p.chatter(lines) }, read)
	}), err)
	err = cmp.Or(err, p.awaitEndMarks(ctx, client))
	p.record("Lines a second, until a search by each user has found the last", rateUnit, float64(lines)/time.Since(start).Seconds(), err)
	p.record("Resident memory, peak", memoryUnit, p.process.memory("VmHWM"), nil)
	p.timeAttach(ctx, "Attaching a client, again and again")
	p.record("Resident memory, peak with those logins", memoryUnit, p.process.memory("VmHWM"), nil)
	return err
}

// fillHistories goes from user to user. The lines go to a network's channels in turn, or to as many as get a page each.
func (p *population) fillHistories(ctx context.Context) error {
	log.Print("filling histories")
	channels := p.chat.channels[:min(userChannels, p.history/pageLines)]
	for user := range p.tokens {
		n := p.networks[user*userNetworks]
		lines := each(p.history, func(i int) string {
			return privmsg(line{p.chat.lines[(user*p.history+i)%len(p.chat.lines)].remark, channels[i%len(channels)]})
		})
		if err := errors.Join(n.pour(n.later(lines...)), n.ping(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// cpuShare is how much of one core the bouncer uses during work, in percent.
func (p *population) cpuShare(work func()) float64 {
	start, before := time.Now(), p.process.cpuTime()
	work()
	return 100 * (p.process.cpuTime() - before).Seconds() / time.Since(start).Seconds()
}

// chatter sends lines one by one, to each network in turn. The last that each gets has the end mark.
func (p *population) chatter(lines int) error {
	start := time.Now()
	for i := range lines {
		time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / linesPerSecond)))
		n, said := p.networks[i%len(p.networks)], line{p.chat.lines[i%len(p.chat.lines)].remark, p.chat.channels[i/len(p.networks)%userChannels]}
		if i >= lines-len(p.networks) {
			said.text = endMark(0)
		}
		if err := n.pour(n.later(privmsg(said))); err != nil {
			return err
		}
	}
	return nil
}

// awaitEndMarks waits until each user can find the last line of each network.
func (p *population) awaitEndMarks(ctx context.Context, client *mcpClient) (err error) {
	for i := 0; i < len(p.tokens) && err == nil; i++ {
		client.token = p.tokens[i]
		err = await(ctx, "every user's last lines", func() (bool, error) {
			var found page
			err := client.callInto("search_messages", object{"query": endMark(0)}, &found)
			return len(found.Messages) == userNetworks, err
		})
	}
	return err
}
